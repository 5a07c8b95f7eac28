"""How DuckDB reaches each kind of store."""

import contextlib
import re
import time
from collections.abc import Callable, Mapping
from importlib.util import find_spec
from pathlib import Path

import pyarrow as pa

from memtether.errors import NotFound, Unavailable
from memtether.home.config import POSTGRES_EXTRA, Storage
from memtether.settings import split_password

Ask = Callable[[str], pa.Table]
Values = Mapping[str, object]

_SETTLED_SECONDS = 2
_NUMBER_BYTES = 8


class SqliteSource:
    kind = "sqlite"
    size_query = """SELECT page_size * page_count AS all_bytes, page_size * freelist_count AS free_bytes
        FROM pragma_page_size, pragma_page_count, pragma_freelist_count"""
    columns_query = """SELECT t.name AS owner, c.name, c.type FROM sqlite_master t, pragma_table_info(t.name) c
        WHERE t.type = 'table' AND t.rootpage > 0"""

    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise NotFound(f"There is no database at {path}. Run `memtether init`.")
        self.location = str(path)
        self.environment: dict[str, str] = {}

    def passed_on(self, query: str, values: Values) -> tuple[str, list[object]]:
        """DuckDB's call that has the store itself run a query. `values` are in the order of first appearance."""
        bound = ", ".join("?::VARCHAR" if isinstance(value, str) else "?::BIGINT" for value in values.values())
        parameters = f", params := row({bound})" if values else ""
        return f"FROM sqlite_query('store', ?{parameters})", [query, *values.values()]

    def stamp(self, _: Ask) -> object | None:
        """What changes whenever the store does, or None if that cannot be told at present."""
        stamps = [(0.0, 0)]
        for path in (Path(self.location), Path(f"{self.location}-wal")):
            with contextlib.suppress(FileNotFoundError):  # there is a WAL only while the store is open
                status = path.stat()
                stamps.append((status.st_mtime, status.st_size))
        # A commit shows only a moment after it has touched the file, so a fresh stamp proves nothing.
        return tuple(stamps) if time.time() - max(changed for changed, _ in stamps) > _SETTLED_SECONDS else None

    def file_sizes(self, paged: int) -> tuple[int, int]:
        """The bytes of the database and of its write-ahead log."""
        wal = 0
        with contextlib.suppress(FileNotFoundError):
            wal = Path(f"{self.location}-wal").stat().st_size
        return Path(self.location).stat().st_size, wal

    def value_bytes(self, name: str, type: str) -> str:
        length = f'coalesce(length(CAST("{name}" AS BLOB)), 0)'
        return f"min({length}, {_NUMBER_BYTES})" if type in ("INTEGER", "REAL") else length


class PostgresSource:
    kind = "postgres"
    size_query = """SELECT sum(pg_total_relation_size(quote_ident(tablename)))::BIGINT AS all_bytes, 0 AS free_bytes
        FROM pg_tables WHERE schemaname = current_schema"""
    columns_query = """SELECT table_name::TEXT AS owner, column_name::TEXT AS name, data_type::TEXT AS type
        FROM information_schema.columns WHERE table_schema = current_schema"""

    def __init__(self, url: str) -> None:
        if not find_spec("duckdb_extension_postgres_scanner"):
            raise Unavailable(POSTGRES_EXTRA)
        # A command line is public, and DuckDB quotes the URL in its errors.
        self.location, password = split_password(url)
        self.environment = {"PGPASSWORD": password} if password else {}

    def passed_on(self, query: str, values: Values) -> tuple[str, list[object]]:
        """DuckDB wraps it in a COPY, which takes no parameters."""
        return "FROM postgres_query('store', ?)", [
            re.sub(r"\$([a-z_]+)", lambda name: _literal(values[name[1]]), query)
        ]

    def stamp(self, ask: Ask) -> object | None:
        return str(ask("FROM postgres_query('store', 'SELECT pg_current_snapshot()::TEXT')")[0][0])

    def file_sizes(self, paged: int) -> tuple[int, int]:
        """The write-ahead log is the whole server's."""
        return paged, 0

    def value_bytes(self, name: str, type: str) -> str:
        return f'coalesce(pg_column_size("{name}"), 0)'


Source = SqliteSource | PostgresSource


def source_of(storage: Storage) -> Source:
    return PostgresSource(storage.url) if storage.url else SqliteSource(storage.path)


def _literal(value: object) -> str:
    """`E'...'` reads backslashes alike under any setting of the server's."""
    if isinstance(value, str):
        return "E'" + value.replace("\\", "\\\\").replace("'", "''").replace("\0", " ") + "'::TEXT"
    return f"({value:d})"
