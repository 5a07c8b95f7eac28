"""Checking arguments. Each function returns the value in the form that is stored."""

from collections.abc import Iterable, Mapping

from memtether import limits
from memtether.errors import InvalidInput, TooLarge
from memtether.models import MEMORY_TYPES, MemoryType
from memtether.privacy.discretion import without_private_spans


def text(value: object, what: str, limit: int = limits.MESSAGE_CHARS) -> str:
    if not isinstance(value, str):
        raise InvalidInput(f"{what} must be text, not {type(value).__name__}.")
    if len(value) > limit:
        raise TooLarge(f"{what} has {len(value):,} characters and the limit is {limit:,}. Shorten or split it.")
    # SQLite's text functions stop at a NUL, and half of a surrogate pair has no UTF-8 form.
    return value.replace("\0", " ").encode(errors="replace").decode()


def content(value: object) -> str:
    if not (stripped := text(value, "The content", limits.CONTENT_CHARS).strip()):
        raise InvalidInput("The content is empty. Give the statement to remember.")
    if not (public := without_private_spans(stripped).strip()):
        raise InvalidInput("All of the content is marked <private>, which is never stored. Take the tags away.")
    return public


def name(value: object, what: str) -> str:
    stripped = text(value, what, limits.NAME_CHARS).strip()
    if not stripped or not stripped.isprintable():
        raise InvalidInput(f"{what} must be one line of printable text, and not empty.")
    return stripped


def names(values: str | Iterable[str], what: str, limit: int) -> tuple[str, ...]:
    """One name or several."""
    listed = list(values) if isinstance(values, Iterable) and not isinstance(values, str | bytes) else [values]
    if len(listed) > limit:
        raise TooLarge(f"{len(listed):,} is too many; the limit is {limit:,}. ({what})")
    return tuple(dict.fromkeys(name(each, what) for each in listed))


def tags(values: str | Iterable[str]) -> tuple[str, ...]:
    return names(values, "A tag", limits.TAGS)


def attributes(values: Mapping[str, object]) -> dict[str, str]:
    if not isinstance(values, Mapping):
        raise InvalidInput('Attributes must be names with values, as in {"team": "billing"}.')
    if len(values) > limits.ATTRIBUTES:
        raise TooLarge(f"A memory can have {limits.ATTRIBUTES} attributes at most. Split it.")
    return {
        name(key, "An attribute's name"): text(str(value), "An attribute", limits.CONTENT_CHARS)
        for key, value in values.items()
    }


def ids(values: str | Iterable[str], limit: int) -> tuple[str, ...]:
    return names(values, "An id", limit)


def size(value: object, what: str) -> int:
    """A limit or an offset of a listing."""
    return count(value, what, 0, 2**31)


def row_id(value: object, what: str = "An id") -> int:
    return count(value, what, 0, 2**62)


def memory_type(value: object) -> MemoryType:
    for known in MEMORY_TYPES:
        if str(value).strip().lower() == known:
            return known
    raise InvalidInput(f"{str(value)[:40]!r} is not a type. Use one of: {', '.join(MEMORY_TYPES)}.")


def share(value: object, what: str) -> float:
    if not isinstance(value, int | float) or not 0 <= value <= 1:
        raise InvalidInput(f"{what} must be a number from 0 to 1.")
    return float(value)


def count(value: object, what: str, low: int = 1, high: int = limits.TOP_K) -> int:
    if not isinstance(value, int) or not low <= value <= high:
        raise InvalidInput(f"{what} must be a whole number from {low} to {high:,}.")
    return value
