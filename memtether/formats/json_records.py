"""The records of a JSON list, a JSON object or JSON Lines, one at a time."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TextIO

from memtether import limits
from memtether.errors import InvalidInput, TooLarge
from memtether.formats.files import File

Json = dict[str, Any]

_WRAPPERS = ("results", "memories", "conversations")
_CHUNK = 2**20
_ESCAPE = re.compile(r"(?P<whole>\\\\|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w)|\\u[dD][89a-fA-F]\w\w")
_NESTING = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}


@dataclass(frozen=True, slots=True)
class Record:
    """A JSON value and its place in the file."""

    place: str
    value: object
    damaged: bool = False

    @property
    def fields(self) -> Json:
        return as_object(self.value)


def json_records(file: File) -> Iterator[Record]:
    """A damaged line is yielded as such, since the lines after it can still be read. A damaged list raises."""
    for record in json_values(file):
        wrapped = next((record.fields[key] for key in _WRAPPERS if isinstance(record.fields.get(key), list)), None)
        if wrapped is None:
            yield record
        else:
            yield from (Record(f"record {number}", value) for number, value in enumerate(wrapped, 1))


def json_values(file: File) -> Iterator[Record]:
    """The same, but an object that only wraps a list of records is left whole."""
    return _lines(file) if _has_a_record_a_line(file) else _document(file)


def _has_a_record_a_line(file: File) -> bool:
    with file.open() as text:
        opening = text.read(4096).lstrip()
    # An indented object has its brace alone on the first line.
    if not re.match(r"\{[ \t]*\S", opening):
        return False
    lines = (line for line in file.lines() if line.strip())
    return next(lines).rstrip().endswith("}") or next(lines, "").startswith("{")


def _lines(file: File) -> Iterator[Record]:
    for number, line in enumerate(file.lines(), 1):
        if line := line.lstrip("\ufeff").strip():  # files joined end to end keep their byte-order marks
            try:
                yield Record(f"line {number}", json.loads(line.removesuffix(",")))
            except (ValueError, RecursionError):
                yield Record(f"line {number}", None, damaged=True)


class _Feed:
    """Gives the parser UTF-8, and stops it once a single record passes the limit."""

    def __init__(self, file: File, text: TextIO) -> None:
        self._file, self._text = file, text
        self.record_size = 0

    def read(self, size: int) -> bytes:
        pieces = [self._take(size)]
        while "\\" in pieces[-1][-12:]:  # never stop inside an escape
            pieces.append(self._take(256))
        # JSON may hold half of an emoji, which ijson misreads or refuses.
        return _ESCAPE.sub(lambda escape: escape["whole"] or "", "".join(pieces)).encode()

    def _take(self, size: int) -> str:
        piece = self._text.read(size)
        self.record_size += len(piece)
        if self.record_size > limits.IMPORT_RECORD_CHARS + _CHUNK:
            raise self._file.record_too_large()
        return piece


def _document(file: File) -> Iterator[Record]:
    import ijson

    count = depth = record_depth = 0
    builder = ijson.ObjectBuilder()
    with file.open() as text:
        feed = _Feed(file, text)
        try:
            for event, value in ijson.basic_parse(feed, buf_size=_CHUNK, multiple_values=True):
                if (depth := depth + _NESTING.get(event, 0)) > limits.JSON_DEPTH:
                    raise TooLarge(f"{file.name} nests JSON over {limits.JSON_DEPTH} levels deep, as no export does.")
                if (event, depth) in (("start_array", 1), ("end_array", 0)):  # the list of records itself
                    record_depth = depth
                    continue
                builder.event(event, value)
                if depth == record_depth:
                    count += 1
                    yield Record(f"record {count}", builder.value)
                    builder, feed.record_size = ijson.ObjectBuilder(), 0
        except (ArithmeticError, SystemError):  # how ijson reports a number of thousands of digits
            raise InvalidInput(f"{file.name} has an impossibly large number in record {count + 1}. Mend it.") from None
        except ijson.JSONError as error:
            detail = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
            cause = detail.partition("\n")[0].rstrip(".")  # the other lines quote the file
            problem = "is cut off" if "premature EOF" in cause else f"is not valid JSON ({cause})"
            raise InvalidInput(f"{file.name} {problem} in record {count + 1}. Mend it or export it again.") from None


# Most formats have no published schema, so a field of another shape reads as absent.


def as_object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def as_text(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""


def as_id(value: object) -> str:
    return str(value) if isinstance(value, int) else as_text(value)


def block_text(content: object, kinds: tuple[str, ...] = ("text",)) -> str:
    """The text of a message whose content is a string or a list of typed blocks."""
    blocks = (block for block in map(as_object, as_list(content)) if as_text(block.get("type")).lower() in kinds)
    return as_text(content) or "\n\n".join(filter(None, (as_text(block.get("text")) for block in blocks)))
