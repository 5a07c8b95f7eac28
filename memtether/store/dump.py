"""The database as JSON Lines: a header, a line for each row, and a count that shows nothing is missing."""

from collections.abc import Iterable, Iterator, Sized
from typing import Any

from memtether.errors import InvalidInput
from memtether.store.connection import Connection, Tables
from memtether.store.sql import as_json, scalar

FORMAT = 1

# Indexes are rebuilt by triggers. Tokens, who may read what, and projected paths belong to one machine.
_LEFT_OUT = ("tokens", "people", "project_members", "projections", "unindexed", "changes")
_BY_ARRIVAL = ("conflicts", "imports", "recall_log")
_PORTABLE_META = "name IN ('salt', 'recorded_at', 'masking')"

_OWN = "namespace = ?1"
_OWN_MEMORY = f"memory IN (SELECT id FROM memories WHERE {_OWN})"
_OWN_MESSAGE = f"message IN (SELECT id FROM messages WHERE {_OWN})"
_OWN_EPISODES = f"(SELECT id FROM episodes WHERE {_OWN})"
# One namespace's share of each table. Recalls and turns are not here, because their blocks mix namespaces.
_SHARES = {
    "tombstones": "TRUE",
    **dict.fromkeys(("memories", "messages", "forgotten_messages", "conflicts", "imports", "conflict_log"), _OWN),
    **dict.fromkeys(("memory_versions", "q_log", "edit_log"), _OWN_MEMORY),
    **dict.fromkeys(("capture_queue", "capture_labels", "capture_log"), _OWN_MESSAGE),
    **dict.fromkeys(("episodes", "episode_texts"), f"id IN {_OWN_EPISODES}"),
    **dict.fromkeys(("episode_messages", "replies"), f"episode IN {_OWN_EPISODES}"),
    "memory_sources": f"{_OWN_MEMORY} AND {_OWN_MESSAGE}",
    **dict.fromkeys(("projects", "project_marks"), _OWN),
    "adopted_rules": _OWN_MEMORY,
    "seen": f"import_id IN (SELECT id FROM imports WHERE {_OWN})",
}
_VALUE_TYPES: dict[str, tuple[type, ...]] = {"INTEGER": (int,), "BOOLEAN": (int,), "REAL": (int, float), "TEXT": (str,)}


def _portable(value: object) -> object:
    """A value as SQLite holds it."""
    return int(value) if isinstance(value, bool) else value


def in_order(table: str, columns: Sized) -> str:
    """The order of a table's rows: as they arrived where that is kept, else by the key that its columns begin with."""
    return "ORDER BY " + ("rowid" if table in _BY_ARRIVAL else ", ".join("123"[: len(columns)]))


def _tables(db: Connection) -> Tables:
    tables = db.tables().items()
    return {table: columns for table, columns in tables if table not in _LEFT_OUT and not table.endswith("_vectors")}


def _share(table: str, namespace: str | None = None) -> str:
    """The condition on a table's dumped rows."""
    if table == "meta":
        return _PORTABLE_META
    return "TRUE" if namespace is None else _SHARES.get(table, "FALSE")


def dump_lines(db: Connection, namespace: str | None = None) -> Iterator[str]:
    """The dump of everything, or of one namespace."""
    tables = _tables(db)
    last_ids = {table: last for table, last in db.last_ids().items() if table in tables}
    yield as_json({"memtether_export": FORMAT, "schema": db.format(), "last_ids": last_ids})
    count = 0
    for table in tables:
        share = _share(table, namespace)
        statement = f"SELECT {', '.join(tables[table])} FROM {table} WHERE {share} {in_order(table, tables[table])}"
        for row in db.stream(statement, [namespace] * ("?1" in share)):
            count += 1
            yield as_json({"table": table, "row": dict(zip(tables[table], map(_portable, row), strict=True))})
    yield as_json({"rows": count})


def count_memories(db: Connection, namespace: str | None) -> int:
    return int(scalar(db, "SELECT count(*) FROM memories WHERE namespace = coalesce(?, namespace)", namespace))


def is_empty(db: Connection) -> bool:
    tables = ("memories", "messages", "forgotten_messages", "episodes", "tombstones")
    return not any(scalar(db, f"SELECT 1 FROM {table} LIMIT 1") for table in tables)


def load_dump(db: Connection, records: Iterable[tuple[str, dict[str, Any]]]) -> dict[str, int]:
    """Fill an empty store from a dump's lines, each with its place, and count the rows of each table.

    It raises InvalidInput at any fault, so that the caller's transaction keeps all of the dump or none.
    """
    tables, remaining = _tables(db), iter(records)
    header = next(remaining, ("", {}))[1]
    _check_header(db, header)
    for table in tables:  # a home without memories may still have logs, and has a salt of its own
        db.execute(f'DELETE FROM "{table}" WHERE {_share(table)}')
    counts = dict.fromkeys(tables, 0)
    for place, line in remaining:
        if "rows" in line:
            if line["rows"] != sum(counts.values()) or next(remaining, None):
                raise InvalidInput(f"{place}: lines were added to the backup or removed from it.")
            break
        try:
            counts[_add_row(db, tables, line)] += 1
        except ValueError as error:
            raise InvalidInput(f"{place}: {error}.") from None
    else:
        raise InvalidInput("it is cut off before its last line.")
    if not scalar(db, "SELECT 1 FROM meta WHERE name = 'salt'"):
        raise InvalidInput("its salt is missing.")
    db.keep_ids_unused({table: header["last_ids"][table] for table in tables.keys() & header["last_ids"].keys()})
    return counts


def _check_header(db: Connection, header: dict[str, Any]) -> None:
    version, schema, last_ids = header.get("memtether_export"), header.get("schema"), header.get("last_ids")
    if isinstance(version, int) and version > FORMAT:
        raise InvalidInput("it is from a newer MemTether, so this one needs upgrading.")
    counters = [version, schema, *last_ids.values()] if isinstance(last_ids, dict) else [None]
    if not all(isinstance(number, int) and 0 <= number < 2**62 for number in counters):
        raise InvalidInput("its first line is not a backup's header.")
    if header["schema"] > db.format():
        raise InvalidInput("it is from a newer MemTether, so this one needs upgrading.")


def _add_row(db: Connection, tables: Tables, line: dict[str, Any]) -> str:
    table, row = line.get("table"), line.get("row")
    if not isinstance(table, str) or not isinstance(row, dict) or not row:
        raise ValueError("the line is damaged or cut off")
    if table not in tables:
        raise ValueError(f"a backup has no table {table[:60]!r}")
    for name, value in row.items():
        if name not in tables[table]:
            raise ValueError(f"{table} has no column {name[:60]!r}")
        if value is not None and not isinstance(value, _VALUE_TYPES[tables[table][name]]):
            raise ValueError(f"{table}.{name} must be {tables[table][name]}")
    db.load(table, list(row), [list(row.values())])
    return table
