"""What a new conversation in a project is told of it, whatever it asks."""

from dataclasses import replace

from memtether.namespaces import is_project
from memtether.store import Connection, memories
from memtether.store.records import MemoryRecord
from memtether.store.scope import Scope

SURE = 0.9  # what is asked for or approved has a confidence of 1

_TYPES = ("decision", "constraint", "fact", "preference")  # progress goes stale, and the last episode tells of it
_READ_AS_RULES = ("constraint", "preference")  # so another person's are given only when they are relevant
_MOST = 40  # more than the default budget holds
_LEAST_Q = 0.4  # three bad ratings take a memory below this


def briefing(db: Connection, scope: Scope, now: int) -> list[MemoryRecord]:
    """The latest first. Capture can be wrong, so being active is not enough to be told unasked."""
    projects = tuple(name for name in scope.namespaces if is_project(name) and name not in scope.named)
    rows = [
        row
        for name in projects
        for type in _TYPES
        for row in memories.well_founded(db, replace(scope, namespaces=(name,)), now, type, SURE, _LEAST_Q, _MOST)
        if type not in _READ_AS_RULES or scope.reader is None or row.owner == scope.reader.owner
    ]
    return sorted(rows, key=lambda row: (row.stated_at, row.key), reverse=True)[:_MOST]
