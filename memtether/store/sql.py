"""Running statements, and turning rows into records. Table and column names come from the code, never from input."""

import functools
import json
import secrets
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar, get_type_hints

from memtether.store.records import Attributes, Names

Connection = sqlite3.Connection
Record = TypeVar("Record", bound=NamedTuple)

EACH = "(SELECT value FROM json_each(?))"  # `IN` a list of any length, passed through `as_list`
_ID_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
_DECODERS: dict[object, Callable[[Any], object]] = {
    bool: bool,
    Names: lambda stored: () if stored == "[]" else tuple(json.loads(stored)),
    Attributes: lambda stored: {} if stored == "{}" else {name: str(each) for name, each in json.loads(stored).items()},
    dict[str, object]: json.loads,
}


def new_id() -> str:
    return "".join(_ID_ALPHABET[byte % 32] for byte in secrets.token_bytes(12))


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def as_list(values: Iterable[object]) -> str:
    return as_json(list(values))


def quoted(phrase: str) -> str:
    """A phrase as FTS5 takes it, whatever characters it holds."""
    return '"' + phrase.replace('"', '""') + '"'


def stream(db: Connection, kind: type[Record], statement: str, *parameters: object) -> Iterator[Record]:
    cursor = db.execute(statement, parameters)
    return map(_builder(kind, tuple(each[0] for each in cursor.description)), cursor)


def records(db: Connection, kind: type[Record], statement: str, *parameters: object) -> list[Record]:
    return list(stream(db, kind, statement, *parameters))


def record(db: Connection, kind: type[Record], statement: str, *parameters: object) -> Record | None:
    return next(iter(records(db, kind, statement, *parameters)), None)


@functools.cache
def _builder(kind: Any, columns: tuple[str, ...]) -> Callable[[Any], Any]:
    """Of two columns of one name the first counts. A record's last fields may be missing, and keep their defaults."""
    fields, hints = [name for name in kind._fields if name in columns], get_type_hints(kind)
    take = itemgetter(*map(columns.index, fields))
    decoders = [(place, _DECODERS[hints[name]]) for place, name in enumerate(fields) if hints[name] in _DECODERS]

    def build(row: Any) -> Any:
        values = list(take(row))
        for place, decode in decoders:
            values[place] = decode(values[place])
        return kind(*values)

    return build


def rows(db: Connection, statement: str, *parameters: object) -> list[Any]:
    return db.execute(statement, parameters).fetchall()


def column(db: Connection, statement: str, *parameters: object) -> list[Any]:
    return [row[0] for row in db.execute(statement, parameters)]


def scalar(db: Connection, statement: str, *parameters: object) -> Any:
    row = db.execute(statement, parameters).fetchone()
    return row and row[0]


def exists(db: Connection, statement: str, *parameters: object) -> bool:
    return db.execute(statement, parameters).fetchone() is not None


def add(db: Connection, table: str, new: NamedTuple, **more: object) -> int:
    """Add a record as a row, and return its rowid. An id of 0 is left for the table to choose."""
    values = {name: value for name, value in new._asdict().items() if (name, value) != ("id", 0)}
    return insert(db, table, values | more)


def insert(db: Connection, table: str, values: Mapping[str, object]) -> int:
    statement = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
    return db.execute(statement, _encoded(values)).lastrowid or 0


def update(db: Connection, table: str, id: object, values: Mapping[str, object]) -> None:
    assignments = ", ".join(f"{name} = ?" for name in values)
    db.execute(f"UPDATE {table} SET {assignments} WHERE id = ?", (*_encoded(values), id))


def _encoded(values: Mapping[str, object]) -> list[object]:
    return [as_json(value) if isinstance(value, tuple | dict) else value for value in values.values()]
