"""Adding and changing memories on purpose."""

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace

from memtether import limits, reasons
from memtether.clock import When, to_micros
from memtether.conflicts import Verdict
from memtether.errors import Forbidden, InvalidInput, StaleVersion
from memtether.hub import checks, disputes, suggestions
from memtether.hub import standing as rules
from memtether.hub.batch import Batch
from memtether.hub.eraser import Eraser, tombstone_parts
from memtether.hub.principal import Principal
from memtether.hub.reading import Reading
from memtether.hub.resealing import attributes_of, reseal_memory
from memtether.hub.settling import Draft, Settled, Settlement
from memtether.models import UNBELIEVED, Memory
from memtether.privacy.discretion import off_the_record
from memtether.recall.usage import moved
from memtether.store import Connection, Row, conflicts, erasure, memories, sql, timeline, versions
from memtether.store.versions import Writer

log = logging.getLogger(__name__)

_ENDED = ("archived", "retired", "superseded")


class Editing(Reading):
    def remember(
        self,
        content: str,
        type: str | None = None,
        namespace: str | None = None,
        confidence: float = 1.0,
        valid_from: When | None = None,
        valid_to: When | None = None,
        *,
        tags: str | Sequence[str] = (),
        attributes: Mapping[str, object] | None = None,
        owner: str | None = None,
        pinned: bool = False,
        standing: bool | None = None,
        personal: bool | None = None,
    ) -> Memory:
        """Store a statement, and return it or the known memory that it merged into.

        Left out, `type` is inferred, and it is `standing` if it is a constraint or is worded as a rule.
        In a namespace that people share, it is `personal`, and shown to no teammate, if it is about its writer.
        """
        self.principal.require_writer()
        self._prepare(vectors=True)
        now, end = self._engine.now(), to_micros(valid_to, self.settings.zone)
        start = to_micros(valid_from, self.settings.zone)
        if start is None:
            start = now
        if end is not None and end <= start:
            raise InvalidInput("valid_to must be after valid_from, which is now unless you give it.")
        stored, fields = self._engine.guard.admit(self._on_record(content), checks.attributes(attributes or {}))
        named = None if type is None else checks.memory_type(type)
        (traits,) = self._engine.extractor.describe([stored])
        draft = Draft(
            stored,
            named or self.principal.nearest_type(traits.type),
            self._namespace(namespace),
            checks.share(confidence, "confidence"),
            valid_from=start,
            stated_at=start,
            author=self._author(owner),
            valid_to=end,
            attributes=fields,
            tags=self._stamped(tags),
            pinned=pinned,
            dated=valid_from is not None,
            standing=rules.on_request(traits, named) if standing is None else self._chosen(standing),
        )
        draft.personal = (traits.personal if personal is None else personal) and self.principal.shares(draft.namespace)
        self.principal.require_type(draft.type)
        batch = Batch(self._engine, [draft])
        with self._writing() as writer:
            self._unbury(writer, draft.namespace, stored)
            (settled,) = batch.store(writer)
            row = memories.require(writer.db, settled.id)
        self._announce([settled], batch)
        return self._memory(row)

    def correct(
        self, id: str, content: str, valid_from: When | None = None, expected_version: int | None = None
    ) -> Memory:
        """Change what a memory says: from `valid_from` on, or without it all along. The same words move its start.

        A model cannot overwrite the user's word. Its correction becomes a new memory, and a conflict to confirm.
        """
        self._prepare()
        start = to_micros(valid_from, self.settings.zone)
        with self._writing() as writer:
            row = self._own_row(writer, id, expected_version)
            stored, ended = self._wording(writer, row, content), row["status"] in _ENDED
            if not self.principal.model or (row["by_model"] and not row["pinned"]):
                row = self._correct(writer, row, stored, start)
            elif row["content"] != stored:
                row = self._challenge(writer, row, stored, start)
        self._prepare(vectors=True)
        return self._compared_again(row) if ended else self._memory(row)

    def retire(self, id: str, at: When | None = None, expected_version: int | None = None) -> Memory:
        """End a memory's validity, now or at another time. Its history stays.

        A model cannot end the user's word. Its request waits among the conflicts, and the memory stays active.
        """
        self._prepare()
        end = to_micros(at, self.settings.zone)
        with self._writing() as writer:
            row = self._unpinned(self._own_row(writer, id, expected_version))
            end = writer.now if end is None else end
            if self.principal.model and not row["by_model"] and row["status"] == "active":
                disputes.ask_to_retire(writer, row, end)
                return self._memory(memories.require(writer.db, row["id"]))
            return self._memory(self._retire(writer, self._not_the_users(row), end))

    def archive(self, id: str) -> Memory:
        """Take an active memory out of search, as its TTL would."""
        self._prepare()
        with self._writing() as writer:
            if (row := self._not_the_users(self._own_row(writer, id)))["status"] == "active":
                conflicts.drop_pending_on(writer.db, row["id"])
                row = writer.change(row["id"], "archived", status="archived")
            return self._memory(row)

    def restore(self, id: str) -> Memory:
        """Make an archived, retired or superseded memory active again, with a fresh TTL, or undo a dismissal.

        It is compared like any write: it may replace or dispute what holds now, or merge into a memory that says it.
        """
        self.principal.require_writer()
        self._prepare(vectors=True)
        with self._engine.database.read() as db:
            seen = self._row(db, id)
        if seen["status"] == "dismissed":
            return self.undo_review(id)[0]
        batch = Batch(self._engine, [self._said_again(seen)] if seen["status"] in _ENDED else [])
        with self._writing() as writer:
            row = self._not_the_users(self._own_row(writer, id, seen["version"], any_status=True))
            if row["status"] in _ENDED:
                for settled in batch.store(writer):
                    row = memories.require(writer.db, settled.id)
            return self._memory(row)

    def undo_review(self, id: str | Sequence[str]) -> list[Memory]:
        """Take back approvals and dismissals, with what they replaced and what they taught the scorer."""
        self.principal.require_writer()
        if self.principal.model:
            raise Forbidden("Only the user takes a review back. Ask them to do it in the dashboard or the CLI.")
        self._prepare(vectors=True)
        with self._engine.database.read() as db:
            seen = [self._row(db, each) for each in checks.names(id, "An id", limits.REVIEWED)]
            revivals = suggestions.revivals(db, seen, self.principal)
        batch = Batch(self._engine, revivals)
        with self._writing() as writer:
            rows = [self._still(writer, row) for row in seen]
            revived = {draft.revives: settled.id for draft, settled in zip(revivals, batch.store(writer), strict=True)}
            for row in rows:
                suggestions.undo_review(writer, row)
            return [self._memory(memories.require(writer.db, revived.get(row["id"], row["id"]))) for row in rows]

    def update(
        self,
        id: str,
        *,
        type: str | None = None,
        tags: str | Sequence[str] | None = None,
        attributes: Mapping[str, object] | None = None,
        pinned: bool | None = None,
        namespace: str | None = None,
        confidence: float | None = None,
        standing: bool | None = None,
    ) -> Memory:
        """Retype, tag, pin or move a memory, or set whether it is standing. None of this raises its version."""
        self._prepare()
        with self._writing() as writer:
            row = self._not_the_users(self._own_row(writer, id))
            values: dict[str, object] = {}
            if type is not None:
                self.principal.require_type(kind := checks.memory_type(type))
                values["type"] = kind
            if pinned and row["standing_reason"] == rules.CLEARED:
                values["standing_reason"] = None
            if standing is not None:
                values |= rules.columns(self._chosen(standing))
            if tags is not None:
                values["tags"] = sql.as_json(self._stamped(tags))
            if attributes is not None:
                values["attributes"] = sql.as_json(self._engine.guard.admit("", checks.attributes(attributes))[1])
            if pinned is not None:
                values |= {"pinned": bool(pinned), "renewed_at": writer.now}
                if pinned and row["status"] == "archived":
                    values["status"] = "active"
            if confidence is not None:
                values["confidence"] = checks.share(confidence, "confidence")
            if namespace is not None and (target := self._namespace(namespace)) != row["namespace"]:
                conflicts.drop_pending_on(writer.db, row["id"])
                values["namespace"] = target
            if values:
                row = writer.change(row["id"], "updated", **values)
            resealed = attributes and reseal_memory(writer, self._engine.guard, row)
            updated = self._memory(memories.require(writer.db, row["id"]))
        if resealed:
            with self._engine.reporting("clearing erased text"):
                self._scrub()
        return updated

    def feedback(self, id: str, reward: float, *, recall: str | None = None) -> Memory:
        """Say how useful a memory was, from 0 to 1. `recall` names the logged request that this is about."""
        reward = checks.share(reward, "reward")
        recall = None if recall is None else checks.name(recall, "A recall's id")
        self._prepare()
        with self._writing() as writer:
            return self._memory(self._reward(writer, self._row(writer.db, id), reward, "feedback", recall))

    def _author(self, owner: str | None = None) -> Principal:
        principal = self.principal
        if owner is not None and (owner := checks.name(owner, "An owner")) != principal.owner:
            if principal.namespaces is not None:
                raise Forbidden(f"The token {principal.name!r} stamps its own owner. Leave `owner` out.")
            principal = replace(principal, owner=owner)
        return replace(principal, private=self._is_private)

    def _said_again(self, row: Row) -> Draft:
        """An ended memory as a statement that it holds now."""
        now = self._engine.now()
        author = replace(self.principal, owner=row["owner"], private=bool(row["private"]))
        draft = Draft(row["content"], row["type"], row["namespace"], row["confidence"], now, now, author)
        return replace(draft, speaker=row["speaker"], personal=bool(row["personal"]), dated=False, revives=row["id"])

    def _compared_again(self, row: Row) -> Memory:
        """Set a memory that a correction has brought back against what was said while it was away."""
        if row["status"] != "active":
            return self._memory(row)
        batch = Batch(self._engine, [replace(self._said_again(row), stated_at=row["stated_at"])])
        with self._writing() as writer:
            if self._row(writer.db, row["id"])["version"] == row["version"]:
                batch.store(writer)
            return self._memory(memories.require(writer.db, row["id"]))

    def _chosen(self, standing: bool) -> rules.Mark:
        if standing and self.principal.model:
            raise Forbidden("Only the user makes a memory standing. Ask them to do it in the dashboard or the CLI.")
        return "user" if standing else rules.CLEARED

    def _stamped(self, tags: str | Sequence[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*map(self._engine.masked, checks.tags(tags)), *self.principal.tags]))

    def _eraser(self, db: Connection) -> Eraser:
        return Eraser(db, self._engine.masked, self.principal.may_use)

    def _tombstone(self, namespace: str, stored: str) -> str:
        return self._engine.digest(*tombstone_parts(namespace, stored))

    def _on_record(self, content: str) -> str:
        content = checks.content(content)
        if self.principal.model and off_the_record(content):
            raise Forbidden("The user said this off the record, so it is not stored.")
        return content

    def _unbury(self, writer: Writer, namespace: str, stored: str) -> None:
        tombstone = self._tombstone(namespace, stored)
        if self.principal.model and erasure.is_buried(writer.db, tombstone):
            raise Forbidden("The user erased this statement. Only they can store it again.")
        erasure.unbury(writer.db, tombstone)

    def _wording(self, writer: Writer, row: Row, content: str) -> str:
        """A memory's new content in its stored form, in which the values of its secret attributes stay sealed."""
        guard = self._engine.guard
        stored = guard.seal(guard.admit(self._on_record(content))[0], attributes_of(row))[0]
        self._unbury(writer, row["namespace"], stored)
        return stored

    def _unpinned(self, row: Row) -> Row:
        if self.principal.model and row["pinned"]:
            raise Forbidden("The user pinned this memory. Ask them to retire it in the dashboard or the CLI.")
        return row

    def _not_the_users(self, row: Row) -> Row:
        if self.principal.model and (row["pinned"] or not row["by_model"]):
            raise Forbidden("This memory is the user's own word. Ask them to do this in the dashboard or the CLI.")
        return row

    def _may_change(self, row: Row) -> bool:
        return self._may_see(row) and (row["private"] or self.principal.admin or not self._is_private)

    def _may_erase(self, message: Row) -> bool:
        return self._may_read(message) and (self.principal.admin or bool(message["private"]) == self._is_private)

    def _own_row(
        self, writer: Writer, id: str, expected_version: int | None = None, *, any_status: bool = False
    ) -> Row:
        """A memory that the caller may change."""
        row = self._row(writer.db, id, expected_version)
        if row["status"] in UNBELIEVED and not any_status:
            raise InvalidInput(f"{id} is {row['status']}, and not a memory. Approve, dismiss or erase it.")
        if not self._may_change(row):
            raise Forbidden("A private client cannot change shared memories. Store a new statement instead.")
        return row

    def _still(self, writer: Writer, seen: Row) -> Row:
        """A row that was read before the lock was taken, if nobody has reviewed it since."""
        row = self._own_row(writer, seen["id"], any_status=True)
        if row["status"] != seen["status"]:
            raise StaleVersion(f"{row['id']} has just become {row['status']}. Read it again, then retry.")
        return row

    def _correct(self, writer: Writer, row: Row, stored: str, start: int | None, *, was_wrong: bool = True) -> Row:
        before = versions.last_timeline(writer.db, row) if start is None else versions.timeline_of(writer.db, row["id"])
        segments = timeline.corrected(before, stored, start)
        if segments == before:
            return row
        values: dict[str, object] = {"renewed_at": writer.now, "by_model": self.principal.model}
        values["import_id"] = None  # it is no longer what was imported, and outlives the undoing of that
        was_wrong = was_wrong and stored != row["content"]
        values["stated_at"] = max(row["stated_at"], start or row["stated_at"])
        if segments[-1].end > writer.now and row["status"] != "active":
            values |= {"status": "active", "superseded_by": None}
        row = writer.revise(row, segments, "corrected", **values)
        return self._reward(writer, row, 0, "corrected", None) if was_wrong else row

    def _challenge(self, writer: Writer, row: Row, stored: str, start: int | None) -> Row:
        start = writer.now if start is None else start
        draft = Draft(stored, row["type"], row["namespace"], row["confidence"], start, writer.now, self._author())
        draft.tags, draft.speaker, draft.standing = json.loads(row["tags"]), row["speaker"], rules.earned(row)
        draft.personal = row["personal"]
        new = memories.require(writer.db, Settlement(writer, draft, self.settings).among([]).id)
        if row["status"] == "active":
            disputes.queue(writer, row, new, Verdict(0, 1, reasons.say("model_corrected")))
        return memories.require(writer.db, new["id"])

    def _retire(self, writer: Writer, row: Row, at: int) -> Row:
        before = versions.timeline_of(writer.db, row["id"])
        if (segments := timeline.ended(before, at)) == before:
            return row
        values = {}
        if at <= writer.now or not segments:
            conflicts.drop_pending_on(writer.db, row["id"])
            values["status"] = "superseded" if row["status"] == "superseded" else "retired"
        return writer.revise(row, segments, "retired", **values)

    def _reward(self, writer: Writer, row: Row, reward: float, cause: str, recall: str | None) -> Row:
        q_value = moved(row["q_value"], reward, self.settings.recall.learning_rate)
        entry = {"at": writer.now, "memory": row["id"], "client": writer.client, "cause": cause, "recall": recall}
        sql.insert(writer.db, "q_log", entry | {"reward": reward, "q_before": row["q_value"], "q_after": q_value})
        renewed_at = writer.now if reward > 0.5 else row["renewed_at"]
        return writer.change(row["id"], None, q_value=q_value, renewed_at=renewed_at)

    def _announce(self, settled: Sequence[Settled], batch: Batch) -> None:
        for each in settled:
            action = "created" if each.created else "confirmed" if each.believed else "suggested"
            log.info("memory.%s id=%s", action, each.id)
            if each.created and batch.embedder:
                log.info("memory.indexed id=%s", each.id)
