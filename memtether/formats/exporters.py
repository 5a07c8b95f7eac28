"""Memories as Markdown, for reading, and as CSV, for spreadsheets. Each writer returns how many it wrote."""

import csv
import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby
from typing import TextIO

from memtether.formats.cells import as_cell, join_tags
from memtether.models import MEMORY_TYPES, Memory

EXPORT_FORMATS = ("jsonl", "markdown", "csv")
CSV_COLUMNS = ("id", "namespace", "type", "content", "tags", "owner", "source", "confidence", "q_value", "pinned",
               "status", "valid_from", "valid_to")  # fmt: skip

_MARKUP = re.compile(r"[\\`*\[\]<&]|(?<![^\W_])_|_(?![^\W_])|~(?=~)|^[#>+~-]")
_OPENING_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")


def with_every_author(memories: list[Memory], own_name: str) -> list[Memory]:
    """In a namespace that has several people's memories, a file's reader must be told which are the writer's too."""
    shared = {memory.namespace for memory in memories if memory.author}
    return [replace(each, author=each.author or own_name) if each.namespace in shared else each for each in memories]


def write_csv(memories: Iterable[Memory], file: TextIO) -> int:
    file.write("\ufeff")  # without it Excel does not read the file as UTF-8
    # Every cell is quoted, so that a spreadsheet splitting at semicolons finds no formula inside one.
    writer = csv.writer(file, quoting=csv.QUOTE_ALL)
    writer.writerow(CSV_COLUMNS)
    count = 0
    for memory in memories:
        cells = {name: getattr(memory, name) for name in CSV_COLUMNS} | {
            "tags": join_tags(memory.tags),
            "valid_from": memory.valid_from.isoformat(),
            "valid_to": memory.valid_to and memory.valid_to.isoformat(),
        }
        writer.writerow(map(_cell, cells.values()))
        count += 1
    return count


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return as_cell(value) if isinstance(value, str) else value


def write_markdown(memories: Iterable[Memory], file: TextIO) -> int:
    """The active memories, under their namespace and type, oldest first."""
    active = sorted(
        (memory for memory in memories if memory.status == "active"),
        key=lambda memory: (memory.namespace, MEMORY_TYPES.index(memory.type), memory.valid_from),
    )
    file.write("# Memories\n")
    for namespace, in_namespace in groupby(active, lambda memory: memory.namespace):
        file.write(f"\n## {_as_text(namespace)}\n")
        for kind, of_kind in groupby(in_namespace, lambda memory: memory.type):
            file.write(f"\n### {kind.capitalize()}\n\n")
            file.writelines(map(_as_item, of_kind))
    return len(active)


def _as_item(memory: Memory) -> str:
    """A memory of several lines goes in a fence, which keeps its code and its layout."""
    text, author = memory.content, f"({_as_text(memory.author)})" if memory.author else ""
    if "\n" not in text:
        return f"- {_as_text(text)} {author}".rstrip() + "\n"
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return "- " + "\n  ".join([fence, *re.split(r"\r\n?|\n", text), fence, *filter(None, [author])]) + "\n"


def _as_text(text: str) -> str:
    """One line that a Markdown viewer shows as it is: no image, link, HTML or heading."""
    return _OPENING_NUMBER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", " ".join(text.split())))
