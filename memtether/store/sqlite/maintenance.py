"""Looking after the file: copying it, checking it, and clearing deleted text out of it."""

from pathlib import Path

from memtether.store import meta
from memtether.store.documents import CORPORA
from memtether.store.sql import Connection, column, scalar
from memtether.store.sqlite import migrate
from memtether.store.sqlite.database import Database, explained

_WAL_PATIENCE = 2  # seconds


def own_files(database: Database) -> list[Path]:
    return [Path(f"{database.path.resolve()}{suffix}") for suffix in ("", "-wal", "-shm")]


def backups_folder(database: Database) -> Path:
    return database.path.parent / migrate.BACKUPS


def back_up(database: Database, target: Path) -> None:
    with database.connection() as db, explained(target):
        migrate.copy_to(db, target)


def size(db: Connection) -> tuple[int, int]:
    """The bytes of the file, and how many of them are free."""
    page = scalar(db, "PRAGMA page_size")
    return page * scalar(db, "PRAGMA page_count"), page * scalar(db, "PRAGMA freelist_count")


def scrub(database: Database, now: int, patience: float | None = None) -> bool:
    """Clear deleted text out of the files. False means that an open reader keeps it in the WAL for now."""
    with database.write(patience=patience) as db:
        optimise_keywords(db)
        marks = {name: meta.get(db, name) for name in ("unscrubbed", "dropped")}
    with database.connection() as db:
        # `secure_delete` is not enough: a page that was once rebalanced can keep a stale copy of a row.
        vacuum(db)
        with database.waiting(db, _WAL_PATIENCE):
            if scalar(db, "PRAGMA wal_checkpoint(TRUNCATE)"):
                return False
    with database.write() as db:
        meta.put(db, "scrubbed_at", now)
        for name, mark in marks.items():
            if meta.get(db, name) == mark:  # else more was deleted in between
                meta.put(db, name, None)
    return True


def optimise_keywords(db: Connection) -> None:
    """Merge the keyword indexes. Until then they keep deleted words."""
    for corpus in CORPORA:
        db.execute(f"INSERT INTO {corpus}_fts ({corpus}_fts) VALUES ('optimize')")


def vacuum(db: Connection) -> None:
    db.execute("VACUUM")


def faults(db: Connection) -> list[str]:
    """What is wrong with the file or with its indexes. Needs a write transaction."""
    found = [line for line in column(db, "PRAGMA integrity_check(5)") if line != "ok"]
    db.execute("INSERT INTO memories_fts (memories_fts) VALUES ('integrity-check')")
    db.execute("INSERT INTO messages_fts (messages_fts, rank) VALUES ('integrity-check', 1)")
    documents = """SELECT key, coalesce(search_text, content) FROM memories
        UNION ALL SELECT -key, search_text FROM memory_versions WHERE search_text IS NOT NULL"""
    indexed = "SELECT rowid, text FROM memories_fts"
    for first, second in ((documents, indexed), (indexed, documents)):
        if count := scalar(db, f"SELECT count(*) FROM (SELECT * FROM ({first}) EXCEPT SELECT * FROM ({second}))"):
            found.append(f"The keyword index and the memories disagree in {count} rows.")
    return found
