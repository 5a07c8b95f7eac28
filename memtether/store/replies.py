"""What assistants have said, kept as evidence."""

from collections.abc import Iterable

from memtether.store.records import ReplyRecord
from memtether.store.sql import EACH, Connection, add, as_list, column, record, records, update


def insert(db: Connection, reply: ReplyRecord) -> int:
    return add(db, "replies", reply)


def reword(db: Connection, id: int, text: str, with_code: str | None = None) -> None:
    update(db, "replies", id, {"text": text, "with_code": with_code})


def before(db: Connection, message: int) -> ReplyRecord | None:
    """The reply that a message answers, if it was kept."""
    statement = "SELECT r.* FROM episode_messages m JOIN replies r ON r.id = m.reply WHERE m.message = ?"
    return record(db, ReplyRecord, statement, message)


def answers_to(db: Connection, ids: Iterable[int]) -> list[int]:
    statement = f"""SELECT m.message FROM replies r JOIN episode_messages m ON m.episode = r.episode AND m.reply = r.id
        WHERE r.id IN {EACH}"""
    return column(db, statement, as_list(ids))


def by_ids(db: Connection, ids: Iterable[int]) -> list[ReplyRecord]:
    return records(db, ReplyRecord, f"SELECT * FROM replies WHERE id IN {EACH}", as_list(ids))


def following(db: Connection, messages: Iterable[int]) -> list[ReplyRecord]:
    return records(db, ReplyRecord, f"SELECT * FROM replies WHERE message IN {EACH} ORDER BY id", as_list(messages))


def in_episode(db: Connection, episode: int) -> list[ReplyRecord]:
    return records(db, ReplyRecord, "SELECT * FROM replies WHERE episode = ? ORDER BY id", episode)


def identities(db: Connection) -> list[tuple[int, int]]:
    """Each reply's id with its time, since an id can be given again after a restore."""
    return [(id, created_at) for id, created_at in db.execute("SELECT id, created_at FROM replies")]


def delete(db: Connection, ids: Iterable[int]) -> None:
    db.execute(f"DELETE FROM replies WHERE id IN {EACH}", (as_list(ids),))


def drop_code_answered_by(db: Connection, messages: Iterable[int]) -> int:
    statement = f"""UPDATE replies SET with_code = NULL
        WHERE with_code IS NOT NULL AND id IN (SELECT reply FROM episode_messages WHERE message IN {EACH})"""
    return db.execute(statement, (as_list(messages),)).rowcount


def drop_code(db: Connection, cutoff: int) -> None:
    db.execute("UPDATE replies SET with_code = NULL WHERE with_code IS NOT NULL AND created_at <= ?", (cutoff,))


def expire(db: Connection, cutoff: int) -> None:
    db.execute("DELETE FROM replies WHERE created_at <= ?", (cutoff,))
