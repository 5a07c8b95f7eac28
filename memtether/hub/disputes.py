"""Opening, closing and reopening a conflict between two memories."""

import json
from typing import Any

from memtether.conflicts import Verdict
from memtether.store import Connection, Row, conflicts, memories, sql, timeline, versions
from memtether.store.versions import Writer

Snapshot = dict[str, dict[str, Any]]  # by memory id


def queue(writer: Writer, old: Row, new: Row, verdict: Verdict) -> str:
    """Leave a pair for a person to decide, and return the conflict's id."""
    id = sql.new_id()
    pair = {"namespace": new["namespace"], "old": old["id"], "new": new["id"]}
    entry = {"id": id, "score": verdict.replaces, "reason": verdict.reason, "created_at": writer.now}
    sql.insert(writer.db, "conflicts", entry | pair)
    return id


def takeover(old: Row, new: Row) -> int:
    """When the newer takes over: at its start or, if it was known first and spans the older, when it was last said."""
    spans = new["key"] < old["key"] and new["valid_from"] <= old["valid_from"]
    return int(new["stated_at" if spans else "valid_from"])


def snapshot(writer: Writer, *rows: Row) -> Snapshot:
    """What undoing a resolution needs to know of the memories that it is about to change."""
    return {
        row["id"]: {
            "versions": list(versions.believed(writer.db, row["id"])),
            "status": row["status"],
            "superseded_by": row["superseded_by"],
        }
        for row in rows
    }


def end(writer: Writer, loser: Row, winner: Row, at: int) -> None:
    segments = timeline.ended(versions.timeline_of(writer.db, loser["id"]), at)
    # A change announced for later leaves the loser in force until then.
    status = "superseded" if at <= writer.now or not segments else loser["status"]
    writer.revise(loser, segments, "superseded", status=status, superseded_by=winner["id"])


def close_conflict(writer: Writer, id: str, resolution: str, by: str, before: Snapshot) -> None:
    """Record a resolution, and drop the other conflicts of a memory that it ended."""
    db = writer.db
    sql.update(db, "conflicts", id, {"resolution": resolution, "resolved_by": by, "resolved_at": writer.now})
    for memory, state in before.items():
        state |= {"after": list(versions.believed(db, memory)), "moot": []}
        if memories.require(db, memory)["status"] != "active":
            state["moot"] = [dict(conflict) for conflict in conflicts.pending_on(db, memory)]
            conflicts.drop_pending_on(db, memory)
    sql.update(db, "conflicts", id, {"undo": sql.as_json(before)})


def supersede(writer: Writer, old: Row, new: Row, verdict: Verdict) -> None:
    """Replace a memory unasked, and keep that on record as a conflict that can be undone."""
    conflict, before = queue(writer, old, new, verdict), snapshot(writer, old)
    end(writer, old, new, takeover(old, new))
    close_conflict(writer, conflict, "keep_new", "auto", before)


def can_reopen(db: Connection, conflict: Row) -> bool:
    """Whether the memories that a resolution changed still say what it left them saying."""
    return all(
        versions.timeline_of(db, id) == versions.timeline_from(db, state["after"])
        for id, state in json.loads(conflict["undo"]).items()
    )


def reopen(writer: Writer, conflict: Row) -> None:
    """Put back what a resolution changed."""
    db = writer.db
    for id, before in json.loads(conflict["undo"]).items():
        state = {name: before[name] for name in ("status", "superseded_by")}
        segments = versions.timeline_from(db, before["versions"])
        row = writer.revise(memories.require(db, id), segments, "restored", renewed_at=writer.now, **state)
        if row["status"] != "active":
            conflicts.drop_pending_on(db, id)
    sql.update(db, "conflicts", conflict["id"], dict.fromkeys(("resolution", "resolved_by", "resolved_at", "undo")))


def requeue(db: Connection, reopened: Row) -> None:
    """Leave pending those of a reopened conflict, and of the ones that it had made moot, that still need deciding."""
    if not _is_open(db, reopened):
        conflicts.drop(db, reopened["id"])
    for before in json.loads(reopened["undo"]).values():
        for moot in before["moot"]:
            if _is_open(db, moot) and not conflicts.get(db, moot["id"]):
                sql.insert(db, "conflicts", moot)


def _is_open(db: Connection, conflict: Row | dict[str, Any]) -> bool:
    """Whether there is anything to decide, which takes two active memories in one namespace."""
    sides = [memories.get(db, conflict[side]) for side in ("old", "new")]
    return all(row and (row["status"], row["namespace"]) == ("active", conflict["namespace"]) for row in sides)


def bring_back_replaced(writer: Writer, leaving: set[str]) -> None:
    """Restore what these memories replaced, unless a memory that stays has replaced them in turn."""
    db = writer.db
    for id in leaving:
        successor, passed = id, set()
        while successor in leaving and successor not in passed:
            passed.add(successor)
            successor = memories.require(db, successor)["superseded_by"]
        if successor is None:
            for conflict in conflicts.won_by(db, id):
                if conflict["old"] not in leaving and can_reopen(db, conflict):
                    reopen(writer, conflict)
                    requeue(db, conflict)
