"""Teammates, the projects that are shared with them, and the rules that each person has taken from another."""

from collections.abc import Iterable

from memtether.store.records import Activity, MemberRecord, MemoryRecord, PersonRecord
from memtether.store.sql import EACH, Connection, add, as_list, column, record, records, rows


def every(db: Connection) -> list[PersonRecord]:
    return records(db, PersonRecord, "SELECT * FROM people ORDER BY added_at, name")


def get(db: Connection, name: str) -> PersonRecord | None:
    return record(db, PersonRecord, "SELECT * FROM people WHERE name = ?", name)


def save(db: Connection, person: PersonRecord) -> None:
    db.execute("DELETE FROM people WHERE name = ?", (person.name,))
    add(db, "people", person)


def members(db: Connection) -> list[MemberRecord]:
    return records(db, MemberRecord, "SELECT * FROM project_members ORDER BY person, namespace")


def projects_of(db: Connection, person: str) -> list[str]:
    return column(db, "SELECT namespace FROM project_members WHERE person = ? ORDER BY namespace", person)


def share(db: Connection, person: str, namespace: str) -> None:
    db.execute("INSERT INTO project_members VALUES (?, ?) ON CONFLICT DO NOTHING", (person, namespace))


def unshare(db: Connection, person: str, namespaces: Iterable[str]) -> None:
    db.execute(f"DELETE FROM project_members WHERE person = ? AND namespace IN {EACH}", (person, as_list(namespaces)))


def activity(db: Connection) -> dict[str, Activity]:
    """By teammate, of the memories that they have shared."""
    statement = """SELECT owner AS name, count(*) AS memories, max(stated_at) AS stated_at FROM memories
        WHERE owner IS NOT NULL AND status = 'active' AND NOT personal GROUP BY owner"""
    return {row.name: row for row in records(db, Activity, statement)}


def move_own_rows(db: Connection, person: str, source: str, target: str) -> int:
    """Move what a person wrote in a namespace, and return how many rows that was."""
    theirs = "SELECT id FROM memories WHERE namespace = ? AND owner = ?"
    across = f"namespace = ? AND (old IN ({theirs})) != (new IN ({theirs}))"
    db.execute(f"DELETE FROM conflicts WHERE {across}", (source, source, person, source, person))
    db.execute(f"UPDATE conflicts SET namespace = ? WHERE old IN ({theirs})", (target, source, person))
    queued = "personal_namespace = ? AND message IN (SELECT id FROM messages WHERE owner = ?)"
    db.execute(f"UPDATE capture_queue SET personal_namespace = ? WHERE {queued}", (target, source, person))
    move = "UPDATE {0} SET namespace = ? WHERE namespace = ? AND owner = ?"
    tables = ("memories", "messages", "forgotten_messages", "episodes", "recall_log")
    return sum(db.execute(move.format(table), (target, source, person)).rowcount for table in tables)


def adopted(db: Connection, person: str | None) -> set[tuple[str, int]]:
    """Each with the version that was adopted. Once its author rewords it, it is nobody else's rule."""
    found = rows(db, "SELECT memory, version FROM adopted_rules WHERE person = ?", person or "")
    return {(memory, version) for memory, version in found}


def set_adopted(db: Connection, person: str | None, row: MemoryRecord, *, adopted: bool) -> None:
    db.execute("DELETE FROM adopted_rules WHERE person = ? AND memory = ?", (person or "", row.id))
    if adopted:
        db.execute("INSERT INTO adopted_rules VALUES (?, ?, ?)", (person or "", row.id, row.version))
