"""Bringing a database up to this version's format, which has the same number as SQLite's."""

from pathlib import Path
from typing import Any

import psycopg

from memtether.errors import StorageError
from memtether.store.postgres.connection import OWN_TABLES

WRITE_LOCK = 0x4D54_4852  # "MTHR". The schema's triggers take it too.
MIGRATIONS = {int(path.name[:3]): path for path in sorted(Path(__file__).with_name("migrations").glob("*.sql"))}

_OLDEST_SERVER = 16


def upgrade(raw: psycopg.Connection[Any], name: str) -> None:
    """Run the migrations that it lacks, in one transaction. Of services that start together, the first does."""
    if _format(raw, name) == max(MIGRATIONS):
        return
    with raw.transaction():
        raw.execute(f"SELECT pg_advisory_xact_lock({WRITE_LOCK})")
        if not (version := _format(raw, name)):
            _require_fit(raw, name)
        for number, path in MIGRATIONS.items():
            if number > version:
                raw.execute(f"{path.read_text(encoding='utf-8')}; UPDATE store_format SET version = {number}")


def refuse_newer(version: int, name: str) -> None:
    if version > max(MIGRATIONS):
        raise StorageError(
            f"Cannot use {name}: it has format {version}, from a newer MemTether; this one reads up to "
            f"{max(MIGRATIONS)}. Upgrade it."
        )


def _format(raw: psycopg.Connection[Any], name: str) -> int:
    """0 if it is empty."""
    tables = [table for (table,) in raw.execute(f"SELECT relname FROM pg_class WHERE oid IN ({OWN_TABLES})")]
    if not tables:
        return 0
    if "store_format" not in tables:
        raise StorageError(f"Cannot use {name}: it holds another program's tables. Give MemTether a new database.")
    ((version,),) = raw.execute("SELECT version FROM store_format")
    refuse_newer(version, name)
    return int(version)


def _require_fit(raw: psycopg.Connection[Any], name: str) -> None:
    if (server := raw.info.server_version // 10_000) < _OLDEST_SERVER:
        raise StorageError(f"Cannot use {name}: its server is version {server}. Use {_OLDEST_SERVER} or later.")
    if raw.info.parameter_status("server_encoding") != "UTF8":
        raise StorageError(
            f"Cannot use {name}: its encoding is not UTF8. Make one with `createdb -T template0 -E UTF8`."
        )
    try:
        raw.execute("CREATE EXTENSION IF NOT EXISTS vector")
    except psycopg.errors.InsufficientPrivilege:
        raise StorageError(
            f"Cannot use {name}: it lacks pgvector. Have a superuser run `CREATE EXTENSION vector` in it."
        ) from None
    except psycopg.NotSupportedError:
        raise StorageError(f"Cannot use {name}: its server lacks pgvector. Install version 0.7 or later.") from None
    if not raw.execute("SELECT 1 WHERE to_regtype('halfvec') IS NOT NULL").rowcount:
        raise StorageError(
            f"Cannot use {name}: it has no type `halfvec`. Install pgvector 0.7 or later, run "
            "`ALTER EXTENSION vector UPDATE`, and have its schema on the role's search_path."
        )
