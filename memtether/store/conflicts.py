"""The queue of conflicts, pending and resolved."""

from collections.abc import Sequence

from memtether.store.sql import EACH, Connection, Row, as_list, one, rows


def get(db: Connection, id: str) -> Row | None:
    return one(db, "SELECT * FROM conflicts WHERE id = ?", id)


def listed(db: Connection, namespaces: Sequence[str], *, pending: bool) -> list[Row]:
    state = "resolution NOT NULL ORDER BY resolved_at DESC, rowid DESC"
    if pending:
        state = "resolution IS NULL ORDER BY created_at, rowid"
    return rows(db, f"SELECT * FROM conflicts WHERE namespace IN {EACH} AND {state}", as_list(namespaces))


def pending_on(db: Connection, memory: str) -> list[Row]:
    statement = "SELECT * FROM conflicts WHERE (old = ?1 OR new = ?1) AND resolution IS NULL ORDER BY created_at"
    return rows(db, statement, memory)


def pending_between(db: Connection, one_side: str, other_side: str) -> Row | None:
    pair = "(old = ?1 AND new = ?2 OR old = ?2 AND new = ?1)"
    return one(db, f"SELECT * FROM conflicts WHERE {pair} AND resolution IS NULL", one_side, other_side)


def drop_pending_on(db: Connection, memory: str) -> None:
    """A memory that has ended leaves nothing to decide."""
    db.execute("DELETE FROM conflicts WHERE (old = ?1 OR new = ?1) AND resolution IS NULL", (memory,))


def drop_all_on(db: Connection, memory: str) -> None:
    db.execute("DELETE FROM conflicts WHERE old = ?1 OR new = ?1", (memory,))


def drop(db: Connection, id: str) -> None:
    db.execute("DELETE FROM conflicts WHERE id = ?", (id,))


def turn_round(db: Connection, id: str) -> None:
    """Make the older side of a pending conflict its newer one."""
    db.execute("UPDATE conflicts SET old = new, new = old WHERE id = ?", (id,))


def won_by(db: Connection, memory: str) -> list[Row]:
    return rows(db, "SELECT * FROM conflicts WHERE new = ? AND resolution = 'keep_new'", memory)
