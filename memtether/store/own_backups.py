"""The backups that MemTether takes by itself, before a migration or a restore, and has to keep clear of erased text."""

import contextlib
import re
import sqlite3
from collections.abc import Callable
from pathlib import Path

from memtether.store import migrate, sql, upkeep
from memtether.store.database import explained
from memtether.store.sql import Connection


def beside(database: Path) -> list[Path]:
    name = re.compile(rf"{re.escape(database.stem)}-(?:format-\d+|before-restore-\w{{6}})\.db")
    return sorted(path for path in (database.parent / migrate.BACKUPS).glob("*.db") if name.fullmatch(path.name))


def clean(path: Path, live: Connection, erase: Callable[[Connection], bool]) -> None:
    """Run an erase on a backup, which keeps its format. `erase` says whether it deleted anything."""
    with explained(path), contextlib.closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.row_factory = sqlite3.Row
        db.execute("PRAGMA secure_delete = ON")
        migrate.format_version(db, path)
        _stand_in_for_newer_tables(db, live)
        db.execute("BEGIN IMMEDIATE")
        if erase(db):
            upkeep.optimise_keywords(db)
            upkeep.mark_unscrubbed(db)
        db.commit()
        if sql.meta(db, "unscrubbed"):
            upkeep.vacuum(db)
            sql.set_meta(db, "unscrubbed", None)


def _stand_in_for_newer_tables(db: Connection, live: Connection) -> None:
    """Empty, temporary tables let today's statements run on an earlier format."""
    tables = "SELECT name FROM sqlite_master WHERE type = 'table'"
    for table in set(sql.column(live, tables)) - set(sql.column(db, tables)):
        if not table.startswith("sqlite_"):
            columns = sql.column(live, "SELECT name FROM pragma_table_info(?)", table)
            db.execute(f"CREATE TEMP TABLE {sql.quoted(table)} ({', '.join(map(sql.quoted, columns))})")
