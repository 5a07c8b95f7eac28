"""Writing the recall log."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from memtether.clock import DAY
from memtether.store.sql import EACH, Connection, as_list, insert, scalar


class Given(NamedTuple):
    """A memory or a message that a recall gave, in the masked words that it had then."""

    id: str | int
    score: float
    content: str


def add(db: Connection, entry: Mapping[str, object], hits: Sequence[Given], messages: Sequence[Given]) -> None:
    """Log a recall with the memories and messages that it gave, unless one of them has been erased in the meantime."""
    # Counted on the memory too, since the log is pruned and erased from.
    db.execute(f"UPDATE memories SET uses = uses + 1 WHERE id IN {EACH}", (as_list(each.id for each in hits),))
    if not (_exist(db, "memories", hits) and _exist(db, "messages", messages)):
        return
    insert(db, "recall_log", entry)
    for table, given in (("recall_hits", hits), ("recall_messages", messages)):
        ranked = [(entry["id"], each.id, rank, each.score, each.content) for rank, each in enumerate(given, 1)]
        db.executemany(f"INSERT INTO {table} VALUES (?, ?, ?, ?, ?)", ranked)


def _exist(db: Connection, table: str, given: Sequence[Given]) -> bool:
    found: int = scalar(db, f"SELECT count(*) FROM {table} WHERE id IN {EACH}", as_list(each.id for each in given))
    return found == len(given)


def renew(db: Connection, ids: Sequence[str], now: int) -> None:
    """Restart these memories' TTL. Once an hour is often enough."""
    if ids:
        statement = f"UPDATE memories SET renewed_at = ? WHERE id IN {EACH} AND renewed_at < ?"
        db.execute(statement, (now, as_list(ids), now - DAY // 24))
