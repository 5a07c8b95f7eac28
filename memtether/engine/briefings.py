"""What a new conversation in a project is told of it, whatever it asks."""

from dataclasses import replace

from memtether.namespaces import is_project
from memtether.store import Connection, memories
from memtether.store.records import MemoryRecord
from memtether.store.scope import Scope

SURE = 0.95  # what is asked for or approved has a confidence of 1

_LIKELY, _FEW = 0.75, 10  # in a project with so few, a wrong one is rare and a missing one is felt
_TYPES = ("decision", "constraint", "fact", "preference")  # progress goes stale, and the last episode tells of it
_READ_AS_RULES = ("constraint", "preference")  # so another person's are given only when they are relevant
_MOST = 40  # more than the default budget holds
_LEAST_Q = 0.4  # three bad ratings take a memory below this


def projects_in(scope: Scope) -> tuple[str, ...]:
    return tuple(name for name in scope.namespaces if is_project(name) and name not in scope.named)


def briefing(db: Connection, scope: Scope, now: int) -> list[MemoryRecord]:
    """The latest first. Capture can be wrong, so being active is not enough to be told unasked."""
    likely = _latest(db, scope, now, _LIKELY)
    return likely if len(likely) <= _FEW else _latest(db, scope, now, SURE)


def _latest(db: Connection, scope: Scope, now: int, confidence: float) -> list[MemoryRecord]:
    bars = confidence, _LIKELY
    rows = [
        row
        for name in projects_in(scope)
        for type in _TYPES
        for row in memories.well_founded(db, replace(scope, namespaces=(name,)), now, type, bars, _LEAST_Q, _MOST)
        if type not in _READ_AS_RULES or scope.reader is None or row.owner == scope.reader.owner
    ]
    return sorted(rows, key=lambda row: (row.stated_at, row.key), reverse=True)[:_MOST]
