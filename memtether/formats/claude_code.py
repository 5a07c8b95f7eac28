"""Claude Code's session transcripts."""

from collections.abc import Iterator
from datetime import datetime

from memtether.formats import reasons
from memtether.formats.dates import stamp
from memtether.formats.files import File
from memtether.formats.json_records import Json, as_id, as_list, as_object, as_text, block_text, json_records
from memtether.formats.replies import plan_in, reply
from memtether.models import ImportedMessage, ImportRecord
from memtether.privacy.authorship import human_parts

_APPS = ("claude-desktop", "claude-vscode")  # these drive Claude Code through its SDK, with a person typing
_PEOPLE = ("", "human", "user", "cli")


def recognises(record: Json) -> bool:
    return ("sessionId" in record or "leafUuid" in record) and "type" in record


def read(file: File) -> Iterator[ImportRecord]:
    for record in json_records(file):
        line = record.fields
        attachment, content = as_object(line.get("attachment")), as_object(line.get("message")).get("content")
        if record.damaged:
            yield reasons.DAMAGED_LINE
        elif line.get("type") == "assistant":
            is_aside = line.get("isSidechain") or line.get("isApiErrorMessage")
            yield reasons.NOT_THE_USER if is_aside else reply(block_text(content), *_setting(line))
        elif line.get("type") == "user":
            turn = _turn(line, content)
            if turn == reasons.CLIENT_TEXT or isinstance(turn, ImportedMessage):
                yield from plan_in(block_text(content), *_setting(line))
            yield turn
        elif attachment.get("type") == "queued_command" and attachment.get("commandMode") == "prompt":
            yield _turn(attachment | line, attachment.get("prompt"))  # typed while the model was working


def _turn(line: Json, content: object) -> ImportRecord:
    if line.get("isSidechain"):
        return reasons.SUBAGENT
    if "toolUseResult" in line or any(as_object(block).get("type") == "tool_result" for block in as_list(content)):
        return reasons.NOT_THE_USER
    if not block_text(content):
        return reasons.NO_TEXT
    if _is_scripted(line):
        return reasons.SCRIPTED
    blocks = [block_text([block]) for block in as_list(content)] or [as_text(content)]
    text = "\n\n".join(filter(None, human_parts(blocks)))
    if line.get("isMeta") or line.get("isCompactSummary") or _is_generated(line) or not text:
        return reasons.CLIENT_TEXT
    conversation, time, folder = _setting(line)
    return ImportedMessage(text, as_id(line.get("uuid")) or None, conversation, time=time, folder=folder)


def _setting(line: Json) -> tuple[str, datetime | None, str | None]:
    """A line's conversation, time and folder."""
    return as_id(line.get("sessionId")), stamp(line.get("timestamp")), as_text(line.get("cwd")) or None


def _origin(line: Json) -> str:
    return as_text(as_object(line.get("origin")).get("kind")) or as_text(line.get("turnOrigin"))


def _is_scripted(line: Json) -> bool:
    entrypoint = as_text(line.get("entrypoint"))
    by_sdk = line.get("promptSource") == "sdk" or entrypoint.startswith("sdk-")
    return by_sdk and entrypoint not in _APPS and _origin(line) != "human"


def _is_generated(line: Json) -> bool:
    """A timer's prompt, a task's notice or another session's message."""
    return line.get("promptSource") == "system" or _origin(line) not in (*_PEOPLE, "sdk")
