"""MemTether's own JSONL export, which the store restores whole. `read` only serves a preview."""

from collections.abc import Callable, Iterator

from memtether.formats import reasons
from memtether.formats.files import File
from memtether.formats.json_records import Json, as_object, as_text, json_records
from memtether.models import ImportedMemory, ImportedMessage, ImportRecord


def recognises(record: Json) -> bool:
    return "memtether_export" in record


def read(file: File) -> Iterator[ImportRecord]:
    for record in json_records(file):
        table, row = record.fields.get("table"), as_object(record.fields.get("row"))
        if record.damaged:
            yield reasons.DAMAGED_LINE
        elif table == "memories":
            yield ImportedMemory(as_text(row.get("content")))
        elif table == "messages":
            yield ImportedMessage(as_text(row.get("text")))


def dump_lines(file: File, on_progress: Callable[[int, int], None] | None) -> Iterator[tuple[str, Json]]:
    """Each line with its place. A damaged one is empty."""
    for record in json_records(file):
        if on_progress:
            on_progress(file.position, file.size)
        yield record.place, record.fields
