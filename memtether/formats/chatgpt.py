"""ChatGPT's data export: conversations as trees of messages."""

import hashlib
from collections.abc import Iterator
from datetime import datetime

from memtether.formats import reasons
from memtether.formats.branches import newest_leaf, path_to
from memtether.formats.dates import stamp
from memtether.formats.files import File
from memtether.formats.json_records import Json, as_id, as_list, as_object, as_text, json_records
from memtether.formats.replies import reply
from memtether.models import ImportedMessage, ImportRecord


def recognises(record: Json) -> bool:
    return isinstance(record.get("mapping"), dict) and not {"current_node", "title", "create_time"}.isdisjoint(record)


def read(file: File) -> Iterator[ImportRecord]:
    for record in json_records(file):
        if record.damaged:
            yield reasons.DAMAGED_LINE
        elif as_object(record.fields.get("mapping")):
            yield from _conversation(record.fields)
        else:
            yield reasons.NOT_A_CONVERSATION


def _conversation(chat: Json) -> Iterator[ImportRecord]:
    nodes = {key: as_object(node) for key, node in chat["mapping"].items()}
    messages = {key: as_object(node.get("message")) for key, node in nodes.items()}
    parents = {key: as_id(node.get("parent")) for key, node in nodes.items()}
    if (leaf := as_id(chat.get("current_node"))) not in nodes:
        times = {key: stamp(message.get("create_time")) for key, message in messages.items()}
        leaf = newest_leaf(parents, {key: time.timestamp() if time else 0 for key, time in times.items()})

    name = as_id(chat.get("conversation_id")) or as_id(chat.get("id")) or as_text(chat.get("title"))
    time = stamp(chat.get("create_time"))
    for key in path_to(leaf, parents):
        if message := messages.pop(key):
            time = stamp(message.get("create_time")) or time
            yield from _message(message, key, name, time)
    for message in filter(None, messages.values()):
        yield reasons.OTHER_BRANCH if _is_from_user(message) else reasons.NOT_THE_USER


def _is_from_user(message: Json) -> bool:
    return as_object(message.get("author")).get("role") == "user"


def _is_reply(message: Json) -> bool:
    """The assistant also writes to its tools, and thinks aloud."""
    is_shown = message.get("recipient") in (None, "all") and message.get("channel") != "analysis"
    return is_shown and as_object(message.get("author")).get("role") == "assistant"


def _message(message: Json, ref: str, conversation: str, time: datetime | None) -> Iterator[ImportRecord]:
    content, metadata = as_object(message.get("content")), as_object(message.get("metadata"))
    if instructions := _custom_instructions(metadata):
        # Every conversation repeats them, so they are identified by their text.
        for text in instructions:
            digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
            yield ImportedMessage(text, digest, "custom-instructions", time=time)
    elif _is_reply(message):
        yield reply(_text(content), conversation, time)
    elif not _is_from_user(message):
        yield reasons.NOT_THE_USER
    elif metadata.get("is_visually_hidden_from_conversation") or content.get("content_type") == "user_editable_context":
        yield reasons.CLIENT_TEXT
    else:
        text = _text(content)
        yield ImportedMessage(text, ref, conversation, time=time)


def _custom_instructions(metadata: Json) -> list[str]:
    fields = as_object(metadata.get("user_context_message_data"))
    return [text for key in ("about_user_message", "about_model_message") if (text := as_text(fields.get(key)))]


def _text(content: Json) -> str:
    return "\n".join(filter(None, map(_part_text, as_list(content.get("parts")))))


def _part_text(part: object) -> str:
    spoken = as_object(part).get("content_type") == "audio_transcription"
    return as_text(as_object(part).get("text") if spoken else part)
