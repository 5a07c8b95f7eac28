"""Housekeeping. It rides on ordinary calls, so it happens with or without the service."""

import contextlib
import json
import logging
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from memtether.clock import DAY
from memtether.embedding import Embedder, Vectors
from memtether.hub import checks
from memtether.hub.base import Base, Namespaces
from memtether.hub.eraser import clean_own_backups
from memtether.hub.principal import Principal
from memtether.hub.resealing import reseal_memory, reseal_message
from memtether.models import MEMORY_TYPES, Memory
from memtether.recall import block
from memtether.settings import duration_micros
from memtether.store import Connection, Row, conflicts, documents, memories, registry, sql, upkeep, versions
from memtether.store.database import Busy
from memtether.store.documents import Corpus
from memtether.store.versions import Writer
from memtether.text import count_tokens

log = logging.getLogger(__name__)

_HOUSEKEEPER = Principal("housekeeping")
_HOUSEKEEPING_INTERVAL = DAY // 24
_INLINE_INDEX_SECONDS = 0.5
_INDEX_BATCH = 32
_READER_PATIENCE = 0.05
_WAL_PATIENCE = 2


def save_vector(db: Connection, corpus: Corpus, key: int, embedder: Embedder, vector: Vectors) -> None:
    documents.save_vector(db, corpus, key, embedder.name, vector.astype(np.float16).tobytes())


def _follow_time_and_edits(writer: Writer) -> None:
    """Adopt the rows that were edited from outside, and move on those whose valid time has begun or ended."""
    db, writer = writer.db, replace(writer, client=_HOUSEKEEPER.name, by_model=False)
    if edited := upkeep.edited_outside(db):
        upkeep.drop_orphans(db)
    for row in edited:
        writer.adopt(row)
    for row in upkeep.due(db, writer.now):
        if writer.revise(row, versions.timeline_of(db, row["id"]), None)["status"] != "active":
            conflicts.drop_pending_on(db, row["id"])


class Upkeep(Base):
    def catch_up(self, seconds: float | None = None) -> int:
        """Embed whatever lacks a vector, for this long at most, and return how many that was."""
        self._prepare()
        return self._embed_missing(seconds, patience=None)

    def digest(self, namespace: Namespaces = None, max_tokens: int = 1600) -> list[Memory]:
        """The current, most useful memories that fit in a budget, masked as for a model."""
        self._prepare()
        return self._digest(namespace, checks.count(max_tokens, "max_tokens", 0, 2**31))

    def _digest(self, namespace: Namespaces, max_tokens: int) -> list[Memory]:
        reader = self.as_client()
        with self._engine.database.read() as db:
            found = memories.most_useful(db, reader._scope(namespace), self._engine.now(), max_tokens // 10)
        kept = []
        for memory in map(reader._memory, found):
            if (size := count_tokens(block.line(memory.type, memory.valid_from, memory.content))) <= max_tokens:
                kept.append(memory)
                max_tokens -= size
        return kept

    @contextlib.contextmanager
    def _writing(self) -> Iterator[Writer]:
        """A transaction in which the caller changes memories."""
        self.principal.require_writer()
        with self._transaction() as writer:
            _follow_time_and_edits(writer)  # `_prepare` leaves this undone when the lock is busy
            yield writer
        if not self._engine.worker:
            self._refresh_projections()

    def _prepare(self, *, vectors: bool = False) -> None:
        """Bring the store up to the present before a call uses it. This seldom has anything to do."""
        engine = self._engine
        engine.follow_privacy()
        with engine.database.read() as db:
            state = upkeep.state(db)
        engine.recorded_at = int(state["recorded_at"] or 0)
        if state["generation"] != engine.generation:
            engine.generation = state["generation"]
            engine.reset_caches()
        now = engine.now()
        chores = not engine.worker and self._chores_are_due(state, now)
        model = engine.slot.name(self.settings.embedding.model)
        behind = (
            state["edited"]
            or (state["due_at"] is not None and state["due_at"] <= now)
            or state["masking"] != self._masking
            or (model is not None and state["model"] != model)
        )
        # A busy writer is no failure: the next call tries again.
        if behind or chores:
            with engine.reporting("housekeeping"), contextlib.suppress(Busy):
                self._as(_HOUSEKEEPER)._tidy(chores=chores, patience=_READER_PATIENCE)
        if chores:
            with engine.reporting("clearing erased text"), contextlib.suppress(Busy):
                self._scrub_if_due(_READER_PATIENCE)
        if vectors and (behind or state["unindexed"]) and not engine.worker:
            with engine.reporting("indexing"), contextlib.suppress(Busy):
                self._embed_missing(_INLINE_INDEX_SECONDS, _READER_PATIENCE)

    def _chores_are_due(self, state: Row, now: int) -> bool:
        overdue = now - int(state["tidied_at"] or 0) >= _HOUSEKEEPING_INTERVAL
        return overdue or state["tidied_with"] != self.settings.version

    def _do_chores(self) -> None:
        self._prepare()
        with self._engine.database.read() as db:
            state = upkeep.state(db)
        if self._chores_are_due(state, self._engine.now()):
            self._as(_HOUSEKEEPER)._tidy(chores=True, patience=None)
            self._scrub_if_due(None)

    def _scrub_if_due(self, patience: float | None) -> None:
        """Finish an interrupted erase, and clear what retention dropped. A rewrite is dear, so that is daily."""
        with self._engine.database.read() as db:
            state = upkeep.state(db)
        retention = duration_micros(self.settings.storage.message_retention)
        waited = self._engine.now() - int(state["scrubbed_at"] or 0) >= (
            DAY if retention is None else min(retention, DAY)
        )
        if state["unscrubbed"]:
            self._scrub_backups()
        if state["unscrubbed"] or (state["dropped"] and waited):
            self._scrub(patience)

    def _scrub_backups(self) -> None:
        errors = [error for error in clean_own_backups(self._engine).values() if error]
        problem = f"Erased text may be left in a backup. Delete it, or mend this: {errors[0]}" if errors else None
        self._engine.report("cleaning backups", problem)

    @property
    def _masking(self) -> str:
        privacy = self._engine.guard.settings
        return sql.as_json([privacy.mask_contacts, sorted(privacy.secret_field_keys)])

    def _tidy(self, *, chores: bool, patience: float | None) -> None:
        model = self._engine.slot.name(self.settings.embedding.model)
        with self._transaction(durable=False, patience=patience) as writer:
            db = writer.db
            _follow_time_and_edits(writer)
            guarded_again = sql.meta(db, "masking") != self._masking and self._guard_again(writer)
            if model is not None and sql.meta(db, "model") != model:
                documents.require_model(db, model)
                sql.set_meta(db, "model", model)
            if chores:
                self._expire(writer)
        self._refresh_projections()
        if guarded_again:
            self._scrub()

    def _guard_again(self, writer: Writer) -> bool:
        """Apply changed privacy settings to what is already stored, and say whether there was anything."""
        db, guard = writer.db, self._engine.guard
        known, said = upkeep.every(db, "memories", "id"), upkeep.every(db, "messages", "id", "text")
        for id, text in said:
            reseal_message(writer, guard, id, text)
        for (id,) in known:
            reseal_memory(writer, guard, memories.require(db, id))
        upkeep.rewrite_logs(db, self._engine.masked)
        sql.set_meta(db, "masking", self._masking)
        if known or said:
            upkeep.mark_unscrubbed(db)
        return bool(known or said)

    def _scrub(self, patience: float | None = None) -> bool:
        """Clear deleted text out of the files. False means that an open reader keeps it in the WAL for now."""
        database = self._engine.database
        with database.write(patience=patience) as db:
            upkeep.optimise_keywords(db)
            marks = {name: sql.meta(db, name) for name in ("unscrubbed", "dropped")}
        with database.connection() as db:
            # `secure_delete` is not enough: a page that was once rebalanced can keep a stale copy of a row.
            upkeep.vacuum(db)
            with database.waiting(db, _WAL_PATIENCE):
                if not upkeep.empty_wal(db):
                    return False
        with database.write() as db:
            sql.set_meta(db, "scrubbed_at", self._engine.now())
            for name, mark in marks.items():
                if sql.meta(db, name) == mark:  # else more was deleted in between
                    sql.set_meta(db, name, None)
        return True

    def _expire(self, writer: Writer) -> None:
        db, now, settings = writer.db, writer.now, self.settings
        for type in MEMORY_TYPES:
            if (ttl := duration_micros(getattr(settings.memory.ttl_policy, type))) is not None:
                for id in upkeep.unused_since(db, type, now - ttl):
                    writer.change(id, "archived", status="archived")
        changes = db.total_changes
        for retention, expire in (
            (settings.storage.message_retention, upkeep.expire_messages),
            (settings.memory.suggestion_ttl, upkeep.lapse_suggestions),
            (settings.storage.log_retention, upkeep.expire_logs),
            (settings.storage.replay_retention, upkeep.expire_turns),
        ):
            if (kept := duration_micros(retention)) is not None:
                expire(db, now - kept)
        if db.total_changes != changes:
            upkeep.mark_dropped(db)
        upkeep.trim_changes(db)
        upkeep.log_size(db, now)
        sql.set_meta(db, "tidied_at", now)
        sql.set_meta(db, "tidied_with", settings.version)

    def _embed_missing(self, seconds: float | None, patience: float | None) -> int:
        engine = self._engine
        started, done = time.monotonic(), 0
        while (embedder := engine.embedder) and not engine.closing.is_set():
            with engine.database.read() as db:
                missing = [
                    (corpus, key, documents.text_of(db, corpus, key))
                    for corpus, key in documents.unindexed(db, _INDEX_BATCH)
                ]
            if not missing:
                break
            vectors = embedder.embed([text or "" for _, _, text in missing])
            with engine.database.write(durable=False, patience=patience) as db:
                for (corpus, key, text), vector in zip(missing, vectors, strict=True):
                    if (current := documents.text_of(db, corpus, key)) is None:
                        documents.forget_unindexed(db, corpus, key)
                    elif current == text:
                        save_vector(db, corpus, key, embedder, vector)
            done += len(missing)
            if seconds is not None and time.monotonic() - started > seconds:
                break
        if done:
            log.info("memory.indexed count=%d", done)
        return done

    def _refresh_projections(self) -> list[str]:
        """Rewrite each projected block, and return the files for which that failed."""
        with self._engine.database.read() as db:
            projections = registry.projections(db)
        failed = []
        for row in projections:
            from memtether import projection

            with self._engine.reporting(part := f"projecting to {row['path']}"):
                found = self._as(_HOUSEKEEPER)._digest(json.loads(row["namespaces"]), row["max_tokens"])
                if Path(row["path"]).exists():  # a file that its owner has deleted stays deleted
                    projection.write_block(Path(row["path"]), found, row["max_tokens"])
            if part in self._engine.problems:
                failed.append(row["path"])
        return failed
