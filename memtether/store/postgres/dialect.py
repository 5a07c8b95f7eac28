"""The few spellings in which the shared statements, written for SQLite, differ on PostgreSQL."""

import functools
import itertools
import json
import re
from collections.abc import Sequence
from typing import Any

_TEXT_OR_PARAMETER = re.compile(r"'[^']*'|\?(\d*)")
_LIST = re.compile(r"(NOT )?IN \(SELECT value FROM json_each\(\$(\d+)\)\)")
_NULL_SAFE_TEST = re.compile(r"\bIS (NOT )?(?=[$'])")
_PLANNER_HINT = re.compile(r"\bINDEXED BY \w+|\bCROSS (?=JOIN)|(?<= )\+(?=[a-z])")


def translated(statement: str, parameters: Sequence[Any]) -> tuple[str, list[Any]]:
    statement, lists = _respelled(statement)
    # PostgreSQL's text cannot hold a NUL.
    values = [value.replace("\0", " ") if isinstance(value, str) else value for value in parameters]
    for place in lists:
        values[place] = json.loads(values[place])
    return statement, values


@functools.lru_cache(maxsize=2048)
def _respelled(statement: str) -> tuple[str, set[int]]:
    """With the places of the parameters that are lists. As arrays, those take their column's type and its index."""
    numbers = itertools.count(1)

    def numbered(found: re.Match[str]) -> str:
        return found[0] if found[1] is None else f"${found[1] or next(numbers)}"

    statement = _TEXT_OR_PARAMETER.sub(numbered, statement)
    lists = {int(number) - 1 for _, number in _LIST.findall(statement)}
    statement = _LIST.sub(lambda found: f"{'!= ALL' if found[1] else '= ANY'} (${found[2]})", statement)
    statement = _NULL_SAFE_TEST.sub(lambda found: f"IS {'' if found[1] else 'NOT '}DISTINCT FROM ", statement)
    return _PLANNER_HINT.sub("", statement), lists
