"""One file of an export, read as text."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import IO, TextIO

from memtether import limits
from memtether.errors import InvalidInput, TooLarge
from memtether.formats.choices import Options
from memtether.formats.encodings import encoding_of

_NOT_TEXT = re.compile(r"\x1b\[[\d;]{0,20}m|[\x00\ud800-\udfff]")  # terminal colours, padding, half of an emoji


@dataclass(slots=True)
class File:
    """One file, which can be read any number of times."""

    name: str
    size: int
    open_bytes: Callable[[], IO[bytes]]
    options: Options
    path: Path | None = None  # unless it is inside a zip
    warnings: dict[str, str] = field(default_factory=dict, init=False)  # by their kind, so that each is given once
    _encoding: str | None = field(default=None, init=False)
    _reading: IO[bytes] | None = field(default=None, init=False)

    @property
    def suffix(self) -> str:
        return PurePath(self.name).suffix.lower()

    @property
    def position(self) -> int:
        """How many bytes the latest reading has used."""
        return self._reading.tell() if self._reading and not self._reading.closed else 0

    def warn(self, kind: str, warning: str) -> None:
        self.warnings.setdefault(kind, f"{self.name}: {warning}")

    @contextmanager
    def raw(self) -> Iterator[IO[bytes]]:
        try:
            with self.open_bytes() as raw:
                yield raw
        except OSError as error:
            raise unreadable(self.name, error) from error
        except (zipfile.BadZipFile, zlib.error, EOFError) as error:
            raise InvalidInput(f"{self.name} is damaged in its zip ({error}). Download the export again.") from error

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        encoding = self._encoding = self._encoding or self.options.encoding or self._detected_encoding()
        try:
            with self.raw() as raw:
                self._reading = raw
                yield io.TextIOWrapper(raw, encoding)
        except UnicodeError:
            raise InvalidInput(
                f"{self.name} is not {encoding.upper()} text throughout. Save it as UTF-8, "
                "or name its encoding: --encoding gb18030, --encoding cp1252."
            ) from None

    def lines(self) -> Iterator[str]:
        with self.open() as text:
            while line := text.readline(limits.IMPORT_RECORD_CHARS + 1):
                if len(line) > limits.IMPORT_RECORD_CHARS:
                    raise self.record_too_large()
                yield line

    def record_too_large(self) -> TooLarge:
        return TooLarge(f"{self.name} holds a record of over {limits.IMPORT_RECORD_CHARS:,} characters. Split it.")

    def _detected_encoding(self) -> str:
        with self.raw() as raw:
            encoding = encoding_of(raw, self.name)
        if not encoding.startswith("utf"):
            self.warn("encoding", f"it is not UTF-8, and was read as {encoding}. --encoding names another.")
        return encoding


def cleaned(text: str) -> str:
    return _NOT_TEXT.sub("", text).replace("\xa0", " ")


def unreadable(name: object, error: OSError) -> InvalidInput:
    return InvalidInput(f"Cannot read {name}: {error.strerror or error}. Check the path and its permissions.")


def on_disk(path: Path, options: Options, name: str | None = None) -> File:
    return File(name or path.name, path.stat().st_size, lambda: path.open("rb"), options, path.absolute())
