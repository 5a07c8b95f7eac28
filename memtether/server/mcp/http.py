"""MCP in the service: `/mcp` for clients that speak HTTP, and the route to which stdio servers hand their calls."""

import contextlib
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Any

import anyio
from anyio.abc import TaskGroup, TaskStatus
from fastapi import APIRouter, Request
from starlette.types import ASGIApp, Receive, Scope, Send

from memtether import limits
from memtether.server.auth import NAMESPACE_HEADER, Caller, TokenFirstRoute, header_namespace, require_token
from memtether.server.mcp.forwarding import FORWARD_PATH, ToolCall
from memtether.server.mcp.workplace import require_not_excluded

if TYPE_CHECKING:
    from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

    from memtether.server.mcp.protocol import Call

router = APIRouter(include_in_schema=False, route_class=TokenFirstRoute)


@router.post(FORWARD_PATH)
def forwarded(call: ToolCall, hub: Caller) -> str:
    # The call names folders on this machine, which a client's own token has no business probing.
    if not hub.caller.is_local:
        hub.caller.require_admin()
    return call.run(hub)


class McpEndpoint:
    """Stateless MCP behind the token. The SDK is loaded by the first request, so that the service starts quickly."""

    def __init__(self) -> None:
        self._transport: ASGIApp | None = None
        self._starting = anyio.Lock()
        self._tasks: TaskGroup

    @contextlib.asynccontextmanager
    async def lifespan(self, _: object) -> AsyncIterator[None]:
        async with anyio.create_task_group() as self._tasks:
            yield
            self._tasks.cancel_scope.cancel()
        self._transport = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await require_token(Request(scope))
        async with self._starting:
            if (transport := self._transport) is None:
                manager = await anyio.to_thread.run_sync(_new_manager)
                await self._tasks.start(_keep_running, manager)
                transport = self._transport = manager.handle_request
        await transport(scope, receive, send)


def _new_manager() -> "StreamableHTTPSessionManager":
    from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

    from memtether.server.mcp.protocol import build_server, client_name

    def run(call: "Call", name: str, arguments: dict[str, Any], open_folders: list[str]) -> str:
        request: Request = call.request  # type: ignore[assignment]  # None only on stdio
        namespace = header_namespace(request.headers.get(NAMESPACE_HEADER))
        # They may be another machine's, so they can switch memory off but name no project.
        require_not_excluded(request.state.caller, open_folders)
        return ToolCall(name, arguments, client_name(call), namespace=namespace).run(request.state.caller)

    return StreamableHTTPSessionManager(
        build_server(run), json_response=True, stateless=True, max_request_body_size=limits.REST_BODY_BYTES
    )


async def _keep_running(manager: "StreamableHTTPSessionManager", *, task_status: TaskStatus[None]) -> None:
    async with manager.run():
        task_status.started()
        await anyio.sleep_forever()
