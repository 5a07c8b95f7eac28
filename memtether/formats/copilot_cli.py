"""GitHub Copilot CLI's session events."""

from collections.abc import Iterator

from memtether.formats import reasons
from memtether.formats.dates import stamp
from memtether.formats.files import File
from memtether.formats.json_records import Json, as_id, as_object, as_text, json_records
from memtether.formats.replies import reply
from memtether.models import ImportedMessage, ImportRecord

_TURNS = ("user.message", "assistant.message")


def recognises(record: Json) -> bool:
    return record.get("type") in ("session.start", *_TURNS) and isinstance(record.get("data"), dict)


def read(file: File) -> Iterator[ImportRecord]:
    session, folder = "", None
    for record in json_records(file):
        event, data = record.fields, as_object(record.fields.get("data"))
        kind, text, time = as_text(event.get("type")), as_text(data.get("content")), stamp(event.get("timestamp"))
        if record.damaged:
            yield reasons.DAMAGED_LINE
        elif kind in ("session.start", "session.resume", "session.context_changed"):
            session = session or as_id(data.get("sessionId"))
            folder = as_text(as_object(data.get("context", data)).get("cwd")) or folder
        elif kind not in _TURNS:
            continue
        elif event.get("agentId") or data.get("parentToolCallId"):
            yield reasons.SUBAGENT
        elif kind == "assistant.message":
            yield reply(text, session, time, folder)
        elif data.get("source") not in (None, "user") or data.get("isAutopilotContinuation"):
            yield reasons.CLIENT_TEXT  # a skill's body, a timer or another agent
        else:
            yield ImportedMessage(text, as_id(event.get("id")) or None, session, time=time, folder=folder)
