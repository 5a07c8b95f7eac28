"""The routes that a joined device's hooks, MCP servers and imports call. Nothing in them names a folder."""

import threading
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field, ValidationError

from memtether.clients import hook_events
from memtether.clients.device_sync import SYNC_PATH
from memtether.clients.hook_events import HookCall
from memtether.errors import Forbidden, InvalidInput
from memtether.home.identity import ProjectIdentity
from memtether.hub import Hub
from memtether.models import ImportedMemory, ImportedMessage, ImportedReply, ImportRecord, ImportSummary
from memtether.server.auth import Caller, HeaderNamespace, TokenFirstRoute
from memtether.server.mcp.device_tools import TOOLS_PATH
from memtether.server.mcp.forwarding import ToolCall
from memtether.server.validation import invalid_input

router = APIRouter(include_in_schema=False, route_class=TokenFirstRoute)

# A hook and an MCP server may both send a device's spool, and each reply must follow its own message.
_taking_late: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


class LateEvent(BaseModel):
    event: HookCall
    id: str
    age: int = Field(ge=0, description="In microseconds.")


class Sync(BaseModel):
    late: list[dict[str, Any]] = Field([], max_length=100)  # each is checked by itself, so that none holds up another
    event: HookCall | None = None
    briefings: list[ProjectIdentity | None] = Field([], max_length=50)


@dataclass
class Synced:
    text: str = ""
    notice: str = ""
    briefings: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)


class DeviceToolCall(BaseModel):
    name: str
    arguments: dict[str, Any]
    client: str
    project: ProjectIdentity | None = None
    paused: bool = False


class PartOfFile(BaseModel):
    records: list[
        dict[Literal["message"], ImportedMessage]
        | dict[Literal["reply"], ImportedReply]
        | dict[Literal["memory"], ImportedMemory]
    ]
    namespace: str | None = None
    source: str
    label: str
    is_last: bool


@router.post(SYNC_PATH)
def sync(body: Sync, hub: Caller) -> Synced:
    with _taking_late[hub.caller.name]:
        synced = Synced(refusals=[refusal for each in body.late if (refusal := _take_late(hub, each))])
    if body.event:
        answer = hook_events.answer_device(hub, body.event)
        synced.text, synced.notice = answer["text"], answer["notice"]
    is_awaited = body.event is not None and body.event.event == "prompt"
    synced.briefings = [hub.briefing(project, wait=not is_awaited) for project in body.briefings]
    return synced


@router.post(TOOLS_PATH)
def run_tool(body: DeviceToolCall, hub: Caller) -> str:
    call = ToolCall(body.name, body.arguments, body.client, project=body.project)
    return call.run(hub.as_paused() if body.paused else hub)


@router.post("/device/import")
def import_part(body: PartOfFile, hub: Caller, namespace: HeaderNamespace) -> ImportSummary:
    records: list[ImportRecord] = [record for tagged in body.records for record in tagged.values()]
    return hub.import_part(
        records, body.namespace or namespace, source=body.source, label=body.label, is_last=body.is_last
    )


def _take_late(hub: Hub, fields: dict[str, Any]) -> str | None:
    """Why it can never be taken, if so. Any other failure is the whole request's, and the device tries again."""
    try:
        late = LateEvent.model_validate(fields)
        hook_events.take_late(hub, late.event, late.id, late.age)
    except ValidationError as error:
        return str(invalid_input(error.errors()))
    except (InvalidInput, Forbidden) as error:
        return str(error)
    return None
