"""Messages, and the durable queue of those that capture has yet to judge."""

from collections.abc import Iterable, Sequence

from memtether.store.scope import Scope
from memtether.store.sql import EACH, Connection, Row, as_list, column, one, rows

_TYPED_AGAIN_CHARS = 200


def first_sight(db: Connection, digest: str, import_id: str | None = None) -> bool:
    """Record an identity, and say whether it is new."""
    return bool(db.execute("INSERT OR IGNORE INTO seen VALUES (?, ?)", (digest, import_id)).rowcount)


def is_seen(db: Connection, digest: str) -> bool:
    return one(db, "SELECT 1 FROM seen WHERE digest = ?", digest) is not None


def by_ids(db: Connection, ids: Iterable[int]) -> dict[int, Row]:
    return {row["id"]: row for row in rows(db, f"SELECT * FROM messages WHERE id IN {EACH}", as_list(ids))}


def sources_of(db: Connection, memory: str) -> list[Row]:
    statement = "SELECT m.* FROM memory_sources JOIN messages m ON m.id = message WHERE memory = ? ORDER BY time, id"
    return rows(db, statement, memory)


def link(db: Connection, memory: str, message: int) -> None:
    db.execute("INSERT OR IGNORE INTO memory_sources VALUES (?, ?)", (memory, message))


def is_resent(db: Connection, message: int, memory: str) -> bool:
    """Whether a long message is word for word one that stated a memory before: a saved prompt, and no new evidence."""
    statement = """SELECT 1 FROM messages new, memory_sources JOIN messages old ON old.id = message
        WHERE new.id = ? AND memory = ? AND old.text = new.text AND length(new.text) > ?"""
    return one(db, statement, message, memory, _TYPED_AGAIN_CHARS) is not None


def latest(db: Connection, scope: Scope, limit: int) -> list[Row]:
    where, parameters = scope.where()
    return rows(db, f"SELECT * FROM messages m WHERE {where} ORDER BY time DESC, id DESC LIMIT ?", *parameters, limit)


def last_in(db: Connection, scope: Scope, conversation: str, limit: int) -> list[Row]:
    """A conversation's last messages, latest first."""
    where, parameters = scope.where()
    statement = f"SELECT * FROM messages m WHERE {where} AND conversation = ? ORDER BY id DESC LIMIT ?"
    return rows(db, statement, *parameters, conversation, limit)


def delete(db: Connection, ids: Iterable[int]) -> int:
    return db.execute(f"DELETE FROM messages WHERE id IN {EACH}", (as_list(ids),)).rowcount


def waiting(db: Connection, limit: int, *, with_model: bool) -> list[Row]:
    """The queue's head: what has not failed, and live messages before imported ones."""
    statement = "SELECT * FROM capture_queue WHERE awaits_model <= ? ORDER BY attempts, live DESC, message LIMIT ?"
    return rows(db, statement, with_model, limit)


def waiting_live(db: Connection, namespaces: Sequence[str], limit: int, *, with_model: bool = True) -> list[Row]:
    """The live messages in the queue whose memories could land in these namespaces."""
    statement = f"""SELECT q.* FROM capture_queue q CROSS JOIN messages m ON m.id = q.message
        WHERE live AND (namespace IN {EACH} OR personal_namespace IN {EACH}) AND awaits_model <= ?
        ORDER BY attempts, message LIMIT ?"""
    return rows(db, statement, as_list(namespaces), as_list(namespaces), with_model, limit)


def awaiting_model(db: Connection, limit: int) -> list[Row]:
    return rows(db, "SELECT * FROM capture_queue WHERE awaits_model ORDER BY attempts, message LIMIT ?", limit)


def lease(db: Connection, ids: Sequence[int], now: int, until: int) -> list[int]:
    """Claim those of these messages that no other worker holds."""
    statement = f"""UPDATE capture_queue SET leased_until = ?
        WHERE message IN {EACH} AND leased_until NOT BETWEEN ? AND ? RETURNING message"""
    return column(db, statement, until, as_list(ids), now + 1, until)


def unlease(db: Connection, ids: Sequence[int]) -> None:
    db.execute(f"UPDATE capture_queue SET leased_until = 0 WHERE message IN {EACH}", (as_list(ids),))


def queued(db: Connection, ids: Sequence[int]) -> list[Row]:
    """Those of these messages that are still queued, each joined to its place there, in the order they were said."""
    statement = f"SELECT * FROM capture_queue JOIN messages ON id = message WHERE message IN {EACH} ORDER BY time, id"
    return rows(db, statement, as_list(ids))


def dequeue(db: Connection, ids: Sequence[int]) -> None:
    db.execute(f"DELETE FROM capture_queue WHERE message IN {EACH}", (as_list(ids),))


def await_model(db: Connection, ids: Sequence[int]) -> None:
    """Keep messages that were judged on their wording alone, to be judged again once there is a model."""
    statement = f"""UPDATE capture_queue SET awaits_model = 1, leased_until = 0, attempts = 0, error = NULL
        WHERE message IN {EACH}"""
    db.execute(statement, (as_list(ids),))


def release(db: Connection, ids: Sequence[int], error: str, retry_at: int) -> None:
    statement = f"UPDATE capture_queue SET leased_until = ?, attempts = attempts + 1, error = ? WHERE message IN {EACH}"
    db.execute(statement, (retry_at, error, as_list(ids)))


def backlog(db: Connection) -> Row:
    statement = """SELECT count(*) AS size, min(queued_at) AS oldest, max(error) AS error
        FROM capture_queue WHERE NOT awaits_model"""
    return rows(db, statement)[0]


def queued_by_import(db: Connection, import_id: str, limit: int) -> list[int]:
    statement = """SELECT message FROM capture_queue CROSS JOIN messages ON id = message
        WHERE import_id = ? AND NOT awaits_model LIMIT ?"""
    return column(db, statement, import_id, limit)
