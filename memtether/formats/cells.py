"""Spreadsheet cells that stay text, and come back as they were."""

import json
import re
from collections.abc import Sequence

_FORMULA = re.compile(r"'*+(?:[\t\r\n]|\s*+[=+\-@＝＋－＠])")
_TAG_SEPARATOR = re.compile(r"[,;|，；、]")


def as_cell(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the text as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def from_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def join_tags(tags: Sequence[str]) -> str:
    is_plain = not any(_TAG_SEPARATOR.search(tag) or tag.startswith("[") for tag in tags)
    return ", ".join(tags) if is_plain else json.dumps(list(tags), ensure_ascii=False)


def split_tags(cell: str) -> tuple[str, ...]:
    try:
        tags = json.loads(cell) if cell.startswith("[") else _TAG_SEPARATOR.split(cell)
    except (ValueError, RecursionError):
        tags = [tag.strip("[]'\" ") for tag in _TAG_SEPARATOR.split(cell)]  # a list as Python prints it
    return tuple(dict.fromkeys(filter(None, (str(tag).strip() for tag in tags))))
