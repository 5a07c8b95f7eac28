"""The user's second opinion on capture: suggestions, labels that the scorer learns from, and rescuing a reject."""

from collections.abc import Sequence
from dataclasses import replace

from memtether import limits
from memtether.capture import Candidate, Example, grade, retrain
from memtether.errors import Forbidden, InvalidInput, NotFound, Unavailable
from memtether.hub import checks, suggestions
from memtether.hub.base import Namespaces
from memtether.hub.batch import Batch
from memtether.hub.capturing import Capturing
from memtether.hub.engine import CACHE
from memtether.hub.extraction import candidate_for, utterance
from memtether.hub.principal import Principal
from memtether.hub.settling import Draft
from memtether.hub.standing import on_approval
from memtether.models import UNBELIEVED, Doubt, Memory
from memtether.recall.associations import find_associations, learn_associations
from memtether.store import Row, memories, messages, registry, sql, versions
from memtether.store.scope import Scope
from memtether.store.versions import Writer


class Reviewing(Capturing):
    def suggestions(
        self, namespace: Namespaces = None, *, limit: int | None = None, offset: int = 0, dismissed: bool = False
    ) -> list[Memory]:
        """The caller's own statements that may be worth keeping, best first; or the dismissed ones, latest first."""
        scope = self._scope(namespace)
        start = checks.count(offset, "offset", 0, 2**31)
        end = None if limit is None else start + checks.count(limit, "limit", 0, 2**31)
        self._prepare()
        with self._engine.database.read() as db:
            found = memories.dismissed(db, scope) if dismissed else memories.suggested(db, scope)
        return [self._memory(row) for row in list(filter(self._may_see, found))[start:end]]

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
            was_believed = versions.was_believed(db, id)
        if row["status"] == "active" and (content, type, standing) == (None, None, None):
            return self._memory(row)
        if was_believed and row["status"] != "suggested":
            raise InvalidInput(f"{id} is no suggestion: it is {row['status']}. Correct, update or restore it instead.")
        if row["status"] == "dismissed" and self.principal.model:
            raise Forbidden("The user dismissed this. Only they can bring it back, in the dashboard or the CLI.")
        draft = self._approved(row, content, type, standing)
        batch = Batch(self._engine, [draft])
        with self._writing() as writer:
            self._still(writer, row)
            self._unbury(writer, draft.namespace, draft.content)
            suggestions.teach(writer, id, self._engine.masked(row["content"]), draft.type)
            (settled,) = batch.store(writer)
            if settled.id == id:
                writer.log(id, "approved")
            return self._memory(memories.require(writer.db, settled.id))

    def dismiss(self, id: str | Sequence[str]) -> list[Memory]:
        """Turn down suggestions, or memories that should never have been kept. `undo_review` takes it back."""
        self._prepare()
        with self._writing() as writer:
            rows = [self._to_dismiss(writer, each) for each in checks.names(id, "An id", limits.REVIEWED)]
            for row in rows:
                suggestions.teach(writer, row["id"], self._engine.masked(row["content"]), "none")
            return [self._memory(row) for row in suggestions.dismiss(writer, rows)]

    def rejudge(self, namespace: Namespaces = None) -> list[Doubt]:
        """Judge captured memories again, and list those that would not be kept today, weakest first. None is changed.

        It passes over what the user has pinned, edited or approved, and memories whose messages are gone.
        """
        self.principal.require_admin()
        self._prepare(vectors=True)
        if self._engine.slot.is_coming(self.settings.embedding.model) or not self._has_model:
            raise Unavailable("Judging memories again needs the model, which is not loaded. Run `memtether doctor`.")
        with self._engine.database.read() as db:
            rows = [row for scope in self._each_scope(namespace) for row in memories.captured(db, scope)]
        doubts = filter(None, map(self._doubt, rows))
        return sorted(doubts, key=lambda doubt: doubt.confidence)

    def undo_rejudge(self, namespace: Namespaces = None) -> list[Memory]:
        """Bring back the memories that were last dismissed in one go. Dismissed suggestions are left alone."""
        self.principal.require_admin()
        with self._engine.database.read() as db:
            dismissed = [row for scope in self._each_scope(namespace) for row in memories.dismissed(db, scope)]
            former = [row for row in dismissed if versions.was_believed(db, row["id"])]
        latest = max((row["renewed_at"] for row in former), default=None)
        return self.undo_review([row["id"] for row in former if row["renewed_at"] == latest])

    def _each_scope(self, namespace: Namespaces) -> list[Scope]:
        """For an operation that covers every namespace unless some are named."""
        return [self._scope(each) for each in (self.namespaces() if namespace is None else [namespace])]

    def _approved(self, suggestion: Row, content: str | None, type: str | None, standing: bool | None) -> Draft:
        draft = suggestions.draft_of(suggestion, self.principal)
        if content is not None:
            draft.content = self._engine.guard.admit(checks.content(content))[0]
            draft.author = replace(draft.author, model=self.principal.model)
        if type is not None:
            draft.type = checks.memory_type(type)
            self.principal.require_type(draft.type)
        if standing is None:
            (traits,) = self._engine.extractor.describe([draft.content])
            draft.standing = on_approval(traits)
        else:
            draft.standing = self._chosen(standing)
        return draft

    def _to_dismiss(self, writer: Writer, id: str) -> Row:
        row = self._own_row(writer, id, any_status=True)
        if row["status"] not in ("active", *UNBELIEVED):
            raise InvalidInput(f"{id} is already {row['status']}. To destroy it, erase it.")
        if row["owner"] != self.principal.owner and not self.principal.admin:
            raise Forbidden("This memory is another person's, so only they can dismiss it. If it is wrong, retire it.")
        return self._not_the_users(row) if row["status"] == "active" else row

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
