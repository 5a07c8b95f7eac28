"""Clearing deleted text out of a file."""

from memtether.store.connection import Executor
from memtether.store.documents import CORPORA
from memtether.store.sql import scalar


def optimise_keywords(db: Executor) -> None:
    """Merge the keyword indexes. Until then they keep deleted words."""
    for corpus in CORPORA:
        if scalar(db, "SELECT 1 FROM sqlite_master WHERE name = ?", f"{corpus}_fts"):  # an earlier format may lack it
            db.execute(f"INSERT INTO {corpus}_fts ({corpus}_fts) VALUES ('optimize')")


def vacuum(db: Executor) -> None:
    db.execute("VACUUM")
