"""The backups that MemTether takes by itself, before a migration or a restore, and has to keep clear of erased text."""

import contextlib
import re
import sqlite3
from collections.abc import Callable
from pathlib import Path

from memtether.store import meta, sql
from memtether.store.connection import Connection
from memtether.store.sqlite import maintenance, migrate
from memtether.store.sqlite.connection import SqliteConnection
from memtether.store.sqlite.database import explained


def own_backups(database: Path) -> list[Path]:
    name = re.compile(rf"{re.escape(database.stem)}-(?:format-\d+|before-restore-\w{{6}})\.db")
    return sorted(path for path in (database.parent / migrate.BACKUPS).glob("*.db") if name.fullmatch(path.name))


def clean_own_backup(path: Path, live: Connection, erase: Callable[[Connection], bool]) -> None:
    """Run an erase on a backup, which keeps its format. `erase` says whether it deleted anything."""
    with (
        explained(path),
        contextlib.closing(sqlite3.connect(path, isolation_level=None, factory=SqliteConnection)) as db,
    ):
        db.execute("PRAGMA secure_delete = ON")
        migrate.format_version(db, path)
        _stand_in_for_newer_tables(db, live)
        db.execute("BEGIN IMMEDIATE")
        if erase(db):
            maintenance.optimise_keywords(db)
            meta.mark_unscrubbed(db)
        db.commit()
        if meta.get(db, "unscrubbed"):
            maintenance.vacuum(db)
            meta.put(db, "unscrubbed", None)


def _stand_in_for_newer_tables(db: Connection, live: Connection) -> None:
    """Empty, temporary tables let today's statements run on an earlier format."""
    present = db.tables()
    for table, columns in live.tables().items():
        if table not in present:
            db.execute(f"CREATE TEMP TABLE {sql.quoted(table)} ({', '.join(map(sql.quoted, columns))})")
