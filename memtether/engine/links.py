"""Making two projects one, and two again."""

from dataclasses import dataclass, replace

from memtether import reasons
from memtether.conflicts import Verdict
from memtether.engine import disputes, standing
from memtether.engine.call import Call
from memtether.engine.caller import Caller
from memtether.engine.comparison import Comparison
from memtether.engine.drafts import Draft
from memtether.engine.judgement import Judgement
from memtether.engine.ledger import Ledger, Writer
from memtether.namespaces import readable_name
from memtether.store import Connection, Database, conflicts, memories, meta, projects
from memtether.store.records import MemoryRecord, ProjectRecord

_BATCH = 16


def registered(db: Connection, namespace: str) -> ProjectRecord:
    """A namespace's row, which it is given now if it has none."""
    project = projects.get(db, namespace)
    if project is None:
        project = ProjectRecord(namespace, readable_name(namespace))
        projects.save(db, project)
    return project


def link(db: Connection, source: str, target: str) -> None:
    """Move the rows at once. Comparing them takes the model and time, so `Links.compare_some` follows."""
    registered(db, target)
    projects.save(db, registered(db, source)._replace(linked_to=target))
    projects.move_rows(db, source, target)
    meta.mark_replaced(db)


def unlink(writer: Writer, source: str) -> None:
    """Give a project back what it brought, and revive what either side's memories replaced on the other."""
    db = writer.db
    for conflict in projects.conflicts_across(db, source):
        if conflict.resolution and disputes.can_reopen(db, conflict):
            disputes.reopen(writer, conflict)
        conflicts.drop(db, conflict.id)
    projects.move_back(db, source, projects.current(db, source))
    projects.save(db, registered(db, source)._replace(linked_to=None))
    meta.mark_replaced(db)


@dataclass(frozen=True)
class Links:
    database: Database
    ledger: Ledger
    judgement: Judgement
    comparison: Comparison

    def is_pending(self) -> bool:
        with self.database.read() as db:
            return projects.next_uncompared(db, 1) is not None

    def compare_some(self, call: Call) -> bool:
        """Set a few moved memories against those that they joined, as any write is. False if none can be now."""
        with self.database.read() as db:
            waiting = projects.next_uncompared(db, _BATCH)
        if waiting is None or (self.judgement.model and self.judgement.embedder is None):
            return False
        source, keys = waiting
        with self.database.read() as db:
            rows, own = _active(db, keys), frozenset(projects.linked_memories(db, source))
        batch = self.comparison.of(call, [_as_stated(row, own) for row in rows])
        with self.ledger.transaction(call.caller) as writer:
            if projects.next_uncompared(writer.db, _BATCH) != waiting or _active(writer.db, keys) != rows:
                return True  # another process has been at them, so they are read again
            for row, settled in zip(rows, batch.store(writer), strict=True):
                if settled.id != row.id:
                    twin = Verdict(1, 0, reasons.say("in_both_projects"))
                    disputes.supersede(writer, writer.get(row.id), writer.get(settled.id), twin)
            projects.mark_compared(writer.db, source, keys)
        self.ledger.on_change()
        return True


def _active(db: Connection, keys: list[int]) -> list[MemoryRecord]:
    return [row for _, row in sorted(memories.by_keys(db, keys).items()) if row.status == "active"]


def _as_stated(row: MemoryRecord, own: frozenset[str]) -> Draft:
    author = Caller(row.source, row.owner, private=row.private, model=row.by_model)
    draft = Draft(row.content, row.type, row.namespace, row.confidence, row.valid_from, row.stated_at, author)
    return replace(
        draft,
        valid_to=row.valid_to,
        attributes=row.attributes,
        tags=row.tags,
        speaker=row.speaker,
        pinned=row.pinned,
        standing=standing.earned(row),
        personal=row.personal,
        revives=row.id,
        linked_with=own,
    )
