"""Versions and both clocks. Each change of a memory closes version rows in recorded time, and adds new ones."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Unpack

from memtether.clock import Clock, to_micros
from memtether.engine import timeline
from memtether.engine.caller import HOUSEKEEPER, Caller
from memtether.engine.timeline import Timeline
from memtether.models import UNBELIEVED
from memtether.store import Connection, Database, conflicts, logs, memories, meta, upkeep, versions
from memtether.store.records import EditRecord, MemoryFields, MemoryRecord, Segment

# Set with a new content, or the trigger would take it for an edit from outside and index that content unmasked.
_UNINDEXED = " "


class Ledger:
    """Opens the transactions that write. `on_change` is called after each one that changed memories."""

    def __init__(
        self, database: Database, clock: Clock, index_text: Callable[[str], str], on_change: Callable[[], object]
    ) -> None:
        self.recorded_at = 0
        self.on_change = on_change
        self._database = database
        self._clock = clock
        self._index_text = index_text

    def wall_time(self) -> int:
        return to_micros(self._clock())

    def now(self) -> int:
        """The clock's time, or the last recorded time if the clock has stepped back behind it."""
        return max(self.wall_time(), self.recorded_at)

    @contextlib.contextmanager
    def transaction(self, by: Caller, *, durable: bool = True, patience: float | None = None) -> Iterator["Writer"]:
        with self._database.write(durable=durable, patience=patience) as db:
            now = self.recorded_at = max(self.now(), meta.recorded_at(db))
            meta.put(db, "recorded_at", now)
            yield Writer(db, now, by.name, by.model, self._index_text)

    @contextlib.contextmanager
    def changing(self, by: Caller) -> Iterator["Writer"]:
        """A transaction in which a caller changes memories on purpose."""
        by.require_writer()
        with self.transaction(by) as writer:
            writer.catch_up()  # housekeeping leaves this undone when the lock is busy
            yield writer
        self.on_change()


@dataclass(frozen=True, slots=True)
class Writer:
    """One transaction's changes to memories, stamped with its time and its author."""

    db: Connection
    now: int
    client: str
    by_model: bool
    index_text: Callable[[str], str]

    def get(self, id: str) -> MemoryRecord:
        return memories.require(self.db, id)

    def last_timeline(self, row: MemoryRecord) -> Timeline:
        """A memory that was ended at its very start has no version left, and keeps only that instant."""
        return versions.timeline_of(self.db, row.id) or [_never_held(row)]

    def create(self, segment: Segment, fields: MemoryFields) -> MemoryRecord:
        state = MemoryFields(status="active" if segment.end > self.now else "retired")
        state["due_at"] = timeline.next_change([segment], self.now)
        id = self._add(segment, state | fields)
        versions.add(self.db, id, 1, segment, self.now, None)
        self.log(id, "created")
        return self.get(id)

    def suggest(self, segment: Segment, fields: MemoryFields) -> MemoryRecord:
        """Add a memory that the store does not believe, and that so has no version."""
        id = self._add(segment, fields | MemoryFields(status="suggested"))
        self.log(id, "suggested")
        return self.get(id)

    def suggest_again(self, id: str, fields: MemoryFields) -> None:
        """Make an approved suggestion what it was before: a statement with no version."""
        versions.delete_all(self.db, id)
        row = self.get(id)
        state = MemoryFields(status="suggested", version=1, superseded_by=None, due_at=None, renewed_at=self.now)
        state |= MemoryFields(standing=False, standing_reason=None)
        versions.update_memory(self.db, id, state | fields, Segment(row.content, row.valid_from))
        self.log(id, "suggested")

    def revise(
        self, row: MemoryRecord, segments: Timeline, action: str | None, **fields: Unpack[MemoryFields]
    ) -> MemoryRecord:
        """Make `segments` what is believed of a memory. If they are all past, it has ended."""
        fields |= self._believe(row, segments)
        present = timeline.present(segments, self.now) if segments else _never_held(row)
        has_ended = not segments or segments[-1].end <= self.now
        if has_ended and fields.get("status", row.status) in ("active", "archived"):
            fields["status"] = "superseded" if fields.get("superseded_by", row.superseded_by) else "retired"
        fields["due_at"] = timeline.next_change(segments, self.now)
        reworded = present.content != row.content or row.search_text is None
        if reworded:
            fields["search_text"] = _UNINDEXED
        versions.update_memory(self.db, row.id, fields, present)
        if reworded:
            self._reindex(row.id, present.content)
        self.log(row.id, action)
        return self.get(row.id)

    def change(self, id: str, action: str | None, **fields: Unpack[MemoryFields]) -> MemoryRecord:
        """Set columns that are not versioned."""
        versions.update_memory(self.db, id, fields)
        self.log(id, action)
        return self.get(id)

    def rewrite(self, id: str, rewritten: Callable[[str], str]) -> bool:
        """Change the stored form of a memory's every wording, with no new version, and say whether any changed."""
        before = versions.wordings(self.db, id)
        after = {key: rewritten(content) for key, content in before.items()}
        for key, content in after.items() - before.items():
            versions.reword(self.db, key, content)
        row = self.get(id)
        present = row.segment._replace(content=rewritten(row.content))
        if present != row.segment:
            versions.update_memory(self.db, id, MemoryFields(search_text=_UNINDEXED), present)
        self._reindex(id, present.content)
        return after != before

    def catch_up(self) -> None:
        """Adopt the rows that were edited from outside, and move on those whose valid time has begun or ended."""
        db, housekeeper = self.db, replace(self, client=HOUSEKEEPER.name, by_model=False)
        edited = upkeep.edited_outside(db)
        if edited:
            db.drop_orphans()
        for row in edited:
            housekeeper.adopt(row)
        for row in upkeep.due(db, self.now):
            if housekeeper.revise(row, versions.timeline_of(db, row.id), None).status != "active":
                conflicts.drop_pending_on(db, row.id)

    def adopt(self, row: MemoryRecord) -> None:
        """Give a row that was inserted or reworded from outside its versions and its search text."""
        if row.status in UNBELIEVED:
            self._reindex(row.id, row.content)
        elif versions.was_believed(self.db, row.id):
            segments = versions.timeline_of(self.db, row.id)
            present = timeline.present(segments, self.now) if segments else None
            edited = [each._replace(content=row.content) if each == present else each for each in segments]
            self.revise(row, edited, "corrected")
        elif row.type == "constraint" and row.standing_reason is None:
            self.revise(row, [row.segment], "created", standing=True, standing_reason="constraint")
        else:
            self.revise(row, [row.segment], "created")

    def log(self, id: str, action: str | None) -> None:
        if action:
            logs.append(self.db, EditRecord(self.now, id, self.client, self.by_model, action))

    def _add(self, segment: Segment, fields: MemoryFields) -> str:
        indexed = fields | MemoryFields(search_text=self.index_text(segment.content))
        return versions.add_memory(self.db, segment, indexed, self.now)

    def _believe(self, row: MemoryRecord, segments: Timeline) -> MemoryFields:
        """Close the versions that no longer hold and add the new ones. Returns what that changes on the memory."""
        before = versions.believed(self.db, row.id)
        if segments == list(before.values()):
            return {}
        version = row.version + (bool(before) or versions.was_believed(self.db, row.id))
        versions.close(self.db, [key for key, segment in before.items() if segment not in segments], self.now)
        present = self.get(row.id).content
        for segment in segments:
            if segment not in before.values():
                other_wording = None if segment.content == present else self.index_text(segment.content)
                versions.add(self.db, row.id, version, segment, self.now, other_wording)
        return MemoryFields(version=version, recorded_from=self.now)

    def _reindex(self, id: str, content: str) -> None:
        """Index a memory's present content, and each other wording of it apart."""
        versions.update_memory(self.db, id, MemoryFields(search_text=self.index_text(content)))
        for key, wording in versions.wordings(self.db, id).items():
            versions.set_search_text(self.db, key, None if wording == content else self.index_text(wording))


def _never_held(row: MemoryRecord) -> Segment:
    return Segment(row.content, row.valid_from, row.valid_from)
