"""CSV: a memory a row, or a message a row if there is a `role`, `speaker` or `session` column."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from itertools import islice

from memtether.errors import InvalidInput
from memtether.importers import reasons
from memtether.importers.cells import from_cell, split_tags
from memtether.importers.dates import AmbiguousDate, read_time, shows_day_first
from memtether.importers.files import File
from memtether.importers.plain import plain_message
from memtether.models import MEMORY_TYPES, ImportedMemory, ImportRecord, MemoryType, Skipped
from memtether.text import fold

SUFFIXES = (".csv", ".tsv")

# A field's column is the first of its names that the header has.
_COLUMNS = {
    "text": ("content", "memory", "text", "message", "statement", "note", "notes", "内容", "记忆", "消息"),
    "type": ("type", "kind", "类型"),
    "tags": ("tags", "tag", "categories", "category", "标签"),
    "namespace": ("namespace", "命名空间"),
    "time": ("validfrom", "time", "date", "timestamp", "createdat", "created", "时间", "日期"),
    "valid_to": ("validto", "validuntil", "expires", "expirationdate"),
    "status": ("status", "state", "状态"),
    "id": ("id",),
    "q_value": ("qvalue",),  # marks our own export
    "role": ("role", "角色"),
    "speaker": ("speaker",),
    "session": ("session", "conversation", "会话"),
    "folder": ("folder",),
}
_TYPE_NAMES: dict[str, MemoryType] = {
    name: kind
    for kind, chinese in zip(MEMORY_TYPES, ("事实", "偏好", "决策", "进度", "约束"), strict=True)
    for name in (kind, f"{kind}s", chinese)
}
_HEADER_SEARCH_LINES = 30
_HEADER_SEARCH_CHARS = 2**16


@dataclass(frozen=True)
class Header:
    """Where a table starts and how its cells are laid out."""

    line: int
    delimiter: str
    cells: list[str]
    columns: dict[str, int]


def find_header(file: File) -> Header | None:
    """The line near the top, and the separator, that name the most known columns, the text among them."""
    with file.open() as text:
        lines = text.read(_HEADER_SEARCH_CHARS).split("\n")[:_HEADER_SEARCH_LINES]
    headers = []
    for number, line in enumerate(lines, 1):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            names = [re.sub(r"[\W_]", "", fold(cell)) for cell in cells]
            columns = {
                field: names.index(found[0])
                for field, known in _COLUMNS.items()
                if (found := [name for name in known if name in names])
            }
            if "text" in columns:
                headers.append(Header(number, delimiter, cells, columns))
    return max(headers, key=lambda header: (len(header.columns), -header.line, len(header.cells)), default=None)


def read(file: File) -> Iterator[ImportRecord]:
    if (header := find_header(file)) is None:
        raise no_header(file)
    table = _Table(file, header)
    for line, row in table.rows():
        try:
            yield table.record(row)
        except InvalidInput as error:
            raise type(error)(f"{file.name}, line {line}: {error}") from None


def no_header(file: File) -> InvalidInput:
    return InvalidInput(f"{file.name} has no column named content, memory or text. Add a header row that names one.")


@dataclass
class _Table:
    file: File
    header: Header

    def rows(self) -> Iterator[tuple[int, dict[str, str]]]:
        header, width = self.header, len(self.header.cells)
        lines = islice(self.file.lines(), header.line, None)
        reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=width > 1, strict=True)
        line = header.line + 1
        try:
            for cells in reader:
                if width == 1:  # with one column, a comma is only a comma
                    cells = [header.delimiter.join(cells)]
                if any(map(str.strip, cells[width:])):
                    raise csv.Error("the row has more cells than the header")
                if any(map(str.strip, cells)) and cells != header.cells:
                    cells += [""] * (width - len(cells))
                    yield line, {name: from_cell(cells[index]).strip() for name, index in header.columns.items()}
                line = header.line + reader.line_num + 1
        except csv.Error as error:
            raise InvalidInput(
                f"{self.file.name}, line {line}: {error}. Put double quotes around a cell that holds "
                f"{header.delimiter!r}, and close every quote."
            ) from None

    def record(self, row: dict[str, str]) -> ImportRecord:
        if not row["text"] or row["text"] == "```":
            return reasons.NO_TEXT
        if fold(row["text"]).rstrip(":") in ("total", "totals", "grand total", "合计", "总计"):
            return Skipped("a row of totals")
        if row.keys() & {"role", "speaker", "session"}:
            return plain_message({**row, "time": self._time(row.get("time"))})
        if fold(row.get("status", "")) in ("superseded", "retired", "archived", "deleted"):
            return reasons.NOT_CURRENT
        kind, tags = row.get("type", ""), split_tags(row.get("tags", ""))
        known_type = _TYPE_NAMES.get(fold(kind))
        return ImportedMemory(
            row["text"],
            type=known_type,
            time=self._time(row.get("time")),
            valid_to=self._time(row.get("valid_to")),
            tags=(*tags, kind) if kind and not known_type else tags,
            namespace=row.get("namespace") or None,
            settled="q_value" in row,
        )

    def _time(self, cell: str | None) -> datetime | None:
        try:
            return read_time(cell, self.file.options.day_first)
        except AmbiguousDate:
            return read_time(cell, self._day_first)

    @cached_property
    def _day_first(self) -> bool | None:
        """The order that the file's other dates prove, if they agree."""
        rows = _Table(replace(self.file), self.header).rows()
        orders = {shows_day_first(row.get(name, "")) for _, row in rows for name in ("time", "valid_to")} - {None}
        return orders.pop() if len(orders) == 1 else None
