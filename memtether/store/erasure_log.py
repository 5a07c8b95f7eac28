"""The record of each erase, in a file beside the database so that it outlives a restore and a damaged file.

It holds ids and salted digests, and no text. A database notes the last entry that it has carried out, so any copy of
it can tell which it has missed.
"""

import json
import logging
import os
from pathlib import Path
from typing import NamedTuple

from memtether.store import meta, sql
from memtether.store.files import explained
from memtether.store.sql import Connection

log = logging.getLogger(__name__)

_CARRIED_OUT = "last_erasure"


class LoggedErasure(NamedTuple):
    id: str
    memories: list[str]
    marks: list[str]  # digests of messages' identities, and of whole conversations and namespaces
    tombstones: list[str]


def path_of(database: Path) -> Path:
    return database.with_name(f"{database.stem}-erased.jsonl")


def append(database: Path, entry: LoggedErasure) -> None:
    path = path_of(database)
    with explained(path):
        path.touch(0o600)
        with path.open("a", encoding="utf-8") as file:
            file.write(f"\n{sql.as_json(entry._asdict())}")  # the break comes first, to end a line that was cut off
            file.flush()
            os.fsync(file.fileno())


def read(database: Path) -> list[LoggedErasure]:
    path, entries = path_of(database), []
    with explained(path):
        lines = path.read_text(encoding="utf-8", errors="replace").split() if path.exists() else []
    for line in lines:
        try:
            entries.append(LoggedErasure(**json.loads(line)))
        except (ValueError, TypeError):
            log.warning("%s has a line that was cut off, by an erase that did not finish. It is passed over.", path)
    return entries


def missed_by(db: Connection, entries: list[LoggedErasure]) -> list[LoggedErasure]:
    ids, last = [entry.id for entry in entries], meta.get(db, _CARRIED_OUT)
    return entries[ids.index(last) + 1 :] if last in ids else entries


def note_carried_out(db: Connection, entry: LoggedErasure) -> None:
    meta.put(db, _CARRIED_OUT, entry.id)
