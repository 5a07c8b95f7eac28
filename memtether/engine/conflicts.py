"""The queue of conflicts that a person decides."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import get_args

from memtether import limits
from memtether.conflicts import is_only_an_answer, read_reply
from memtether.engine import checks, disputes, relayed_answers, revisions
from memtether.engine.call import Call, Namespaces
from memtether.engine.digests import Digests
from memtether.engine.housekeeper import Housekeeper
from memtether.engine.ledger import Ledger, Writer
from memtether.errors import Forbidden, InvalidInput, NotFound, StaleVersion
from memtether.models import Conflict, Decider, Resolution
from memtether.store import Connection, Database, conflicts, memories
from memtether.store.records import ConflictRecord, MemoryRecord

RESOLUTIONS: tuple[Resolution, ...] = get_args(Resolution)
_MOST_AT_ONCE = 100_000


@dataclass(frozen=True)
class Conflicts:
    database: Database
    ledger: Ledger
    digests: Digests
    housekeeper: Housekeeper

    def listed(self, call: Call, namespace: Namespaces, limit: int | None, *, resolved: bool) -> list[Conflict]:
        limit = None if limit is None else checks.size(limit, "limit")
        with self.database.read() as db:
            found = conflicts.listed(db, call.scope(namespace).namespaces, pending=not resolved)
            visible = (row for row in found if _sees_both(call, db, row))
            return [_shown(call, db, row.id) for row in islice(visible, limit)]

    def resolve(self, call: Call, id: str, resolution: str, content: str | None) -> Conflict:
        with self.ledger.changing(call.caller) as writer:
            conflict = _visible(call, writer.db, id)
            self._resolve(call, writer, conflict, _checked(resolution, content), content, by_model=call.caller.model)
            resolved = _shown(call, writer.db, id)
        self.housekeeper.prepare(vectors=content is not None)
        return resolved

    def resolve_all(self, call: Call, ids: Sequence[str], resolution: str) -> list[Conflict]:
        with self.ledger.changing(call.caller) as writer:
            db = writer.db
            chosen = [row.id for row in _each_visible(call, db, ids)]
            for row in filter(None, (conflicts.get(db, id) for id in chosen)):  # a decision can make the next moot
                self._resolve(call, writer, row, _checked(resolution, None), None, by_model=call.caller.model)
            return [_shown(call, db, id) for id in chosen if conflicts.get(db, id)]

    def hear_answer(self, call: Call, writer: Writer, id: str, reply: str) -> bool:
        """Settle the conflict that a block asked about by the user's reply, and say whether that held nothing else."""
        conflict = conflicts.get(writer.db, id)
        if not conflict or conflict.resolution:
            return False
        old, new = writer.get(conflict.old), writer.get(conflict.new)
        may_decide = call.may_change(old) and call.may_change(new)
        resolution = read_reply(reply, old.content, new.content) if may_decide else None
        if resolution is None or not _is_theirs_to_decide(call, old, new, resolution):
            return False
        self._resolve(call, writer, conflict, resolution, None, by_model=False)
        return is_only_an_answer(reply, old.content, new.content)

    def undo(self, call: Call, ids: Sequence[str]) -> list[Conflict]:
        with self.ledger.changing(call.caller) as writer:
            db = writer.db
            chosen = _each_visible(call, db, ids)
            for row in chosen:
                _require_undoable(call, db, row)
            _reopen(writer, chosen)
            undone = [_shown(call, db, row.id) for row in chosen]
            for row in chosen:
                disputes.requeue(db, row)
            return [_shown(call, db, each.id) if conflicts.get(db, each.id) else each for each in undone]

    def _resolve(
        self,
        call: Call,
        writer: Writer,
        conflict: ConflictRecord,
        resolution: Resolution,
        content: str | None,
        *,
        by_model: bool,
    ) -> None:
        """`by_model` is for an answer that a model passes on, and not for the user's own reply in its chat."""
        if conflict.resolution:
            raise StaleVersion(f"The conflict {conflict.id} was already resolved. Undo that to decide it again.")
        old, new = call.changeable(writer.db, conflict.old), call.changeable(writer.db, conflict.new)
        if not _is_theirs_to_decide(call, old, new, resolution):
            raise Forbidden(_whose_decision(call, old))
        if by_model:
            relayed_answers.require_user_behind(writer.db, conflict, resolution, call.caller.name)
        if conflict.retire_at is not None:
            before = _answer_request(writer, old, resolution, conflict.retire_at)
        else:
            merged = None if content is None else revisions.new_wording(call, writer, self.digests, new, content)
            before = _choose(writer, old, new, resolution, merged)
        disputes.close_conflict(writer, conflict.id, resolution, call.caller.name, before, by_model=by_model)


def _is_theirs_to_decide(call: Call, old: MemoryRecord, new: MemoryRecord, resolution: Resolution) -> bool:
    """Between two people, the one who is contradicted decides. The other can only give way or let both stand."""
    if resolution == "merge":
        return not (call.is_anothers(old) or call.is_anothers(new))
    return not call.is_anothers(old) or (resolution != "keep_new" and not call.is_anothers(new))


def _whose_decision(call: Call, old: MemoryRecord) -> str:
    if call.is_anothers(old):
        return f"The earlier memory is {call.author_of(old)}'s, so they or the home's owner must decide that."
    return "Merging would reword another person's memory. Keep yours, and then correct it."


def _checked(resolution: str, content: str | None) -> Resolution:
    typed = str(resolution).lower().replace("-", "_").replace(" ", "_")
    known = next((each for each in RESOLUTIONS if each == typed), None)
    if known is None:
        raise InvalidInput(f"{typed[:40]!r} is not a resolution. Use one of: {', '.join(RESOLUTIONS)}.")
    if (known == "merge") != (content is not None):
        raise InvalidInput("`merge` needs the merged text as content, and no other resolution takes any.")
    return known


def _choose(
    writer: Writer, old: MemoryRecord, new: MemoryRecord, resolution: Resolution, merged: str | None
) -> disputes.Snapshot:
    changed = {"keep_new": [old], "keep_old": [new], "keep_both": [], "merge": [old, new]}[resolution]
    # What the user takes in place of their own word is theirs, though a model wrote it.
    takes_a_models = resolution == "merge" or (resolution == "keep_new" and new.by_model)
    adopted = takes_a_models and not all(row.by_model for row in changed)
    before = disputes.snapshot(writer, *changed, *([new] if adopted else []))
    if resolution == "keep_old":
        disputes.end(writer, new, old, min(new.valid_from, writer.now))
    elif resolution != "keep_both":
        disputes.end(writer, old, new, disputes.takeover(old, new))
    if merged is not None:
        revisions.reword(writer, new, merged, None)
        if old.personal:
            writer.change(new.id, None, personal=True)
    if adopted:
        writer.change(new.id, None, by_model=False)
    return before


def _answer_request(writer: Writer, row: MemoryRecord, resolution: Resolution, at: int) -> disputes.Snapshot:
    if resolution == "merge":
        raise InvalidInput("This is a request to retire a memory. `keep_new` retires it, and `keep_old` keeps it.")
    if resolution != "keep_new":
        return {}
    before = disputes.snapshot(writer, row)
    disputes.end(writer, row, None, at)
    return before


def _require_undoable(call: Call, db: Connection, conflict: ConflictRecord) -> None:
    if not conflict.resolution:
        raise StaleVersion(f"The conflict {conflict.id} is still pending, so there is nothing to undo.")
    if not conflict.by_model:
        call.caller.require_user("A model can take back only what a model recorded. Ask the user to undo this.")
    old, new = call.changeable(db, conflict.old), call.changeable(db, conflict.new)
    if not _is_theirs_to_decide(call, old, new, conflict.resolution):
        raise Forbidden(_whose_decision(call, old))


def _reopen(writer: Writer, left: list[ConflictRecord]) -> None:
    """Where several changed one memory, the last must be taken back first."""
    while left:
        waiting = []
        for row in left:
            if disputes.can_reopen(writer.db, row):
                disputes.reopen(writer, row)
            else:
                waiting.append(row)
        if len(waiting) == len(left):
            raise StaleVersion(f"A memory in the conflict {left[0].id} has changed since. Correct or restore it.")
        left = waiting


def _sees_both(call: Call, db: Connection, conflict: ConflictRecord) -> bool:
    return all(call.may_see(memories.require(db, side)) for side in (conflict.old, conflict.new))


def _visible(call: Call, db: Connection, id: str) -> ConflictRecord:
    row = conflicts.get(db, checks.text(id, "An id", limits.NAME_CHARS))
    if row is None or not _sees_both(call, db, row):
        raise NotFound(f"There is no conflict {id!r}. List the conflicts to find its id.")
    return row


def _each_visible(call: Call, db: Connection, ids: Sequence[str]) -> list[ConflictRecord]:
    return [_visible(call, db, id) for id in checks.names(ids, "A conflict's id", _MOST_AT_ONCE)]


def _shown(call: Call, db: Connection, id: str) -> Conflict:
    row = _visible(call, db, id)
    return Conflict(
        id=row.id,
        namespace=row.namespace,
        old=call.memory(memories.require(db, row.old)),
        new=call.memory(memories.require(db, row.new)),
        score=row.score,
        reason=row.reason,
        created_at=call.time(row.created_at),
        resolution=row.resolution,
        resolved_by=row.resolved_by,
        resolved_at=call.time(row.resolved_at),
        doubtful=row.doubtful,
        decided_by=_decider(row),
        retire_at=call.time(row.retire_at),
    )


def _decider(conflict: ConflictRecord) -> Decider | None:
    if not conflict.resolution:
        return None
    if conflict.by_model:
        return "model"
    return "auto" if conflict.resolved_by == disputes.AUTOMATIC else "user"
