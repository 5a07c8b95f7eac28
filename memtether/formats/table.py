"""CSV: a memory a row, or a message a row if there is a `speaker`, a `session` or a chat's `role`."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from itertools import islice

from memtether.errors import InvalidInput
from memtether.formats import reasons, statuses
from memtether.formats.cells import from_cell, split_tags
from memtether.formats.choices import Ambiguous, located
from memtether.formats.dates import proven_order, read_time
from memtether.formats.files import File
from memtether.formats.plain import are_chat_roles, plain_message
from memtether.models import MEMORY_TYPES, USER_ID, ImportedMemory, ImportRecord, MemoryType, Skipped
from memtether.reasons import say
from memtether.text import fold, shorten

SUFFIXES = (".csv", ".tsv")

# A field's column is the first of its names that the header has.
_COLUMNS = {
    "text": ("content", "memory", "text", "message", "statement", "note", "notes", "内容", "记忆", "消息", "內容"),
    "type": ("type", "kind", "类型", "類型"),
    "tags": ("tags", "tag", "categories", "category", "标签", "標籤", "分类"),
    "namespace": ("namespace", "命名空间"),
    "time": ("validfrom", "time", "date", "timestamp", "createdat", "created", "时间", "日期", "创建时间", "時間"),
    "valid_to": ("validto", "validuntil", "expires", "expirationdate", "expiresat", "有效期至", "过期时间"),
    "status": ("status", "state", "状态", "狀態"),
    "removed": ("deleted", "isdeleted", "deletedat", "archived", "isarchived", "已删除", "是否删除", "删除时间"),
    "current": ("active", "isactive", "enabled", "有效", "是否有效"),
    "user": ("userid", "user", "username", "用户id", "用户", "用户名"),
    "owner": ("owner",),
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
_NO_DATE = re.compile(r"[^1-9１-９]*|9999\D.*|.*\D9999")  # N/A, 无, 0000-00-00, or a database's "never"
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
            raise located(error, f"{file.name}, line {line}") from None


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
            return Skipped(say("totals_row"))
        if not self._is_current(row):
            return reasons.NOT_CURRENT
        if "role" in row and "session" not in row and not self._has_chat_roles:
            del row["role"]
        if row.keys() & {"role", "speaker", "session"}:
            return plain_message({**row, "time": self._time(row.get("time"))})
        return self._memory(row)

    def _memory(self, row: dict[str, str]) -> ImportedMemory:
        kind, tags = row.get("type", ""), split_tags(row.get("tags", ""))
        known_type = _TYPE_NAMES.get(fold(kind).rstrip(".。"))
        is_own_export = "q_value" in row
        user = None if is_own_export else row.get("user") or row.get("owner")
        return ImportedMemory(
            row["text"],
            type=known_type,
            time=self._time(row.get("time")),
            valid_to=self._time(row.get("valid_to")),
            tags=(*tags, kind) if kind and not known_type else tags,
            attributes={USER_ID: user} if user else {},
            namespace=row.get("namespace") or None,
            settled=is_own_export,
            owner=row.get("owner") or None if is_own_export else None,
        )

    def _is_current(self, row: dict[str, str]) -> bool:
        if statuses.is_yes(row.get("removed", "")) or statuses.is_no(row.get("current", "")):
            return False
        status = row.get("status", "")
        if (is_current := statuses.is_current(status)) is None:
            self.file.warn("status", f"rows with an unknown status, such as {shorten(status, 40)!r}, count as current.")
        return is_current is not False

    def _time(self, cell: str | None) -> datetime | None:
        if cell and _NO_DATE.fullmatch(cell):
            self.file.warn("date", f"date cells with no date, such as {shorten(cell, 40)!r}, count as empty.")
            return None
        options = self.file.options
        try:
            return read_time(cell, options.day_first, options.zone)
        except Ambiguous:
            return read_time(cell, self._day_first, options.zone)

    @cached_property
    def _day_first(self) -> bool | None:
        return proven_order(self._cells("time", "valid_to"))

    @cached_property
    def _has_chat_roles(self) -> bool:
        return are_chat_roles(set(map(fold, self._cells("role"))))

    def _cells(self, *names: str) -> Iterator[str]:
        """Whole columns, from a reading of their own."""
        rows = _Table(replace(self.file), self.header).rows()
        return (row.get(name, "") for _, row in rows for name in names)
