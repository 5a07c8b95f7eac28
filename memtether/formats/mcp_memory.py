"""The knowledge graph of the MCP memory server."""

from collections.abc import Iterator

from memtether.formats import reasons
from memtether.formats.files import File
from memtether.formats.json_records import Json, as_list, as_object, as_text, json_records
from memtether.models import ImportedMemory, ImportRecord, Skipped
from memtether.reasons import say


def recognises(record: Json) -> bool:
    return "entityType" in record or "relationType" in record or _is_whole_graph(record)


def _is_whole_graph(record: Json) -> bool:
    """What the server's `read_graph` tool returns."""
    return "entities" in record and "relations" in record


def read(file: File) -> Iterator[ImportRecord]:
    for record in json_records(file):
        if record.damaged:
            yield reasons.DAMAGED_LINE
        elif _is_whole_graph(record.fields):
            for node in as_list(record.fields["entities"]) + as_list(record.fields["relations"]):
                yield from _statements(as_object(node))
        else:
            yield from _statements(record.fields)


def _statements(node: Json) -> Iterator[ImportRecord]:
    name, kind = _words(node.get("name")), _words(node.get("entityType"))
    relation = [_words(node.get(key)) for key in ("from", "relationType", "to")]
    if all(relation):
        yield ImportedMemory(" ".join(relation))
    elif not name:
        yield Skipped(say("not_in_graph"))
    elif not as_list(node.get("observations")):
        yield Skipped(say("empty_entity"))
    else:
        for text in map(as_text, node["observations"]):
            # An observation leaves its subject out, and a memory must stand alone.
            content = text if not text or text.casefold().startswith(f"{name.casefold()} ") else f"{name}: {text}"
            yield ImportedMemory(content, tags=(kind,) if kind else (), attributes={"entity": name})


def _words(name: object) -> str:
    return as_text(name).replace("_", " ")
