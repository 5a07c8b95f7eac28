"""Read-only SQL over a live home."""

import functools
import json
import os
import subprocess
import sys
import threading
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Self, cast

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from memtether.analytics.sources import Source, source_of
from memtether.errors import InvalidInput, NotFound, Unavailable
from memtether.home import CONFIG_FILE, find_home
from memtether.home.config import ConfigFile
from memtether.privacy import SEALED_MARK
from memtether.privacy.guard import SECRET
from memtether.settings import Settings

Parameters = Mapping[str, object] | Sequence[object] | None

# Either half of a sealed value matches too, since a query may cut one in two.
_CIPHER_TEXT = rf"{SEALED_MARK}[\w-]*⟧?|[\w-]{{22,}}⟧"
_REMEMBERED_QUERIES = 64


class Audit:
    """DuckDB on a home's live store. It is safe beside a Hub in the same process, and in any thread."""

    def __init__(self, home: str | os.PathLike[str] | None = None) -> None:
        self.home = find_home(home)
        if not (self.home / CONFIG_FILE).is_file():
            raise NotFound(f"{self.home} is not a MemTether home. Name another, or run `memtether init`.")
        self._config = ConfigFile(self.home)
        storage = self._config.storage
        self.path = storage.path
        self.source = source_of(storage)
        self._scanner = _Scanner(self.source)
        self._remembered = functools.lru_cache(_REMEMBERED_QUERIES)(self._scanner.ask)
        weakref.finalize(self, self._scanner.stop)

    @property
    def settings(self) -> Settings:
        """The settings in force, which follow edits of config.yaml."""
        return self._config.settings

    def sql(self, query: str, parameters: Parameters = None) -> pd.DataFrame:
        """Run one SELECT in DuckDB's dialect. Times are UTC microseconds: `make_timestamp(valid_from)` reads one."""
        return as_frame(self._scanner.ask(_request(query, parameters)))

    def arrow(self, query: str, parameters: Parameters = None) -> pa.Table:
        """Like `sql`, for a query that depends on the store alone: its answer is kept until the store changes."""
        request = _request(query, parameters)
        stamp = self.source.stamp(lambda own: self._scanner.ask(_request(own, None)))
        return self._scanner.ask(request) if stamp is None else self._remembered(request, stamp)

    def close(self) -> None:
        """End DuckDB's process and forget its answers. A later query starts another."""
        self._scanner.stop()
        self.forget()

    def forget(self) -> None:
        """Drop the answers kept in memory."""
        self._remembered.cache_clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def as_frame(table: pa.Table) -> pd.DataFrame:
    """A DataFrame in which DuckDB's 128-bit sums are plain numbers."""
    fields = [
        field.with_type(pa.float64() if field.type.scale else pa.int64()) if pa.types.is_decimal(field.type) else field
        for field in table.schema
    ]
    return cast(pd.DataFrame, table.cast(pa.schema(fields)).to_pandas())


def _request(query: str, parameters: Parameters) -> bytes:
    try:
        return json.dumps({"query": query, "parameters": parameters}, ensure_ascii=False).encode() + b"\n"
    except (TypeError, UnicodeError) as error:
        raise InvalidInput(f"A query's parameters must be numbers, valid text or lists of them. {error}") from None


class _Scanner:
    """The child process, started again if it has ended."""

    def __init__(self, source: Source) -> None:
        self._command = [
            sys.executable,
            "-P",
            str(Path(__file__).with_name("scanner.py")),
            source.kind,
            source.location,
        ]
        self._environment = source.environment
        self._lock = threading.RLock()
        self._child: subprocess.Popen[bytes] | None = None
        self._pipes()  # it loads while the caller gets ready

    def ask(self, request: bytes, _stamp: object = None) -> pa.Table:
        with self._lock:
            requests, answers = self._pipes()
            try:
                requests.write(request)
                requests.flush()
                header = json.loads(answers.readline())
                table = None if "error" in header else pa.ipc.open_stream(answers.read(header["bytes"])).read_all()
            except (OSError, ValueError) as error:
                self.stop()
                raise Unavailable(
                    "DuckDB's process ended before it answered; the terminal shows why. Try again, and if it ran out "
                    "of memory ask for less."
                ) from error
            except BaseException:
                self.stop()  # after an interrupt, the next query would read this one's answer
                raise
        if header.get("unreachable"):
            self.stop()
            raise Unavailable(f"Cannot read the database. Check that its server is running. {header['error']}")
        if table is None:
            raise InvalidInput(f"The query failed. {header['error']}")
        return _without_cipher_text(table)

    def stop(self) -> None:
        with self._lock:
            child, self._child = self._child, None
            if child:
                child.kill()
                child.communicate()

    def _pipes(self) -> tuple[IO[bytes], IO[bytes]]:
        if self._child is None or self._child.poll() is not None:
            self.stop()
            self._child = subprocess.Popen(
                self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=os.environ | self._environment
            )
        return cast(tuple[IO[bytes], IO[bytes]], (self._child.stdin, self._child.stdout))


def _without_cipher_text(table: pa.Table) -> pa.Table:
    for number, field in enumerate(table.schema):
        if pa.types.is_string(field.type):
            table = table.set_column(number, field, pc.replace_substring_regex(table[number], _CIPHER_TEXT, SECRET))
    return table
