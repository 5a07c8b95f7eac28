"""Tool arguments as clients and models really send them."""

import difflib
import json
import re
from collections.abc import Mapping
from typing import get_args

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from memtether.errors import InvalidInput

_BLANKS = ("", "null", "none", "undefined")
_MISSPELT = 0.8
_OTHER_NAMES = {"limit": "top_k", "valid_until": "valid_to", "expires_at": "valid_to"}


def meant_arguments(tool: type[BaseModel], arguments: Mapping[str, object]) -> dict[str, object]:
    """Without blanks, and without what a client adds to every call, such as `wait_for_previous`.

    A near miss of a real name is refused: ignoring `valid_too` would store the memory with no end.
    """
    fields, meant = tool.model_fields, {}
    for name, value in arguments.items():
        if value is None or (_is_blank(value) and not (name in fields and fields[name].is_required())):
            continue
        if name in fields:
            meant[name] = _as_list(value) if _takes_list(fields[name]) else _as_choice(value, fields[name])
            continue
        spelling = _OTHER_NAMES.get(name, name[:40].lower())
        if near := difflib.get_close_matches(spelling, fields.keys() - arguments.keys(), 1, _MISSPELT):
            raise InvalidInput(f"There is no argument `{name[:40]}`. Did you mean `{near[0]}`?")
    return meant


def _is_blank(value: object) -> bool:
    return isinstance(value, str) and value.strip().lower() in _BLANKS


def _as_choice(value: object, field: FieldInfo) -> object:
    """`Preference` for `preference`."""
    choices = [each for part in get_args(field.annotation) for each in get_args(part) or [part]]
    return spelt if isinstance(value, str) and (spelt := value.strip().lower()) in choices else value


def _takes_list(field: FieldInfo) -> bool:
    return list[str] in (field.annotation, *get_args(field.annotation))


def _as_list(value: object) -> object:
    """A list that came as text: in JSON, or with commas."""
    if not isinstance(value, str):
        return value
    try:
        listed = json.loads(value)
    except (ValueError, RecursionError):
        listed = None
    if isinstance(listed, list):
        return listed
    return [item for part in re.split("[,，、]", value) if (item := part.strip(" []'\""))]
