"""The table of formats, and telling from its content which one a file is."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import PurePath

from memtether.errors import InvalidInput
from memtether.formats import (
    backup,
    chatgpt,
    claude_ai,
    claude_code,
    codex,
    copilot_cli,
    cursor,
    gemini_cli,
    mcp_memory,
    mem0,
    notes,
    opencode,
    parts,
    plain,
    rule_files,
    specstory,
    table,
    workbooks,
)
from memtether.formats.files import File
from memtether.formats.json_records import Json, json_records
from memtether.models import ImportRecord
from memtether.text import shorten


class UnknownKind(InvalidInput):
    """A sound file that holds nothing to import."""


@dataclass(frozen=True, slots=True)
class Format:
    """`source` is the client that its records are stamped with. `recognises` judges one JSON record.

    `shortfall` warns if the files say that they are not the whole export.
    """

    label: str
    source: str
    read: Callable[[File], Iterator[ImportRecord]]
    recognises: Callable[[Json], bool] | None = None
    shortfall: Callable[[list[File]], list[str]] = lambda _: []


BACKUP = Format("MemTether backup", "backup", backup.read, backup.recognises)
CSV = Format("CSV", "csv", table.read)
NOTES = Format("Markdown notes", "notes", notes.read)
PLAIN = Format("Plain messages", "import", plain.read, plain.recognises)
SPECSTORY = Format("SpecStory history", "specstory", specstory.read)
OPENCODE = Format("OpenCode history", "opencode", opencode.read)
KILO = Format("Kilo history", "kilo-code", opencode.read)
GENERIC = (PLAIN, NOTES, CSV)
# Most specific first. In a folder or zip, the first one present is the export and the rest are its attachments.
FORMATS = (
    Format("ChatGPT export", "chatgpt", chatgpt.read, chatgpt.recognises),
    Format("Claude.ai export", "claude-ai", claude_ai.read, claude_ai.recognises),
    Format("Codex transcripts", "codex", codex.read, codex.recognises),
    Format("Gemini CLI transcripts", "gemini-cli", gemini_cli.read, gemini_cli.recognises),
    Format("Claude Code transcripts", "claude-code", claude_code.read, claude_code.recognises),
    Format("Copilot CLI transcripts", "copilot-cli", copilot_cli.read, copilot_cli.recognises),
    Format("Cursor transcripts", "cursor", cursor.read, cursor.recognises),
    SPECSTORY,
    Format("MCP memory graph", "mcp-memory", mcp_memory.read, mcp_memory.recognises),
    Format("mem0 export", "mem0", mem0.read, mem0.recognises, mem0.shortfall),
    PLAIN,
    NOTES,
    CSV,
    BACKUP,
)
SUPPORTED = (
    "MemTether imports ChatGPT and Claude.ai exports, coding agents' transcripts, MCP memory and mem0 files, "
    "Markdown notes, CSV, Excel, plain messages and its own JSONL."
)
DATABASE = "a SQLite database. If it is a MemTether backup, `memtether restore` brings it back"

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_JSON_OPENING = re.compile(r'\{\s*"|\[\s*\{')
_RECORDS_TRIED = 50
_SIGNATURES = {
    b"%PDF": "a PDF. Save its text as Markdown and import that",
    b"SQLite format 3": DATABASE,
    b"\x1f\x8b": "compressed with gzip. Unpack it and import the result",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard. Unpack it with `zstd -d` and import the result",
    b"\xd0\xcf\x11\xe0": "an old or locked office document. Save it as .xlsx, CSV or Markdown and import that",
    b"PK\x03\x04": "a zip, under another name or inside several others. Import it on its own",
    b"\x89PNG": f"an image. {SUPPORTED[:-1]}",
    b"\xff\xd8\xff": f"an image. {SUPPORTED[:-1]}",
}


def may_hold_records(file: File) -> bool:
    """Whether a file in a folder or zip is worth opening."""
    name = PurePath(file.name).name
    suffixes = (*_JSON_SUFFIXES, *notes.SUFFIXES, *table.SUFFIXES, *workbooks.SUFFIXES, ".zst", ".zip")
    return name in rule_files.NAMES or (file.suffix in suffixes and not name.startswith((".", "~$")))


def recognise(file: File) -> Format:
    """A file's format. Raises InvalidInput, saying what the file is instead."""
    opening = _opening(file)
    if _JSON_OPENING.match(opening) or (file.suffix in _JSON_SUFFIXES and opening[0] in "[{"):
        return _json_format(file)
    if opening[:15].lower().startswith(("<!doctype html", "<html")):
        raise InvalidInput(f"{file.name} is a web page. From a chat export, import the zip or its conversations.json.")
    if specstory.recognises(opening):
        return SPECSTORY
    header = table.find_header(file)
    if header and (file.suffix in table.SUFFIXES or (len(header.columns) > 1 and header.delimiter != "|")):
        return CSV
    if file.suffix in table.SUFFIXES:
        raise table.no_header(file)
    if file.suffix in (*notes.SUFFIXES, ""):  # any text would pass as notes, so here the name has a say
        return NOTES
    if file.suffix in _JSON_SUFFIXES:
        raise InvalidInput(f"{file.name} is not JSON: it does not start with {{ or [. Mend it or export it again.")
    raise UnknownKind(f"{file.name} is text of an unknown kind. If it holds notes, rename it to .md. {SUPPORTED}")


def _opening(file: File) -> str:
    with file.raw() as raw:
        start = raw.read(2**12)
    for signature, kind in _SIGNATURES.items():
        if start.startswith(signature):
            raise InvalidInput(f"{file.name} is {kind}.")
    if _is_binary(start.decode(json.detect_encoding(start), "replace")):
        raise InvalidInput(f"{file.name} is not a text file. {SUPPORTED}")
    with file.open() as text:
        opening = text.read(2**16).lstrip()
    if not opening:
        raise UnknownKind(f"{file.name} is empty. Check that it was saved or downloaded in full.")
    return opening


def _is_binary(text: str) -> bool:
    return text.count("\0") > 1 + len(text) // 100


def _json_format(file: File) -> Format:
    first = None
    for record in islice(json_records(file), _RECORDS_TRIED):
        first = first or record
        for candidate in FORMATS:
            if candidate.recognises and candidate.recognises(record.fields):
                return candidate
    if first is None:
        raise UnknownKind(f"{file.name} is an empty list, so there is nothing to import.")
    if first.damaged:
        raise InvalidInput(
            f"{file.name} is not valid JSON, or is cut off, at {first.place}. Mend it or export it again."
        )
    if manifest := parts.as_manifest(file.name, first.fields):
        raise manifest
    keys = shorten(", ".join(first.fields), 120) or "none"
    raise UnknownKind(f"{file.name} is JSON of an unknown kind (its first record's keys: {keys}). {SUPPORTED}")
