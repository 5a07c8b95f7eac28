"""Memories from mem0's `get_all()` and from OpenMemory's export."""

from collections.abc import Iterator
from datetime import tzinfo

from memtether.formats import reasons
from memtether.formats.dates import stamp
from memtether.formats.files import File
from memtether.formats.json_records import Json, as_id, as_list, as_object, as_text, json_records, json_values
from memtether.models import USER_ID, ImportedMemory, ImportRecord
from memtether.zones import system_zone

_PAGE_SIZES = (20, 100)  # what `get_all()` stops at unless it is told otherwise


def recognises(record: Json) -> bool:
    return isinstance(record.get("memory"), str) or ("content" in record and "state" in record)


def read(file: File) -> Iterator[ImportRecord]:
    for record in json_records(file):
        if record.damaged:
            yield reasons.DAMAGED_LINE
        elif record.fields.get("state") in ("paused", "archived", "deleted"):
            yield reasons.NOT_CURRENT
        else:
            yield _memory(record.fields, file.options.zone or system_zone())


def shortfall(files: list[File]) -> list[str]:
    """A warning, if the files are only some pages of a longer list."""
    pages = [
        (record.fields, len(results))
        for file in files
        for record in json_values(file)
        if (results := as_list(record.fields.get("results")))
    ]
    held = sum(size for _, size in pages)
    totals = [total for page, _ in pages if isinstance(total := page.get("count"), int)]
    remedy = "Export the other pages, or ask mem0 for more at once, and import those too."
    if held < max(totals, default=0):
        return [f"This holds only {held:,} of the {max(totals):,} memories that mem0 counted. {remedy}"]
    if not totals and pages and (all(page.get("next") for page, _ in pages) or held in _PAGE_SIZES):
        return [f"These {held:,} memories may be only the first page of mem0's. {remedy}"]
    return []


def _memory(item: Json, zone: tzinfo) -> ImportedMemory:
    details = as_object(item.get("metadata")) | {key: item[key] for key in (USER_ID, "agent_id") if item.get(key)}
    return ImportedMemory(
        as_text(item.get("memory")) or as_text(item.get("content")),
        time=stamp(item.get("updated_at"), zone) or stamp(item.get("created_at"), zone),
        valid_to=stamp(item.get("expiration_date"), zone),
        tags=tuple(filter(None, map(as_text, as_list(item.get("categories"))))),
        attributes={key: text for key, value in details.items() if (text := as_id(value))},
    )
