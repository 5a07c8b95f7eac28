"""The user's second opinion on capture: suggestions, labels that the scorer learns from, and rescuing a reject."""

from collections.abc import Sequence
from dataclasses import replace

from memtether.capture import Candidate, Example, grade, retrain
from memtether.errors import InvalidInput, NotFound, Unavailable
from memtether.hub import checks, suggestions
from memtether.hub.base import Namespaces
from memtether.hub.batch import Batch
from memtether.hub.capturing import Capturing
from memtether.hub.engine import CACHE
from memtether.hub.extraction import candidate_for, utterance
from memtether.hub.principal import Principal
from memtether.hub.standing import on_approval
from memtether.models import UNBELIEVED, Doubt, Memory
from memtether.recall.associations import find_associations, learn_associations
from memtether.store import Row, memories, messages, registry, sql, versions

_DISMISSED = 100_000  # in one call


class Reviewing(Capturing):
    def suggestions(self, namespace: Namespaces = None, *, limit: int | None = None, offset: int = 0) -> list[Memory]:
        """The caller's own statements that may be worth keeping, best first."""
        scope = self._scope(namespace)
        self._prepare()
        with self._engine.database.read() as db:
            found = list(filter(self._may_see, memories.suggested(db, scope)))
        start = checks.count(offset, "offset", 0, 2**31)
        end = None if limit is None else start + checks.count(limit, "limit", 0, 2**31)
        return [self._memory(row) for row in found[start:end]]

    def approve(
        self, id: str, content: str | None = None, *, type: str | None = None, standing: bool | None = None
    ) -> Memory:
        """Make a suggestion a memory, in other words if given, and return it or the known one that it merged into.

        Left out, `standing` follows its wording.
        """
        self.principal.require_writer()
        self._prepare(vectors=True)
        with self._engine.database.read() as db:
            row = self._row(db, id)
            if versions.was_believed(db, id):
                return self.restore(id) if row["status"] == "dismissed" else self._memory(row)
        draft = suggestions.draft_of(row, self.principal)
        if content is not None:
            draft.content = self._engine.guard.admit(checks.content(content))[0]
            draft.author = replace(draft.author, model=self.principal.model)
        if type is not None:
            draft.type = checks.memory_type(type)
            self.principal.require_type(draft.type)
        (traits,) = self._engine.extractor.describe([draft.content])
        draft.standing = on_approval(traits) if standing is None else self._chosen(standing)
        batch = Batch(self._engine, [draft])
        with self._writing() as writer:
            self._own_row(writer, id, any_status=True)
            self._unbury(writer, draft.namespace, draft.content)
            suggestions.teach(writer, id, self._engine.masked(row["content"]), draft.type)
            (settled,) = batch.store(writer)
            return self._memory(memories.require(writer.db, settled.id))

    def dismiss(self, id: str | Sequence[str]) -> list[Memory]:
        """Turn down suggestions, or memories that should never have been kept. `restore` undoes it."""
        self._prepare()
        with self._writing() as writer:
            rows = [self._own_row(writer, each, any_status=True) for each in checks.names(id, "An id", _DISMISSED)]
            for row in rows:
                if row["status"] not in ("active", *UNBELIEVED):
                    raise InvalidInput(f"{row['id']} is already {row['status']}. To destroy it, erase it.")
                if row["status"] == "active":
                    self._not_the_users(row)
                suggestions.teach(writer, row["id"], self._engine.masked(row["content"]), "none")
            return [self._memory(suggestions.dismiss(writer, row)) for row in rows]

    def rejudge(self, namespace: Namespaces = None) -> list[Doubt]:
        """Judge captured memories again, and list those that would not be kept today, weakest first. None is changed.

        It passes over what the user has pinned, edited or approved, and memories whose messages are gone.
        """
        self.principal.require_admin()
        self._prepare(vectors=True)
        if self._engine.slot.is_coming(self.settings.embedding.model) or not self._has_model:
            raise Unavailable("Judging memories again needs the model, which is not loaded. Run `memtether doctor`.")
        with self._engine.database.read() as db:
            rows = memories.captured(db, self._scope(self.namespaces() if namespace is None else namespace))
        doubts = filter(None, map(self._doubt, rows))
        return sorted(doubts, key=lambda doubt: doubt.confidence)

    def _doubt(self, row: Row) -> Doubt | None:
        with self._engine.database.read() as db:
            sources = messages.sources_of(db, row["id"])
        found = [candidate_for(self._engine, message, row["content"]) for message in sources]
        grades = [grade(each.confidence, each.veto, self.settings.memory) for each in found]
        said_in = {each["conversation"] for each, own in zip(sources, grades, strict=True) if own == "suggested"}
        if not found or "active" in grades or len(said_in) > 1:
            return None
        best = max(found, key=lambda each: each.confidence)
        return Doubt(self._memory(row), best.confidence, best.reason)

    def label_capture(self, id: int, keep: bool | None) -> None:
        """Mark a logged candidate as worth keeping or as junk; None takes the mark back."""
        logged, _, candidate = self._logged(id)
        with self._transaction() as writer:
            if keep is None:
                registry.delete_label(writer.db, id)
            else:
                label = logged["type"] if keep else "none"
                registry.save_label(writer.db, logged, writer.now, self._engine.masked(candidate.text), label)

    def rescue(self, id: int) -> Memory:
        """Store a candidate that capture rejected, and learn from that."""
        logged, message, candidate = self._logged(id)
        author = Principal(message["source"], message["owner"], private=bool(message["private"]))
        draft = self._draft_by(author, message, replace(candidate, confidence=1.0), logged["namespace"])
        batch = Batch(self._engine, [draft])
        with self._writing() as writer:
            (settled,) = batch.store(writer)
            sql.update(writer.db, "capture_log", id, {"memory": settled.id})
            row = memories.require(writer.db, settled.id)
        self.label_capture(id, keep=True)
        return self._memory(row)

    def retrain(self) -> int:
        """Train capture's scorer again, for the present embedder and the user's labels. Returns their number.

        An embedder other than the default also learns recall's associations here.
        """
        self.principal.require_admin()
        with self._engine.database.read() as db:
            corrections = [Example(row["text"], row["label"]) for row in registry.labels(db)]
        embedder, cache = self._engine.embedder, self.home / CACHE
        retrain(embedder, cache, corrections)
        if embedder and not find_associations(embedder.name, cache):
            learn_associations(embedder, cache)
        return len(corrections)

    def _logged(self, id: int) -> tuple[Row, Row, Candidate]:
        """A log entry, its message, and its statement as capture words it."""
        self.principal.require_admin()
        self._prepare()
        with self._engine.database.read() as db:
            if not (logged := registry.capture(db, checks.count(id, "An id", 0, 2**62))):
                raise NotFound(f"The capture {id} is not in the log, or its message is no longer kept.")
            message = messages.by_ids(db, [logged["message"]])[logged["message"]]
        start, end, said = logged["span_start"], logged["span_end"], utterance(message, self.settings.zone)
        as_logged = Candidate(message["text"][start:end], start, end, logged["type"], 0, "", None, None, False)
        (found,) = self._engine.extractor.extract([said], self.settings.extraction)
        candidate = next((each for each in found if (each.start, each.end) == (start, end)), as_logged)
        return logged, message, replace(candidate, type=logged["type"])
