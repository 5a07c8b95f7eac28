"""Claude.ai's data export: conversations, and the memory it kept."""

from collections.abc import Iterator

from memtether.formats import reasons
from memtether.formats.branches import newest_leaf, path_to
from memtether.formats.dates import stamp
from memtether.formats.files import File
from memtether.formats.json_records import Json, as_id, as_list, as_object, as_text, block_text, json_records
from memtether.formats.notes import markdown_memories
from memtether.formats.replies import reply
from memtether.models import ImportedMessage, ImportRecord

_MEMORY_KEYS = {"conversations_memory", "project_memories", "memory_files"}


def recognises(record: Json) -> bool:
    return "chat_messages" in record or not _MEMORY_KEYS.isdisjoint(record)


def read(file: File) -> Iterator[ImportRecord]:
    for record in json_records(file):
        if record.damaged:
            yield reasons.DAMAGED_LINE
        elif as_list(record.fields.get("chat_messages")):
            yield from _conversation(record.fields)
        elif not _MEMORY_KEYS.isdisjoint(record.fields):
            yield from _memory(record.fields)
        else:
            yield reasons.NOT_A_CONVERSATION


def _conversation(chat: Json) -> Iterator[ImportRecord]:
    messages = [as_object(message) for message in chat["chat_messages"]]
    abandoned = _abandoned(messages, as_id(chat.get("current_leaf_message_uuid")))
    name, time = as_id(chat.get("uuid")) or as_text(chat.get("name")), stamp(chat.get("created_at"))
    for message in messages:
        ref, time = as_id(message.get("uuid")), stamp(message.get("created_at")) or time
        if message.get("sender") != "human":
            yield reasons.NOT_THE_USER if ref in abandoned else reply(_text(message), name, time)
        elif ref in abandoned:
            yield reasons.OTHER_BRANCH
        else:
            yield ImportedMessage(_text(message), ref or None, name, time=time)


def _text(message: Json) -> str:
    # The flat text also renders blocks that the person did not write.
    blocks = as_list(message.get("content"))
    only_text = all(as_object(block).get("type") == "text" for block in blocks)
    return block_text(blocks) or (as_text(message.get("text")) if only_text else "")


def _abandoned(messages: list[Json], leaf: str) -> set[str]:
    """The messages off the current branch. Older exports have no branches."""
    linked = {as_id(message.get("uuid")): message for message in messages if message.get("parent_message_uuid")}
    parents = {key: as_id(message["parent_message_uuid"]) for key, message in linked.items()}
    if leaf not in parents:
        times = {key: stamp(message.get("created_at")) for key, message in linked.items()}
        leaf = newest_leaf(parents, {key: time.timestamp() if time else 0 for key, time in times.items()})
    return set(parents) - set(path_to(leaf, parents))


def _memory(memory: Json) -> Iterator[ImportRecord]:
    for text in (memory.get("conversations_memory"), *as_object(memory.get("project_memories")).values()):
        yield from markdown_memories(as_text(text))
    for note in map(as_object, as_list(memory.get("memory_files"))):
        yield from markdown_memories(as_text(note.get("content")), stamp(note.get("updated_at")))
