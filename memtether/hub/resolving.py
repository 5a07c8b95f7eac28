"""The queue of conflicts that a person decides."""

from collections.abc import Sequence
from typing import get_args

from memtether import limits
from memtether.clock import from_micros
from memtether.errors import Forbidden, InvalidInput, NotFound, StaleVersion
from memtether.hub import checks, disputes
from memtether.hub.base import Namespaces
from memtether.hub.editing import Editing
from memtether.models import Conflict, Resolution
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
            self._resolve(writer, self._to_decide(writer.db, id), resolution, content)
            resolved = self._conflict(writer.db, id)
        self._prepare(vectors=content is not None)
        return resolved

    def resolve_all(self, ids: Sequence[str], resolution: str) -> list[Conflict]:
        """Decide several conflicts alike, all or none. One that an earlier decision made moot is left out."""
        self._prepare()
        with self._writing() as writer:
            chosen = [self._to_decide(writer.db, id)["id"] for id in checks.names(ids, "A conflict's id", 100_000)]
            for id in chosen:
                if row := conflicts.get(writer.db, id):
                    self._resolve(writer, row, resolution, None)
            return [self._conflict(writer.db, id) for id in chosen if conflicts.get(writer.db, id)]

    def undo(self, id: str) -> Conflict:
        """Take back a resolution or an automatic replacement. The conflict is pending again."""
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
            return undone

    def _to_decide(self, db: Connection, id: str) -> Row:
        """A conflict that the caller may decide. A model could otherwise end a pinned memory by disputing it first."""
        row = self._conflict_row(db, id)
        if self.principal.model and any(memories.require(db, row[side])["pinned"] for side in ("old", "new")):
            raise Forbidden("The user pinned one of these memories. Ask them to decide in the dashboard or the CLI.")
        return row

    def _resolve(self, writer: Writer, conflict: Row, resolution: str, content: str | None) -> None:
        resolution = str(resolution).lower().replace("-", "_").replace(" ", "_")
        if resolution not in RESOLUTIONS:
            raise InvalidInput(f"{resolution[:40]!r} is not a resolution. Use one of: {', '.join(RESOLUTIONS)}.")
        if (resolution == "merge") != (content is not None):
            raise InvalidInput("`merge` needs the merged text as content, and no other resolution takes any.")
        if conflict["resolution"]:
            raise StaleVersion(f"The conflict {conflict['id']} was already resolved. Undo that to decide it again.")
        old, new = (self._own_row(writer, conflict[side]) for side in ("old", "new"))
        changed = {"keep_new": [old], "keep_old": [new], "keep_both": [], "merge": [old, new]}[resolution]
        before = disputes.snapshot(writer, *changed)
        if resolution == "keep_old":
            disputes.end(writer, new, old, min(new["valid_from"], writer.now))
        elif resolution != "keep_both":
            disputes.end(writer, old, new, disputes.takeover(old, new))
        if content is not None:
            self._correct(writer, new, self._wording(writer, new, content), None, was_wrong=False)
        disputes.close_conflict(writer, conflict["id"], resolution, self.principal.name, before)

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
        )
