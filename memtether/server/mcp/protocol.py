"""The tools on the official MCP SDK."""

import logging
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from anyio import to_thread
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from pydantic import ValidationError
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

import memtether
from memtether.errors import MemTetherError
from memtether.server.mcp.tools import INSTRUCTIONS, TOOLS, Tool

log = logging.getLogger(__name__)

_ROOTS_SECONDS = 3
_ROOTS = "roots"
_NO_SERVER_REQUESTS = "2026-07-28"

Call = ServerRequestContext[Any, Any]
Runner = Callable[[Call, str, dict[str, Any], list[str]], str]


class _PlainSchema(GenerateJsonSchema):
    """No titles, which cost tokens, and no unions with null, which some models' APIs refuse."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        return {key: value for key, value in super().default_schema(schema).items() if value is not None}


def client_name(call: Call) -> str:
    """What the client calls itself. An older one on stateless HTTP does not say."""
    params = call.session.client_params
    return (params and params.client_info and params.client_info.name) or "mcp"


async def _open_folders(call: Call, params: types.CallToolRequestParams) -> list[str] | None:
    """The folders that the client has open, or None if it must be asked first.

    Editors start their servers outside the project. From the revision of 2026-07-28 a server sends no requests: it
    answers the call with a question, and the client calls again.
    """
    session = call.session
    if not (session.client_capabilities and session.client_capabilities.roots):
        return []
    if session.protocol_version >= _NO_SERVER_REQUESTS:
        answer = (params.input_responses or {}).get(_ROOTS)
        if answer is None and params.request_state != _ROOTS:
            return None
        return _paths(answer) if isinstance(answer, types.ListRootsResult) else []
    if not session.can_send_request:
        return []
    try:
        return _paths(await session.send_request(types.ListRootsRequest(), types.ListRootsResult, _ROOTS_SECONDS))
    except (MCPError, ValidationError) as error:
        log.warning("The client did not list its folders, so the working directory stands in: %s", error)
        return []


def _paths(answer: types.ListRootsResult) -> list[str]:
    return [url2pathname(urlsplit(str(root.uri)).path) for root in answer.roots]


def build_server(run: Runner) -> Server[Any]:
    """A server whose tool calls go to `run`, in a thread, with the client's open folders."""
    listed = types.ListToolsResult(tools=[_describe(name, tool) for name, tool in TOOLS.items()])

    async def list_tools(call: Call, params: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        return listed

    async def call_tool(
        call: Call, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        if (folders := await _open_folders(call, params)) is None:
            return types.InputRequiredResult(input_requests={_ROOTS: types.ListRootsRequest()}, request_state=_ROOTS)
        try:
            text, failed = await to_thread.run_sync(run, call, params.name, params.arguments or {}, folders), False
        except MemTetherError as error:
            text, failed = str(error), True
        except Exception as error:
            log.exception("tool.failed")
            raise MCPError(
                types.INTERNAL_ERROR, f"MemTether failed with {type(error).__name__}. See its log."
            ) from error
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=failed)

    return Server(
        "memtether",
        title="MemTether",
        version=memtether.__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _describe(name: str, tool: type[Tool]) -> types.Tool:
    schema = tool.model_json_schema(schema_generator=_PlainSchema)
    del schema["title"]
    return types.Tool(
        name=name,
        title=name.replace("_", " ").capitalize(),
        description=" ".join(schema.pop("description").split()),
        input_schema=schema,
        annotations=types.ToolAnnotations(
            read_only_hint=tool.effect == "reads", destructive_hint=tool.effect == "changes", open_world_hint=False
        ),
    )
