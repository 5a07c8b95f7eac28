"""Opening a store, and its backups. This is the one place that names a back end."""

from pathlib import Path

from memtether.store.database import Database
from memtether.store.sqlite.database import SqliteDatabase
from memtether.store.sqlite.migrate import BACKUPS
from memtether.store.sqlite.own_backups import clean_own_backup, own_backups
from memtether.store.sqlite.restoring import restore_backup

__all__ = ["backups_folder", "clean_own_backup", "open_database", "own_backups", "own_files", "restore_backup"]


def open_database(path: Path, busy_timeout: float) -> Database:
    return SqliteDatabase(path, busy_timeout)


def own_files(database: Database) -> list[Path]:
    return [Path(f"{database.path.resolve()}{suffix}") for suffix in ("", "-wal", "-shm")]


def backups_folder(database: Database) -> Path:
    return database.path.parent / BACKUPS
