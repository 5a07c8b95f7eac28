"""Codex's session rollouts.

A turn is written twice: as an event, and as an item sent to the model, among context that Codex injects. The event
is believed. An item counts only if it opens a turn that has no event.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from memtether.formats import reasons
from memtether.formats.dates import stamp
from memtether.formats.files import File
from memtether.formats.json_records import Json, as_id, as_object, as_text, block_text, json_records
from memtether.formats.replies import plan_in, reply
from memtether.models import ImportedMessage, ImportRecord, Skipped
from memtether.privacy.authorship import human_text

_LINE_TYPES = ("session_meta", "turn_context", "response_item", "event_msg")


def recognises(record: Json) -> bool:
    return record.get("type") in _LINE_TYPES and "payload" in record


def read(file: File) -> Iterator[ImportRecord]:
    session = _Session()
    for record in json_records(file):
        yield from [reasons.DAMAGED_LINE] if record.damaged else session.read(record.fields)
    yield from session.end_turn()


@dataclass(slots=True)
class _Session:
    name: str = ""
    folder: str | None = None
    unattended: Skipped | None = None  # why nobody typed this session's prompts
    model_is_working: bool = False
    events: set[str] = field(default_factory=set)  # the texts of this turn's events
    item: ImportRecord | None = None  # this turn's last item

    def read(self, line: Json) -> Iterator[ImportRecord]:
        kind, payload = line.get("type"), as_object(line.get("payload"))
        if kind in ("session_meta", "turn_context"):
            self.folder = as_text(payload.get("cwd")) or self.folder
        if kind == "session_meta" and not self.name:  # a fork repeats its parent's further down
            self.name, self.unattended = as_id(payload.get("id")), _unattended(payload)
        elif kind == "event_msg" and (text := _event_text(payload)) is not None and text not in self.events:
            self.events.add(text)
            if not self.unattended:
                yield from plan_in(text, self.name, stamp(line.get("timestamp")), self.folder)
            yield self._message(text, line)
        elif kind == "response_item":
            yield from self._read_item(payload, line)

    def end_turn(self) -> Iterator[ImportRecord]:
        if self.item and not self.events:
            yield self.item
        self.item, self.events = None, set()

    def _read_item(self, item: Json, line: Json) -> Iterator[ImportRecord]:
        role = item.get("role")
        if role == "user" and not self.model_is_working:
            message = self._message(block_text(item.get("content"), ("input_text",)), line)
            self.item = message if isinstance(message, ImportedMessage) else self.item or message
        elif role in ("assistant", None):
            yield from self.end_turn()
            self.model_is_working = role is None
            if role:
                text = block_text(item.get("content"), ("output_text",))
                yield reply(text, self.name, stamp(line.get("timestamp")), self.folder)

    def _message(self, text: str, line: Json) -> ImportRecord:
        if self.unattended:
            return self.unattended
        if not (typed := human_text(text)):
            return reasons.CLIENT_TEXT if text else reasons.NO_TEXT
        return ImportedMessage(typed, conversation=self.name, time=stamp(line.get("timestamp")), folder=self.folder)


def _unattended(meta: Json) -> Skipped | None:
    source = meta.get("source")
    if "subagent" in as_object(source) or source == "mcp" or meta.get("thread_source") == "subagent":
        return reasons.SUBAGENT
    if source == "exec" or meta.get("originator") == "codex_exec" or meta.get("thread_source") == "automation":
        return reasons.SCRIPTED
    return reasons.CLIENT_TEXT if "internal" in as_object(source) else None


def _event_text(event: Json) -> str | None:
    item = as_object(event.get("item"))
    if event.get("type") == "item_completed" and item.get("type") == "UserMessage":
        return block_text(item.get("content"))
    return as_text(event.get("message")) if event.get("type") == "user_message" else None
