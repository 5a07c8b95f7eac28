"""Changes to one memory that several use cases make."""

from memtether.engine import checks, timeline
from memtether.engine.call import Call
from memtether.engine.digests import Digests
from memtether.engine.ledger import Writer
from memtether.privacy.discretion import off_the_record
from memtether.recall.usage import moved
from memtether.store import conflicts, erasure, logs, versions
from memtether.store.records import MemoryFields, MemoryRecord, RewardRecord


def on_record(call: Call, content: str) -> str:
    content = checks.content(content)
    if call.caller.model and off_the_record(content):
        call.caller.require_user("The user said this off the record, so it is not stored.")
    return content


def unbury(call: Call, writer: Writer, tombstones: list[str]) -> None:
    """Let the user, and never a model, store an erased statement again."""
    if erasure.is_buried(writer.db, tombstones):
        call.caller.require_user("The user erased this statement. Only they can store it again.")
        erasure.unbury(writer.db, tombstones)


def new_wording(call: Call, writer: Writer, digests: Digests, row: MemoryRecord, content: str) -> str:
    """A memory's new content in its stored form, in which the values of its secret attributes stay sealed."""
    admitted = call.masking.stored(on_record(call, content))
    stored = call.masking.guard.protect(admitted, row.attributes)[0]
    unbury(call, writer, digests.tombstones(row.namespace, stored))
    return stored


def reword(writer: Writer, row: MemoryRecord, stored: str, start: int | None) -> MemoryRecord:
    """Change what a memory says: from `start` on, or without it all along."""
    before = writer.last_timeline(row) if start is None else versions.timeline_of(writer.db, row.id)
    segments = timeline.corrected(before, stored, start)
    if segments == before:
        return row
    # It is no longer what was imported, and outlives the undoing of that.
    fields = MemoryFields(renewed_at=writer.now, by_model=writer.by_model, import_id=None)
    fields["stated_at"] = max(row.stated_at, start or row.stated_at)
    if segments[-1].end > writer.now and row.status != "active":
        fields |= MemoryFields(status="active", superseded_by=None)
    return writer.revise(row, segments, "corrected", **fields)


def retire(writer: Writer, row: MemoryRecord, at: int) -> MemoryRecord:
    before = versions.timeline_of(writer.db, row.id)
    segments = timeline.ended(before, at)
    if segments == before:
        return row
    if at > writer.now and segments:
        return writer.revise(row, segments, "retired")
    conflicts.drop_pending_on(writer.db, row.id)
    return writer.revise(row, segments, "retired", status="superseded" if row.status == "superseded" else "retired")


def reward(
    call: Call, writer: Writer, row: MemoryRecord, amount: float, cause: str, recall: str | None = None
) -> MemoryRecord:
    q_value = moved(row.q_value, amount, call.settings.recall.learning_rate)
    logs.append(writer.db, RewardRecord(writer.now, row.id, writer.client, cause, amount, row.q_value, q_value, recall))
    return writer.change(row.id, None, q_value=q_value, renewed_at=writer.now if amount > 0.5 else row.renewed_at)
