"""Copying one store into another, of either kind. The target's triggers rebuild its keyword index."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from memtether.errors import InvalidInput, StorageError
from memtether.store import documents, dump, meta, registry
from memtether.store.connection import Connection, Tables
from memtether.store.database import Database
from memtether.store.sql import as_json, scalar

UNFINISHED = "copying"  # in the target's meta: the source's fingerprint, until the copy is whole

Batch = list[Sequence[Any]]
Fingerprint = dict[str, tuple[int, int]]  # for each table, its count of rows and the sum of their digests

_BATCH_ROWS = 2000
_DERIVED = ("unindexed", "changes")


def replace_contents(source: Connection, target: Connection) -> None:
    """Within the caller's transactions."""
    tables = _tables(source, target)
    _clear(target, tables)
    for table, columns in tables.items():
        for batch in _batches(source, table, list(columns)):
            _load(target, table, list(columns), batch)
    _finish(source, target)


def copy_store(source: Database, target: Database, settings: str, on_progress: Callable[[int, int], None]) -> int:
    """Fill an empty store, verify it, and return the count of rows. Run again, it carries on where it stopped."""
    with source.committed() as original:
        with target.read() as db:
            tables = _tables(original, db)
        expected = _fingerprint(original, tables)
        total = sum(count for count, _ in expected.values())
        done = _begin(target, tables, as_json(expected))
        for table, columns in tables.items():
            for batch in _batches(original, table, list(columns), skip=done[table]):
                with target.write(durable=False) as db:
                    _load(db, table, list(columns), batch)
                done[table] += len(batch)
                on_progress(sum(done.values()), total)
    _verify(source, target, tables, expected)
    with source.read() as original, target.write() as db:
        _finish(original, db)
        known = {entry.id for entry in target.erasures()}
        for entry in source.erasures():
            if entry.id not in known:
                target.log_erasure(db, entry)
        if not source.is_shared:
            meta.note_backup(db, source.path)  # it is left as it is, so an erase has to name it
        meta.put(db, meta.SETTINGS, settings if target.is_shared else None)
        meta.put(db, UNFINISHED, None)
    return total


def _begin(target: Database, tables: Tables, fingerprint: str) -> dict[str, int]:
    """How many rows of each table an earlier try has left. They count only if the source is still the same."""
    with target.write() as db:
        earlier = meta.get(db, UNFINISHED)
        if earlier is None and (not dump.is_empty(db) or registry.tokens(db)):
            raise InvalidInput(f"There are memories or tokens in {target.name} already. Name an empty one.")
        if earlier != fingerprint:
            _clear(db, tables)
            meta.put(db, UNFINISHED, fingerprint)
        return {table: scalar(db, f"SELECT count(*) FROM {table} WHERE {_copied(table)}") for table in tables}


def _verify(source: Database, target: Database, tables: Tables, expected: Fingerprint) -> None:
    with source.read() as db:
        if _fingerprint(db, tables) != expected:
            raise StorageError("The source changed while it was copied. Stop all that uses it, and migrate again.")
    with target.read() as db:
        found = _fingerprint(db, tables)
    if differing := [table for table in tables if found[table] != expected[table]]:
        with target.write() as db:
            meta.put(db, UNFINISHED, "unlike its source")
        raise StorageError(
            f"The copy differs from its source in {', '.join(differing)}. Stop all that uses it, and migrate again."
        )


def _tables(source: Connection, target: Connection) -> Tables:
    """Conflicts come first, so that their triggers find no memory to change, and vectors after their documents."""
    present = source.tables()
    shared = [each for each in target.tables().items() if each[0] in present and each[0] not in _DERIVED]
    return dict(sorted(shared, key=lambda each: (each[0] != "conflicts", each[0].endswith("_vectors"))))


def _copied(table: str) -> str:
    return f"name NOT IN ('{UNFINISHED}', '{meta.SETTINGS}')" if table == "meta" else "TRUE"


def _batches(db: Connection, table: str, columns: list[str], skip: int = 0) -> Iterator[Batch]:
    statement = f"SELECT {', '.join(columns)} FROM {table} WHERE {_copied(table)} {dump.in_order(table, columns)}"
    cursor = db.stream(f"{statement} LIMIT {2**62} OFFSET {skip}")
    while batch := cursor.fetchmany(_BATCH_ROWS):
        yield batch


def _load(db: Connection, table: str, columns: list[str], batch: Batch) -> None:
    try:
        db.load(table, columns, batch)
    except ValueError as error:
        raise StorageError(f"A row of {table} cannot be copied: {error}. Mend it, and try again.") from None


def _clear(db: Connection, tables: Tables) -> None:
    for table in tables:
        db.execute(f"DELETE FROM {table} WHERE {_copied(table)}")


def _finish(source: Connection, target: Connection) -> None:
    tables = target.tables()
    target.keep_ids_unused({table: last for table, last in source.last_ids().items() if table in tables})
    if model := meta.get(target, "model"):
        documents.require_model(target, model)
    meta.mark_replaced(target)


def _fingerprint(db: Connection, tables: Tables) -> Fingerprint:
    """It does not depend on the order of rows, in which databases differ."""
    found = {}
    for table, columns in tables.items():
        count = total = 0
        for row in db.stream(f"SELECT {', '.join(columns)} FROM {table} WHERE {_copied(table)}"):
            count += 1
            total += int.from_bytes(hashlib.blake2b(b"\0".join(map(_as_bytes, row)), digest_size=12).digest())
        found[table] = count, total
    return found


def _as_bytes(value: object) -> bytes:
    if isinstance(value, bytes):
        return value
    if isinstance(value, str):
        return b"'" + value.replace("\0", " ").encode()  # PostgreSQL cannot hold a NUL
    return repr(value + 0 if isinstance(value, int | float) else value).encode()  # True is 1, and -0.0 is 0.0
