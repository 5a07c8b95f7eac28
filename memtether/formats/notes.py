"""Rule files and Markdown notes: a memory for each statement, led by the headings above it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from memtether import limits
from memtether.errors import InvalidInput, TooLarge
from memtether.formats import rule_files
from memtether.formats.choices import located
from memtether.formats.files import File, cleaned
from memtether.formats.outline import NoteSection, sections
from memtether.formats.prose import is_label, led, statements
from memtether.models import MEMORY_TYPES, ImportedMemory, ImportRecord, MemoryType, Skipped
from memtether.reasons import say
from memtether.text import shorten

SUFFIXES = (".md", ".markdown", ".mdc", ".txt")

_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(?=[\w-]+:).*?\n---[ \t]*$", re.S | re.M)
_OWN_BLOCK = re.compile(r"<!-- memtether:begin -->.*?(?:<!-- memtether:end -->|\Z)", re.S)
_OWN_TYPES: dict[str, MemoryType] = {kind.capitalize(): kind for kind in MEMORY_TYPES}


def read(file: File) -> Iterator[ImportRecord]:
    with file.open() as text:
        notes = text.read(limits.NOTES_CHARS + 1)
    if len(notes) > limits.NOTES_CHARS:
        raise TooLarge(f"{file.name} has over {limits.NOTES_CHARS:,} characters, too many for notes. Split it.")
    try:
        yield from _rules(file, notes) if rule_files.is_rule_file(file) else _notes(file, notes)
    except InvalidInput as error:
        raise located(error, file.name) from None


def _notes(file: File, text: str, scope: tuple[str, ...] = ()) -> Iterator[ImportRecord]:
    return markdown_memories(text, scope=scope, is_plain_text=file.suffix in ("", ".txt"))


def _rules(file: File, text: str) -> Iterator[ImportRecord]:
    front_matter = _FRONT_MATTER.match(text)
    scope = rule_files.scope(file, front_matter[0] if front_matter else "")
    folder = rule_files.project_folder(file)
    for record in _notes(file, text, scope):
        if isinstance(record, ImportedMemory):
            record = rule_files.why_no_rule(record.content) or replace(record, standing=True, folder=folder)
        yield record


def markdown_memories(
    text: str, time: datetime | None = None, *, scope: tuple[str, ...] = (), is_plain_text: bool = False
) -> Iterator[ImportRecord]:
    """The statements in a Markdown text, in order. `scope` leads each, before its headings."""
    text, own_blocks = _OWN_BLOCK.subn("", _FRONT_MATTER.sub("", cleaned(text)))
    yield from [Skipped(say("own_block"))] * own_blocks
    for section in sections(text, is_plain_text=is_plain_text):
        headings = section.headings
        if headings and rule_files.is_rule_name(headings[0]):  # a title such as "CLAUDE.md" says nothing
            headings = headings[1:]
        if len(headings) == 3 and headings[0] == "Memories" and headings[2] in _OWN_TYPES:
            yield from _own_export(section, _OWN_TYPES[headings[2]])
            continue
        tags = (shorten(headings[-1], limits.NAME_CHARS),) if headings else ()
        for found in _section_statements(section, (*scope, *headings)):
            # Statements under like headings look alike, and must not be merged for it.
            yield (
                found if isinstance(found, Skipped) else ImportedMemory(found, None, time, tags=tags, settled=not time)
            )


def _section_statements(section: NoteSection, headings: tuple[str, ...]) -> Iterator[str | Skipped]:
    if section.nodes:
        yield from statements(section.nodes, headings)
    elif section.is_leaf and headings and not is_label(headings[-1], words=2):  # a rule that was written as a heading
        yield led(headings[:-1], headings[-1])


def _own_export(section: NoteSection, kind: MemoryType) -> Iterator[ImportRecord]:
    """Our own Markdown: its headings only sort it, and each item is one memory."""
    for item in (item for node in section.nodes for item in (node.children if node.type.endswith("_list") else [node])):
        if [child.type for child in item.children] == ["fence"]:
            yield ImportedMemory(item.children[0].content, kind, settled=True)
        elif parts := [each for each in statements([item], ()) if isinstance(each, str)]:
            yield ImportedMemory(" ".join(parts), kind, settled=True)
