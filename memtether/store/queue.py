"""The durable queue of the messages that capture has yet to judge."""

from collections.abc import Sequence
from typing import NamedTuple

from memtether.store.records import QueueRecord
from memtether.store.sql import EACH, Connection, add, as_list, column, records


class Backlog(NamedTuple):
    size: int
    oldest: int | None
    error: str | None


def enqueue(db: Connection, entry: QueueRecord) -> None:
    add(db, "capture_queue", entry)


def waiting(db: Connection, limit: int, *, with_model: bool) -> list[QueueRecord]:
    """The queue's head: what has not failed, and live messages before imported ones."""
    statement = "SELECT * FROM capture_queue WHERE awaits_model <= ? ORDER BY attempts, live DESC, message LIMIT ?"
    return records(db, QueueRecord, statement, with_model, limit)


def waiting_live(
    db: Connection, namespaces: Sequence[str], limit: int, *, with_model: bool = True
) -> list[QueueRecord]:
    """The live messages in the queue whose memories could land in these namespaces."""
    statement = f"""SELECT q.* FROM capture_queue q CROSS JOIN messages m ON m.id = q.message
        WHERE live AND (namespace IN {EACH} OR personal_namespace IN {EACH}) AND awaits_model <= ?
        ORDER BY attempts, message LIMIT ?"""
    return records(db, QueueRecord, statement, as_list(namespaces), as_list(namespaces), with_model, limit)


def awaiting_model(db: Connection, limit: int) -> list[QueueRecord]:
    return records(
        db, QueueRecord, "SELECT * FROM capture_queue WHERE awaits_model ORDER BY attempts, message LIMIT ?", limit
    )


def lease(db: Connection, ids: Sequence[int], now: int, until: int) -> list[int]:
    """Claim those of these messages that no other worker holds."""
    statement = f"""UPDATE capture_queue SET leased_until = ?
        WHERE message IN {EACH} AND leased_until NOT BETWEEN ? AND ? RETURNING message"""
    return column(db, statement, until, as_list(ids), now + 1, until)


def unlease(db: Connection, ids: Sequence[int]) -> None:
    db.execute(f"UPDATE capture_queue SET leased_until = 0 WHERE message IN {EACH}", (as_list(ids),))


def entries(db: Connection, ids: Sequence[int]) -> list[QueueRecord]:
    """Those of these messages that are still queued, in the order they were said."""
    statement = (
        f"SELECT q.* FROM capture_queue q JOIN messages ON id = message WHERE message IN {EACH} ORDER BY time, id"
    )
    return records(db, QueueRecord, statement, as_list(ids))


def dequeue(db: Connection, ids: Sequence[int]) -> None:
    db.execute(f"DELETE FROM capture_queue WHERE message IN {EACH}", (as_list(ids),))


def await_model(db: Connection, ids: Sequence[int]) -> None:
    """Keep messages that were judged on their wording alone, to be judged again once there is a model."""
    statement = f"""UPDATE capture_queue SET awaits_model = TRUE, leased_until = 0, attempts = 0, error = NULL
        WHERE message IN {EACH}"""
    db.execute(statement, (as_list(ids),))


def release(db: Connection, ids: Sequence[int], error: str, retry_at: int) -> None:
    statement = f"UPDATE capture_queue SET leased_until = ?, attempts = attempts + 1, error = ? WHERE message IN {EACH}"
    db.execute(statement, (retry_at, error, as_list(ids)))


def backlog(db: Connection) -> Backlog:
    statement = """SELECT count(*) AS size, min(queued_at) AS oldest, max(error) AS error
        FROM capture_queue WHERE NOT awaits_model"""
    return records(db, Backlog, statement)[0]


def left_by_import(db: Connection, import_id: str, limit: int) -> list[int]:
    statement = """SELECT message FROM capture_queue CROSS JOIN messages ON id = message
        WHERE import_id = ? AND NOT awaits_model ORDER BY message LIMIT ?"""
    return column(db, statement, import_id, limit)
