"""Credentials in a table, where only the heading of their column or row says what they are."""

import re
from collections.abc import Iterator

from memtether.privacy.spans import BLANK, Span
from memtether.privacy.values import KEY_LABEL, PASSWORD_LABEL, is_ordinary, is_placeholder, looks_made_up

_LINE = re.compile(r"[^\r\n]+")
_RULE = re.compile(r"[\s|+:=─━┼┬┴├┤┌┐└┘-]*")
_CELLS = [
    re.compile(cell)
    for cell in (
        r"(?:^|(?<=[|│]))(?:\\\||[^|│])*+",
        r"(?:^|(?<=\t))[^\t]*+",
        r"""(?:^|(?<=[,，]))[ ]?(?:"[^"]*+"|'[^']*+'|[^,，]*+)""",
        r"(?:^|(?<=;))[^;]*+",
        r"\S++(?:[ ]\S++)*+",
        r"\S++",
    )
]
_COMMAS = _CELLS[2]
_HEADING = re.compile(rf"(?:\w{{1,12}}[ _-]?){{0,2}}?(?:(?P<password>{PASSWORD_LABEL}|\bpass)|{KEY_LABEL})s?", re.I)
_CUE = re.compile("pass|pw|key|token|secret|credential|[码碼令钥]")
_NAME = re.compile(r"[\w #./()（）-]{0,30}")
_COLUMN_WORD = re.compile(r"user|login|account|mail|name|host|[账帐用姓]", re.I)
_INSERT = re.compile(r"\(([\w\s,`\"]{1,600}+)\)\s*+(?i:values)((?:\s*+,?\s*+\((?:'[^']*+'|[^()']|\(\))*+\))++)")
_TUPLE = re.compile(r"\(((?:'[^']*+'|[^()']|\(\))*+)\)")
_WRAPPING = " \t\"'`*"
_LONGEST_HEADER, _SHORTEST_KEY = 600, 12


def tabled_credentials(text: str) -> Iterator[Span]:
    lines = [line.span() for line in _LINE.finditer(text) if not _RULE.fullmatch(line[0])]
    for number, line in enumerate(lines):
        if line[1] - line[0] <= _LONGEST_HEADER and _CUE.search(text[slice(*line)].lower()):
            yield from _in_row(text, line)
            for cell in _CELLS:
                yield from _in_columns(text, lines, number, cell)
    for insert in _INSERT.finditer(text):
        headings = _headings(text, _cells(text, insert.span(1), _COMMAS))
        for row in _TUPLE.finditer(text, *insert.span(2)):
            yield from _under(text, headings, _cells(text, row.span(1), _COMMAS))


def _in_columns(text: str, lines: list[Span], header: int, cell: re.Pattern[str]) -> Iterator[Span]:
    """A table is a run of lines with equally many cells, and only its first can be a header."""
    names = _cells(text, lines[header], cell)
    # Words with single spaces between them are prose, unless they are such as head a list of accounts.
    is_prose = cell is _CELLS[-1] and (len(names) > 5 or not _COLUMN_WORD.search(text, *lines[header]))
    if len(names) < 2 or is_prose or not (headings := _headings(text, names)):
        return
    above = lines[header - 1] if header else (0, 0)
    if len(_cells(text, above, cell)) == len(names) and not text.endswith((":", "："), *above):
        return
    for row in range(header + 1, len(lines)):
        if len(cells := _cells(text, lines[row], cell)) != len(names) or text.endswith((":", "："), *lines[row]):
            return
        yield from _under(text, headings, cells)


def _in_row(text: str, line: Span) -> Iterator[Span]:
    """A table with its headings down the side."""
    for cell in _CELLS[:2]:
        filled = [span for span in _cells(text, line, cell) if span[0] < span[1]]
        if len(filled) == 2 and 0 in (headings := _headings(text, filled[:1])):
            yield from _under(text, headings, filled[1:])


def _cells(text: str, line: Span, cell: re.Pattern[str]) -> list[Span]:
    spans = []
    for found in cell.finditer(text[slice(*line)]):
        start = line[0] + found.end() - len(found[0].lstrip(_WRAPPING))
        spans.append((start, start + len(found[0].strip(_WRAPPING))))
    return spans


def _headings(text: str, cells: list[Span]) -> dict[int, bool]:
    """The columns that hold secrets, each with whether those are passwords."""
    names = [text[slice(*cell)].strip() for cell in cells]
    if not all(map(_NAME.fullmatch, names)):
        return {}
    return {place: bool(found["password"]) for place, name in enumerate(names) if (found := _HEADING.fullmatch(name))}


def _under(text: str, headings: dict[int, bool], cells: list[Span]) -> Iterator[Span]:
    for place, is_password in headings.items():
        value = text[slice(*cells[place])].strip() if place < len(cells) else ""
        if value.isascii() and BLANK not in value and len(value) >= 4 and _is_secret(value, is_password=is_password):
            yield cells[place]


def _is_secret(value: str, *, is_password: bool) -> bool:
    if is_placeholder(value):
        return False
    if is_password:
        return not is_ordinary(value.split()[0])
    return len(value) >= _SHORTEST_KEY and " " not in value and (looks_made_up(value) or value.isalnum())
