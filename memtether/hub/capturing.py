"""From messages to memories, by way of the durable queue."""

import json
import logging
import os
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from memtether import limits, reasons
from memtether.capture import Candidate, grade
from memtether.clock import SECOND, to_micros
from memtether.errors import MemTetherError
from memtether.hub import standing
from memtether.hub.batch import Batch
from memtether.hub.engine import cause_of
from memtether.hub.extraction import compare, extract
from memtether.hub.principal import Principal
from memtether.hub.resolving import Resolving
from memtether.hub.settling import Draft, Settled
from memtether.hub.upkeep import save_vector
from memtether.privacy.discretion import off_the_record
from memtether.settings import duration_micros
from memtether.store import Row, erasure, memories, messages, registry, sql, upkeep
from memtether.store.database import Busy
from memtether.store.versions import Writer
from memtether.workspace import PROJECT_PREFIX

if TYPE_CHECKING:
    from memtether.llm import Llm

log = logging.getLogger(__name__)

_LEASE = 120 * SECOND
_LONGEST_RETRY = 600 * SECOND
_BATCH, _DRAIN_BATCH = 32, 8


def debug(line: str) -> None:
    if os.environ.get("MEMTETHER_DEBUG", "0") not in ("", "0"):
        print(f"[memtether] {line}", file=sys.stderr, flush=True)


@dataclass(frozen=True, slots=True)
class Incoming:
    """A message on its way in. `text` is in its stored form."""

    text: str
    namespace: str
    conversation: str
    time: int
    identity: str | None = None
    ref: str | None = None
    speaker: str | None = None
    personal_namespace: str | None = None
    import_id: str | None = None
    at_work: bool = False  # typed to an agent in a folder, which a project's namespace also implies
    # Where a live message is noted as the last words of its conversation, and where the one before it was.
    thread: str = ""
    follows: str = ""
    gives_secret: bool = False  # it answers a reply that asked for one


class Capturing(Resolving):
    def capture_pending(self) -> int:
        """Judge one batch of the queued messages, and return how many that was."""
        self._prepare()
        with self._engine.database.read() as db:
            waiting = messages.waiting(db, _BATCH * 8, with_model=self._has_model)
        ready = self._unleased(waiting)
        # After a failure each message is tried alone, so that one bad message holds up no other.
        batch = [row for row in ready if not row["attempts"]][:_BATCH] or ready[:1]
        if not batch or self._engine.slot.is_coming(self.settings.embedding.model):
            return 0
        return len(self._capture([row["message"] for row in batch], llm=self._llm))

    @property
    def _has_model(self) -> bool:
        return self._engine.slot.error is None

    @property
    def _llm(self) -> "Llm | None":
        if not self.settings.llm.base_url:
            return None
        from memtether.llm import Llm

        return Llm(self.settings.llm)

    def _unleased(self, waiting: Sequence[Row]) -> list[Row]:
        now = to_micros(self._engine.clock())
        return [row for row in waiting if not now < row["leased_until"] <= now + _LONGEST_RETRY]

    def _drain(self, namespaces: Sequence[str], but: int | None = None) -> None:
        """Judge the live messages still queued for these namespaces, within the time budget.

        It ignores leases, since a worker may be slow or dead: whoever takes a message off the queue first stores it.
        """
        engine = self._engine
        deadline = time.monotonic() + self.settings.extraction.drain_budget_seconds
        while time.monotonic() < deadline:
            with engine.database.read() as db:
                waiting = messages.waiting_live(db, namespaces, _DRAIN_BATCH, with_model=self._has_model)
                if not waiting and self._has_model and not engine.worker:  # else nobody would get to an import's
                    waiting = messages.awaiting_model(db, _DRAIN_BATCH)
            ready = self._unleased([row for row in waiting if row["attempts"]])[:1]
            ids = [row["message"] for row in waiting if not row["attempts"] and row["message"] != but]
            ids = ids or [row["message"] for row in ready if row["message"] != but]
            if not ids or engine.slot.is_coming(self.settings.embedding.model):
                return
            try:
                self._capture(ids, patience=min(0.25, deadline - time.monotonic()), lease=False)
            except Busy:
                return
            except Exception as error:  # the recall must go on; the queue keeps the messages, and health shows why
                log.error("Capture failed. %s", cause_of(error), exc_info=not isinstance(error, MemTetherError))
                return

    def _take(self, writer: Writer, incoming: Incoming) -> int | None:
        """Store a message and queue it for capture, unless it is off the record, taken before or erased."""
        db, principal = writer.db, self.principal
        if incoming.identity and not messages.first_sight(db, incoming.identity, incoming.import_id):
            return None
        if off_the_record(incoming.text) or erasure.is_buried(db, self._tombstone(incoming.namespace, incoming.text)):
            return None
        values = {
            name: getattr(incoming, name) for name in ("ref", "namespace", "conversation", "speaker", "text", "time")
        }
        values |= {"source": principal.name, "owner": principal.owner, "private": self._is_private}
        values |= {"created_at": writer.now, "import_id": incoming.import_id}
        in_project = bool(incoming.personal_namespace) or incoming.namespace.startswith(PROJECT_PREFIX)
        values["at_work"] = incoming.at_work or in_project
        kept = incoming.import_id or duration_micros(self.settings.storage.message_retention) != 0
        id = sql.insert(db, "messages", values | {"search_text": writer.index_text(incoming.text) if kept else ""})
        rights = {"tags": sql.as_json(principal.tags), "types": sql.as_json(principal.types)}
        entry = {"message": id, "live": incoming.import_id is None, "queued_at": writer.now}
        sql.insert(db, "capture_queue", entry | rights | {"personal_namespace": incoming.personal_namespace})
        return id

    def _capture(
        self, ids: Sequence[int], *, llm: "Llm | None" = None, patience: float | None = None, lease: bool = True
    ) -> dict[int, list[Settled]]:
        """Judge queued messages outside the write lock, then commit the result together with the dequeue."""
        database, now = self._engine.database, to_micros(self._engine.clock())
        if lease:
            with database.write(durable=False, patience=patience) as db:
                ids = messages.lease(db, ids, now, now + _LEASE)
        with database.read() as db:
            queued = messages.queued(db, ids)
        try:
            return self._judge_and_store(queued, llm, patience) if queued else {}
        except Busy:
            raise
        except Exception as error:
            delay = min(SECOND * 2 ** min(max(row["attempts"] for row in queued), 20), _LONGEST_RETRY)
            with database.write(durable=False, patience=patience) as db:
                messages.release(db, ids, cause_of(error), now + delay)
            raise

    def _judge_and_store(
        self, queued: list[Row], llm: "Llm | None", patience: float | None
    ) -> dict[int, list[Settled]]:
        engine, settings = self._engine, self.settings
        embedder = engine.embedder
        vectors = embedder.embed([row["text"] for row in queued]) if embedder else None
        judged = [
            (row, self._vetoed(row, candidate))
            for row, candidates in zip(queued, extract(engine, queued, llm), strict=True)
            for candidate in self._not_yet_kept(row, candidates)
        ]
        grades = [grade(candidate.confidence, candidate.veto, settings.memory) for _, candidate in judged]
        drafts = {
            number: replace(self._draft(row, candidate), suggested=grades[number] == "suggested")
            for number, (row, candidate) in enumerate(judged)
            if grades[number] != "rejected"
        }
        lacks_model = embedder is None and engine.slot.name(settings.embedding.model) is not None
        by_llm = llm and settings.llm.judge and not any(row["private"] for row in queued)
        batch = Batch(engine, list(drafts.values()), partial(compare, engine, llm) if llm and by_llm else None)
        ids = [row["id"] for row in queued]
        keeps_none = duration_micros(settings.storage.message_retention) == 0
        unkept = [row["id"] for row in queued if row["live"] and (keeps_none or off_the_record(row["text"]))]
        with self._transaction(patience=patience) as writer:
            db = writer.db
            still_queued = messages.queued(db, ids)
            if [row["awaits_model"] for row in still_queued] != [row["awaits_model"] for row in queued]:
                # Another worker, or an erase, got to some first. The rest is judged again at once.
                messages.unlease(db, [row["id"] for row in still_queued])
                return {}
            (messages.await_model if lacks_model else messages.dequeue)(db, ids)
            for row in queued:
                if row["awaits_model"]:
                    registry.drop_unkept_captures(db, row["id"])
                    memories.drop_suggestions_from(db, row["id"])
            settled = dict(zip(drafts, batch.store(writer), strict=True))
            results: dict[int, list[Settled]] = {id: [] for id in ids}
            for number, (row, candidate) in enumerate(judged):
                self._log_capture(writer, row, candidate, settled.get(number))
                if number in settled:
                    results[row["id"]].append(settled[number])
            for number, row in enumerate(queued):
                if row["import_id"]:
                    registry.count_imported(db, row["import_id"], 0, sum(each.created for each in results[row["id"]]))
                if embedder and vectors is not None:
                    save_vector(db, "messages", row["id"], embedder, vectors[number])
            if messages.delete(db, unkept):
                upkeep.mark_dropped(db)
        self._announce(list(settled.values()), batch)
        if settled and not engine.worker:
            self._refresh_projections()
        return results

    def _not_yet_kept(self, message: Row, candidates: list[Candidate]) -> list[Candidate]:
        """A second judgement leaves alone what the first one kept, which the user may have changed since."""
        if not message["awaits_model"]:
            return candidates
        with self._engine.database.read() as db:
            kept = registry.kept_spans(db, message["id"])
        return [each for each in candidates if not any(each.start < end and start < each.end for start, end in kept)]

    def _vetoed(self, message: Row, candidate: Candidate) -> Candidate:
        """Add the vetoes that only Hub knows of."""
        if candidate.veto:
            return candidate
        if (types := json.loads(message["types"])) and candidate.type not in types:
            return replace(candidate, veto=reasons.say("type_not_allowed"))
        with self._engine.database.read() as db:
            if erasure.is_buried(db, self._tombstone(_target(message, candidate), candidate.text)):
                return replace(candidate, veto=reasons.say("erased"))
        return candidate

    def _draft(self, message: Row, candidate: Candidate) -> Draft:
        tags, types = (tuple(json.loads(message[name])) for name in ("tags", "types"))
        author = Principal(
            message["source"], message["owner"], tags=tags, types=types, private=bool(message["private"])
        )
        return self._draft_by(author, message, candidate, _target(message, candidate))

    def _draft_by(self, author: Principal, message: Row, candidate: Candidate, namespace: str) -> Draft:
        said_at, since = message["time"], to_micros(candidate.valid_from)
        return Draft(
            self._engine.guard.admit(candidate.text[: limits.CONTENT_CHARS])[0],
            candidate.type,
            namespace,
            candidate.confidence,
            valid_from=said_at if since is None else min(since, said_at),
            stated_at=said_at,
            author=author,
            tags=author.tags,
            speaker=message["speaker"],
            message=message["id"],
            import_id=message["import_id"],
            standing=standing.on_capture(candidate),
            rule=candidate.rule,
            personal=candidate.personal and author.shares(namespace),
            conversation=self._engine.digest("said in", message["source"], message["conversation"]),
        )

    def _log_capture(self, writer: Writer, message: Row, candidate: Candidate, settled: Settled | None) -> None:
        outcome = _outcome(settled)
        entry = {name: getattr(candidate, name) for name in ("type", "confidence", "veto", "reason")}
        entry |= {"at": writer.now, "namespace": _target(message, candidate), "client": message["source"]}
        entry |= {"message": message["id"], "span_start": candidate.start, "span_end": candidate.end}
        entry |= {"outcome": outcome, "memory": settled and settled.id, "config_version": self.settings.version}
        sql.insert(writer.db, "capture_log", entry)
        if message["live"]:
            debug(f"{outcome} {candidate.type} {candidate.confidence:.2f}: {self._engine.masked(candidate.text)!r}")


def _outcome(settled: Settled | None) -> str:
    if settled is None:
        return "rejected"
    if not settled.believed:
        return "suggested"
    return "created" if settled.created else "confirmed"


def _target(message: Row, candidate: Candidate) -> str:
    return str((candidate.personal and message["personal_namespace"]) or message["namespace"])
