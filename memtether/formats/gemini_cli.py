"""Gemini CLI's saved chats: one JSON document in older versions, and now lines that amend one another."""

from collections.abc import Iterator

from memtether.formats import reasons
from memtether.formats.dates import stamp
from memtether.formats.files import File
from memtether.formats.json_records import Json, as_id, as_list, as_object, as_text, json_records
from memtether.formats.replies import reply
from memtether.models import ImportedMessage, ImportRecord
from memtether.privacy.authorship import human_parts


def recognises(record: Json) -> bool:
    return "sessionId" in record and "projectHash" in record


def read(file: File) -> Iterator[ImportRecord]:
    header: Json = {}
    turns: dict[str, ImportRecord] = {}  # by id, since a message is written again whenever it changes
    folder = _folder(file)
    for record in json_records(file):
        line = record.fields
        if record.damaged:
            yield reasons.DAMAGED_LINE
        elif (rewound := as_id(line.get("$rewindTo"))) in turns:
            ids = list(turns)
            turns |= dict.fromkeys(ids[ids.index(rewound) :], reasons.OTHER_BRANCH)
        header = header or (line if recognises(line) else {})
        restated = as_list(as_object(line.get("$set")).get("messages"))  # the history as the model has it
        for message in map(as_object, [line, *as_list(line.get("messages")), *restated]):
            id = as_id(message.get("id")) or f"#{len(turns)}"
            if message.get("type") in ("user", "gemini") and not (restated and id in turns):
                turns[id] = _turn(message, header, folder)
    yield from turns.values()


def _turn(message: Json, header: Json, folder: str | None) -> ImportRecord:
    content = message.get("displayContent") or message.get("content")  # as typed, before files and commands expand
    parts = [{"text": each} if isinstance(each, str) else as_object(each) for each in as_list(content) or [content]]
    texts = [as_text(part.get("text")) for part in parts if not part.get("thought")]
    session, time = as_id(header.get("sessionId")), stamp(message.get("timestamp"))
    if header.get("kind") == "subagent":
        return reasons.SUBAGENT
    if message["type"] == "gemini":
        return reply("\n\n".join(filter(None, texts)), session, time, folder)
    if any("functionResponse" in part for part in parts):
        return reasons.NOT_THE_USER
    if not (typed := "\n\n".join(filter(None, human_parts(texts)))):
        return reasons.CLIENT_TEXT
    return ImportedMessage(typed, as_id(message.get("id")) or None, session, time=time, folder=folder)


def _folder(file: File) -> str | None:
    """A file beside `chats` names the project."""
    marker = file.path.parent.parent / ".project_root" if file.path else None
    return marker.read_text("utf-8", "replace").strip() if marker and marker.is_file() else None
