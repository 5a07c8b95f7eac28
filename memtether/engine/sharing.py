"""A memory's crossing between its writer and their teammates, after it was first stored."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from memtether import reasons
from memtether.conflicts import Verdict
from memtether.engine import disputes, standing
from memtether.engine.caller import HOUSEKEEPER, Caller
from memtether.engine.drafts import Draft
from memtether.engine.judgement import Judgement
from memtether.engine.ledger import Ledger, Writer
from memtether.store import Database, conflicts, memories, messages, meta, versions
from memtether.store.records import MemoryFields, MemoryRecord

_UNSCREENED = "unscreened"  # set by the upgrade from format 1, which had no personal memories


def keep_personal(writer: Writer, id: str) -> MemoryRecord:
    conflicts.drop_pending_on(writer.db, id)
    return writer.change(id, "updated", personal=True)


def share(writer: Writer, row: MemoryRecord, fields: MemoryFields) -> MemoryRecord:
    """Set the fields that put a memory before other people. They are given what it says, and not what it once said.

    Whoever reads a memory reads its history. So one that was reworded stays where it is, and a copy takes its place.
    """
    if set(versions.wordings(writer.db, row.id).values()) <= {row.content}:
        return writer.change(row.id, "updated", **fields)
    author = Caller(row.source, row.owner, private=row.private, model=row.by_model)
    draft = Draft(row.content, row.type, row.namespace, row.confidence, row.valid_from, row.stated_at, author)
    draft = replace(draft, valid_to=row.valid_to, attributes=row.attributes, tags=row.tags, speaker=row.speaker)
    draft = replace(draft, pinned=row.pinned, standing=standing.earned(row), personal=row.personal)
    copy = writer.create(draft.segment, draft.columns() | MemoryFields(renewed_at=writer.now) | fields)
    for said in messages.sources_of(writer.db, row.id):
        messages.link(writer.db, copy.id, said.id)
    disputes.supersede(writer, row, copy, Verdict(1, 0, reasons.say("shared_as_copy")))
    return writer.get(copy.id)


@dataclass(frozen=True)
class Screening:
    """Judges memories that were stored where nobody else could read them, before somebody can."""

    database: Database
    ledger: Ledger
    judgement: Judgement

    def upgraded_projects(self) -> None:
        with self.database.read() as db:
            last_key = meta.get(db, _UNSCREENED)
            rows = memories.shared_in_projects(db, int(last_key)) if last_key else []
        if last_key:
            self._screen(rows)
            with self.ledger.transaction(HOUSEKEEPER) as writer:
                meta.put(writer.db, _UNSCREENED, None)

    def namespace(self, name: str) -> None:
        with self.database.read() as db:
            rows = memories.shared_in(db, name)
        self._screen(rows)

    def _screen(self, rows: Iterable[MemoryRecord]) -> None:
        private = [row.id for row in rows if any(map(self.judgement.is_private, self._wordings(row)))]
        with self.ledger.changing(HOUSEKEEPER) as writer:
            for id in private:
                if memories.get(writer.db, id):
                    writer.change(id, None, personal=True)

    def _wordings(self, row: MemoryRecord) -> set[str]:
        with self.database.read() as db:
            return {row.content, *versions.wordings(db, row.id).values()}
