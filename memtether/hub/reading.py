"""Listing memories and following one back through its versions and sources."""

from collections.abc import Sequence
from datetime import tzinfo

from memtether.clock import FOREVER, When, to_micros
from memtether.hub import checks
from memtether.hub.base import Namespaces
from memtether.hub.upkeep import Upkeep
from memtether.models import Memory, Message
from memtether.store import memories, messages


def as_of(valid_at: When | None, known_at: When | None, now: int, zone: tzinfo) -> tuple[int, int] | None:
    """The two times of an as-of read, or None for a plain one. `known_at` alone asks what was believed true then."""
    if valid_at is None and known_at is None:
        return None
    known = FOREVER if known_at is None else to_micros(known_at, zone)
    return min(known, now) if valid_at is None else to_micros(valid_at, zone), known


class Reading(Upkeep):
    def get(self, id: str) -> Memory:
        """A memory's present state, whatever its status."""
        self._prepare()
        with self._engine.database.read() as db:
            return self._memory(self._row(db, id))

    def memories(
        self,
        namespace: Namespaces = None,
        *,
        limit: int | None = None,
        offset: int = 0,
        include_archived: bool = False,
        valid_at: When | None = None,
        known_at: When | None = None,
        types: str | Sequence[str] | None = None,
        tags: str | Sequence[str] | None = None,
        owner: str | None = None,
    ) -> list[Memory]:
        """The active memories, newest first; or, given a time, the versions that held then."""
        scope = self._scope(namespace, types, tags, owner)
        limit = None if limit is None else checks.count(limit, "limit", 0, 2**31)
        offset = checks.count(offset, "offset", 0, 2**31)
        self._prepare()
        with self._engine.database.read() as db:
            if times := as_of(valid_at, known_at, self._engine.now(), self.settings.zone):
                found = memories.as_of(db, scope, *times, limit, offset)
            else:
                statuses = ["active", "archived"] if include_archived else ["active"]
                found = memories.listed(db, scope, statuses, limit, offset)
        return [self._memory(row) for row in found]

    def history(self, id: str) -> list[Memory]:
        """Every version of a memory, oldest first, each with its valid and its recorded interval."""
        self._prepare()
        with self._engine.database.read() as db:
            return [self._memory(row) for row in memories.history(db, self._row(db, id)["id"])]

    def sources(self, id: str) -> list[Message]:
        """The messages that a memory came from, as far as they are still kept and the caller may see them."""
        with self._engine.database.read() as db:
            found = messages.sources_of(db, self._row(db, id)["id"])
        return [self._message(row) for row in found if self._may_read(row)]

    def namespaces(self) -> list[str]:
        """The namespaces in use that the caller may read, its default first."""
        with self._engine.database.read() as db:
            used = memories.namespaces(db)
        return list(dict.fromkeys([self.default_namespace, *filter(self.principal.may_use, used)]))
