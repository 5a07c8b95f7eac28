"""Opening, closing and reopening a conflict between two memories."""

import json
from typing import Any

from memtether import reasons
from memtether.conflicts import Verdict
from memtether.engine import timeline
from memtether.engine.ledger import Writer
from memtether.models import Resolution, Status
from memtether.store import Connection, conflicts, memories, versions
from memtether.store.records import (
    ConflictRecord,
    MemoryRecord,
)
from memtether.store.sql import new_id

Snapshot = dict[str, dict[str, Any]]  # by memory id

AUTOMATIC = "auto"
_STATE = ("status", "superseded_by", "by_model")


def queue(writer: Writer, old: MemoryRecord, new: MemoryRecord, verdict: Verdict, *, doubtful: bool = False) -> str:
    """Leave a pair to be decided, and return the conflict's id. One person's word never withholds another's."""
    doubtful = doubtful or old.owner != new.owner
    conflict = ConflictRecord(new_id(), new.namespace, old.id, new.id, verdict.replaces, verdict.reason, writer.now)
    conflicts.insert(writer.db, conflict._replace(doubtful=doubtful))
    return conflict.id


def ask_to_retire(writer: Writer, row: MemoryRecord, at: int) -> None:
    """Leave a model's wish to end the user's memory for them to decide. It holds meanwhile."""
    waiting = conflicts.pending_between(writer.db, row.id, row.id)
    verdict = Verdict(0, 0, reasons.say("model_would_retire"))
    id = waiting.id if waiting else queue(writer, row, row, verdict, doubtful=True)
    conflicts.set_retire_at(writer.db, id, at)


def takeover(old: MemoryRecord, new: MemoryRecord) -> int:
    """When the newer takes over: at its start or, if it was known first and spans the older, when it was last said."""
    spans = new.key < old.key and new.valid_from <= old.valid_from
    return new.stated_at if spans else new.valid_from


def snapshot(writer: Writer, *rows: MemoryRecord) -> Snapshot:
    """What undoing a resolution needs to know of the memories that it is about to change."""
    states = {row.id: {name: getattr(row, name) for name in _STATE} for row in rows}
    return {id: {"versions": list(versions.believed(writer.db, id)), **state} for id, state in states.items()}


def end(writer: Writer, loser: MemoryRecord, winner: MemoryRecord | None, at: int) -> None:
    """End a memory: superseded by the winner, or retired if there is none."""
    segments = timeline.ended(versions.timeline_of(writer.db, loser.id), at)
    ended: Status = "superseded" if winner else "retired"
    # A change announced for later leaves the loser in force until then.
    status = ended if at <= writer.now or not segments else loser.status
    writer.revise(loser, segments, ended, status=status, superseded_by=winner.id if winner else None)


def close_conflict(
    writer: Writer, id: str, resolution: Resolution, by: str, before: Snapshot, *, by_model: bool = False
) -> None:
    """Record a resolution, and drop the other conflicts of a memory that it ended."""
    db = writer.db
    conflicts.decide(db, id, resolution, by, writer.now, by_model=by_model)
    for memory, state in before.items():
        state |= {"after": list(versions.believed(db, memory)), "moot": []}
        if memories.require(db, memory).status != "active":
            state["moot"] = [conflict._asdict() for conflict in conflicts.pending_on(db, memory)]
            conflicts.drop_pending_on(db, memory)
    conflicts.save_undo(db, id, json.dumps(before))


def supersede(writer: Writer, old: MemoryRecord, new: MemoryRecord, verdict: Verdict) -> None:
    """Replace a memory unasked, and keep that on record as a conflict that can be undone."""
    if waiting := conflicts.pending_between(writer.db, old.id, new.id):
        conflicts.drop(writer.db, waiting.id)
    conflict, before = queue(writer, old, new, verdict), snapshot(writer, old)
    end(writer, old, new, takeover(old, new))
    close_conflict(writer, conflict, "keep_new", AUTOMATIC, before)


def successor(db: Connection, id: str | None) -> MemoryRecord | None:
    """The active memory that holds this one's place: itself, or the last in the chain that replaced it."""
    passed = set()
    while id and id not in passed and (row := memories.get(db, id)):
        if row.status != "superseded":
            return row if row.status == "active" else None
        passed.add(id)
        id = row.superseded_by
    return None


def _snapshot_of(conflict: ConflictRecord) -> Snapshot:
    before: Snapshot = json.loads(conflict.undo or "{}")
    return before


def can_reopen(db: Connection, conflict: ConflictRecord) -> bool:
    """Whether the memories that a resolution changed still say what it left them saying."""
    return all(
        versions.timeline_of(db, id) == versions.timeline_from(db, state["after"])
        for id, state in _snapshot_of(conflict).items()
    )


def reopen(writer: Writer, conflict: ConflictRecord) -> None:
    """Put back what a resolution changed."""
    db = writer.db
    for id, before in _snapshot_of(conflict).items():
        state = {name: before[name] for name in _STATE if name in before}
        segments = versions.timeline_from(db, before["versions"])
        row = writer.revise(memories.require(db, id), segments, "restored", renewed_at=writer.now, **state)
        if row.status != "active":
            conflicts.drop_pending_on(db, id)
    conflicts.undecide(db, conflict.id)


def requeue(db: Connection, reopened: ConflictRecord) -> None:
    """Leave pending those of a reopened conflict, and of the ones that it had made moot, that still need deciding."""
    moot = [ConflictRecord(**each) for before in _snapshot_of(reopened).values() for each in before["moot"]]
    again = conflicts.get(db, reopened.id)
    conflicts.drop(db, reopened.id)
    for conflict in [again, *moot] if again else moot:
        sides = _sides_today(db, conflict)
        if sides and not conflicts.get(db, conflict.id) and not conflicts.pending_between(db, *sides):
            conflicts.insert(db, conflict._replace(old=sides[0], new=sides[1]))


def _sides_today(db: Connection, conflict: ConflictRecord) -> tuple[str, str] | None:
    """The two memories to decide between, if any. A side that was replaced since hands its dispute to its successor."""
    old, new = successor(db, conflict.old), successor(db, conflict.new)
    if not (old and new) or not old.namespace == new.namespace == conflict.namespace:
        return None
    if (old.id, new.id) == (conflict.old, conflict.new):
        return old.id, new.id
    if old.id == new.id:
        return None
    old, new = sorted((old, new), key=lambda row: row.stated_at)
    return old.id, new.id


def bring_back_replaced(writer: Writer, leaving: set[str]) -> None:
    """Restore what these memories replaced, unless a memory that stays has replaced them in turn."""
    db = writer.db
    for id in leaving:
        heir: str | None = id
        passed = set()
        while heir and heir in leaving and heir not in passed:
            passed.add(heir)
            heir = memories.require(db, heir).superseded_by
        if heir is None:
            for conflict in conflicts.won_by(db, id):
                if conflict.old not in leaving and can_reopen(db, conflict):
                    reopen(writer, conflict)
                    requeue(db, conflict)
