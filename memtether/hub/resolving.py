"""The queue of conflicts that a person decides."""

from collections.abc import Sequence
from typing import get_args

from memtether import limits
from memtether.clock import from_micros
from memtether.errors import Forbidden, InvalidInput, NotFound, StaleVersion
from memtether.hub import checks, disputes, relaying
from memtether.hub.base import Namespaces
from memtether.hub.editing import Editing
from memtether.models import Conflict, Decider, Resolution
from memtether.store import Connection, Row, conflicts, memories
from memtether.store.versions import Writer

RESOLUTIONS: tuple[Resolution, ...] = get_args(Resolution)


class Resolving(Editing):
    def conflicts(
        self, namespace: Namespaces = None, *, resolved: bool = False, limit: int | None = None
    ) -> list[Conflict]:
        """The pending conflicts, oldest first; or the resolved ones and automatic replacements, latest first."""
        scope = self._scope(namespace)
        limit = None if limit is None else checks.count(limit, "limit", 0, 2**31)
        self._prepare()
        found: list[Conflict] = []
        with self._engine.database.read() as db:
            for row in conflicts.listed(db, scope.namespaces, pending=not resolved):
                if len(found) != limit and self._sees_both(db, row):
                    found.append(self._conflict(db, row["id"]))
        return found

    def resolve(self, id: str, resolution: str, content: str | None = None) -> Conflict:
        """Decide a conflict: `keep_new`, `keep_old`, `keep_both`, or `merge` into the given content."""
        self._prepare()
        with self._writing() as writer:
            self._resolve(writer, self._conflict_row(writer.db, id), resolution, content, self.principal.model)
            resolved = self._conflict(writer.db, id)
        self._prepare(vectors=content is not None)
        return resolved

    def resolve_all(self, ids: Sequence[str], resolution: str) -> list[Conflict]:
        """Decide several conflicts alike, all or none. One that an earlier decision made moot is left out."""
        self._prepare()
        with self._writing() as writer:
            chosen = [self._conflict_row(writer.db, id)["id"] for id in checks.names(ids, "A conflict's id", 100_000)]
            for id in chosen:
                if row := conflicts.get(writer.db, id):
                    self._resolve(writer, row, resolution, None, self.principal.model)
            return [self._conflict(writer.db, id) for id in chosen if conflicts.get(writer.db, id)]

    def undo(self, id: str) -> Conflict:
        """Take back a resolution or an automatic replacement. The conflict is pending again.

        If its other side has been replaced since, the pair to decide is with whatever holds that place now.
        """
        return self.undo_all([id])[0]

    def undo_all(self, ids: Sequence[str]) -> list[Conflict]:
        """Take back several, all or none. One whose other memory has ended since leaves nothing to decide, and goes."""
        self._prepare()
        with self._writing() as writer:
            db = writer.db
            left = chosen = [self._conflict_row(db, id) for id in checks.names(ids, "A conflict's id", 100_000)]
            for row in chosen:
                if not row["resolution"]:
                    raise StaleVersion(f"The conflict {row['id']} is still pending, so there is nothing to undo.")
                if self.principal.model and not row["by_model"]:
                    raise Forbidden("A model can take back only what a model recorded. Ask the user to undo this.")
                for side in ("old", "new"):
                    self._own_row(writer, row[side])
            while left:  # where several changed one memory, the last must be taken back first
                waiting = []
                for row in left:
                    if disputes.can_reopen(db, row):
                        disputes.reopen(writer, row)
                    else:
                        waiting.append(row)
                if len(waiting) == len(left):
                    raise StaleVersion(
                        f"A memory in the conflict {left[0]['id']} has changed since. Correct or restore it."
                    )
                left = waiting
            undone = [self._conflict(db, row["id"]) for row in chosen]
            for row in chosen:
                disputes.requeue(db, row)
            return [self._conflict(db, each.id) if conflicts.get(db, each.id) else each for each in undone]

    def _resolve(
        self, writer: Writer, conflict: Row, resolution: str, content: str | None, by_model: bool = False
    ) -> None:
        """`by_model` is for an answer that a model passes on, and not for the user's own reply in its chat."""
        resolution = str(resolution).lower().replace("-", "_").replace(" ", "_")
        if resolution not in RESOLUTIONS:
            raise InvalidInput(f"{resolution[:40]!r} is not a resolution. Use one of: {', '.join(RESOLUTIONS)}.")
        if (resolution == "merge") != (content is not None):
            raise InvalidInput("`merge` needs the merged text as content, and no other resolution takes any.")
        if conflict["resolution"]:
            raise StaleVersion(f"The conflict {conflict['id']} was already resolved. Undo that to decide it again.")
        old, new = (self._own_row(writer, conflict[side]) for side in ("old", "new"))
        if by_model:
            relaying.require_user_behind(writer.db, conflict, resolution, self.principal.name)
        if conflict["retire_at"] is None:
            before = self._choose(writer, old, new, resolution, content)
        else:
            before = _answer_request(writer, old, resolution, conflict["retire_at"])
        disputes.close_conflict(writer, conflict["id"], resolution, self.principal.name, before, by_model=by_model)

    def _choose(self, writer: Writer, old: Row, new: Row, resolution: str, content: str | None) -> disputes.Snapshot:
        changed = {"keep_new": [old], "keep_old": [new], "keep_both": [], "merge": [old, new]}[resolution]
        # What the user takes in place of their own word is theirs, though a model wrote it.
        adopted = any(not row["by_model"] for row in changed) and (
            resolution == "merge" or (resolution == "keep_new" and new["by_model"])
        )
        before = disputes.snapshot(writer, *changed, *([new] if adopted else []))
        if resolution == "keep_old":
            disputes.end(writer, new, old, min(new["valid_from"], writer.now))
        elif resolution != "keep_both":
            disputes.end(writer, old, new, disputes.takeover(old, new))
        if content is not None:
            self._correct(writer, new, self._wording(writer, new, content), None, was_wrong=False)
        if adopted:
            writer.change(new["id"], None, by_model=False)
        return before

    def _sees_both(self, db: Connection, conflict: Row) -> bool:
        return all(self._may_see(memories.require(db, conflict[side])) for side in ("old", "new"))

    def _conflict_row(self, db: Connection, id: str) -> Row:
        row = conflicts.get(db, checks.text(id, "An id", limits.NAME_CHARS))
        if row is None or not self._sees_both(db, row):
            raise NotFound(f"There is no conflict {id!r}. List the conflicts to find its id.")
        return row

    def _conflict(self, db: Connection, id: str) -> Conflict:
        row = self._conflict_row(db, id)
        return Conflict(
            **{name: row[name] for name in ("id", "namespace", "score", "reason", "resolution", "resolved_by")},
            old=self._memory(memories.require(db, row["old"])),
            new=self._memory(memories.require(db, row["new"])),
            created_at=from_micros(row["created_at"], self.settings.zone),
            resolved_at=from_micros(row["resolved_at"], self.settings.zone),
            doubtful=bool(row["doubtful"]),
            decided_by=_decider(row),
            retire_at=from_micros(row["retire_at"], self.settings.zone),
        )


def _answer_request(writer: Writer, row: Row, resolution: str, at: int) -> disputes.Snapshot:
    if resolution == "merge":
        raise InvalidInput("This is a request to retire a memory. `keep_new` retires it, and `keep_old` keeps it.")
    if resolution != "keep_new":
        return {}
    before = disputes.snapshot(writer, row)
    disputes.end(writer, row, None, at)
    return before


def _decider(conflict: Row) -> Decider | None:
    if not conflict["resolution"]:
        return None
    if conflict["by_model"]:
        return "model"
    return "auto" if conflict["resolved_by"] == disputes.AUTOMATIC else "user"
