"""What a new conversation in a project is told of it, whatever it asks."""

from dataclasses import replace

from memtether.home.projects import PROJECT_PREFIX
from memtether.store import Connection, memories
from memtether.store.records import MemoryRecord
from memtether.store.scope import Scope

SURE = 0.9  # what is asked for or approved has a confidence of 1

_TYPES = ("decision", "constraint", "fact", "preference")  # progress goes stale, and the last episode tells of it
_MOST = 40  # more than the default budget holds
_LEAST_Q = 0.4  # three bad ratings take a memory below this


def briefing(db: Connection, scope: Scope, now: int) -> list[MemoryRecord]:
    """The latest first. Capture can be wrong, so being active is not enough to be told unasked."""
    projects = tuple(name for name in scope.namespaces if name.startswith(PROJECT_PREFIX))
    rows = [
        row
        for name in projects
        for type in _TYPES
        for row in memories.well_founded(db, replace(scope, namespaces=(name,)), now, type, SURE, _LEAST_Q, _MOST)
    ]
    return sorted(rows, key=lambda row: (row.stated_at, row.key), reverse=True)[:_MOST]
