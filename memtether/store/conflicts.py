"""The queue of conflicts, pending and resolved."""

from collections.abc import Sequence

from memtether.models import Resolution
from memtether.store.records import (
    ConflictRecord,
)
from memtether.store.sql import (
    EACH,
    Connection,
    add,
    as_list,
    record,
    records,
    update,
)


def get(db: Connection, id: str) -> ConflictRecord | None:
    return record(db, ConflictRecord, "SELECT * FROM conflicts WHERE id = ?", id)


def insert(db: Connection, conflict: ConflictRecord) -> None:
    add(db, "conflicts", conflict)


def decide(db: Connection, id: str, resolution: Resolution, by: str, at: int, *, by_model: bool) -> None:
    update(db, "conflicts", id, {"resolution": resolution, "resolved_by": by, "resolved_at": at, "by_model": by_model})


def undecide(db: Connection, id: str) -> None:
    cleared = dict.fromkeys(("resolution", "resolved_by", "resolved_at", "undo"))
    update(db, "conflicts", id, cleared | {"by_model": False})


def save_undo(db: Connection, id: str, undo: str) -> None:
    update(db, "conflicts", id, {"undo": undo})


def note_asked(db: Connection, id: str, at: int) -> None:
    update(db, "conflicts", id, {"asked_at": at})


def set_retire_at(db: Connection, id: str, at: int) -> None:
    update(db, "conflicts", id, {"retire_at": at})


def listed(db: Connection, namespaces: Sequence[str], *, pending: bool) -> list[ConflictRecord]:
    state = "resolution IS NOT NULL ORDER BY resolved_at DESC, rowid DESC"
    if pending:
        state = "resolution IS NULL ORDER BY created_at, rowid"
    return records(
        db, ConflictRecord, f"SELECT * FROM conflicts WHERE namespace IN {EACH} AND {state}", as_list(namespaces)
    )


def pending_on(db: Connection, memory: str) -> list[ConflictRecord]:
    statement = "SELECT * FROM conflicts WHERE (old = ?1 OR new = ?1) AND resolution IS NULL ORDER BY created_at, rowid"
    return records(db, ConflictRecord, statement, memory)


def pending_between(db: Connection, one_side: str, other_side: str) -> ConflictRecord | None:
    pair = "(old = ?1 AND new = ?2 OR old = ?2 AND new = ?1)"
    return record(
        db, ConflictRecord, f"SELECT * FROM conflicts WHERE {pair} AND resolution IS NULL", one_side, other_side
    )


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


def won_by(db: Connection, memory: str) -> list[ConflictRecord]:
    return records(db, ConflictRecord, "SELECT * FROM conflicts WHERE new = ? AND resolution = 'keep_new'", memory)
