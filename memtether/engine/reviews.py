"""The user's second opinion on capture: suggestions, labels that the scorer learns from, and rescuing a reject."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from memtether import limits, reasons
from memtether.capture import Candidate, grade, retrain
from memtether.capture.candidates import vetoed
from memtether.engine import checks, placement, revisions, standing, suggestions
from memtether.engine.call import Call, Names, Namespaces
from memtether.engine.caller import Caller
from memtether.engine.comparison import Comparison
from memtether.engine.digests import Digests
from memtether.engine.drafts import Draft
from memtether.engine.inbox import captured_draft
from memtether.engine.judgement import Judgement
from memtether.engine.ledger import Ledger
from memtether.errors import Forbidden, InvalidInput, NotFound, StaleVersion, Unavailable
from memtether.models import PROPOSED_BY, UNBELIEVED, Doubt, Memory
from memtether.privacy.authorship import human_text
from memtether.recall.associations import find_associations, learn_associations
from memtether.store import Connection, Database, logs, memories, messages, versions
from memtether.store.records import CaptureRecord, MemoryRecord, MessageRecord
from memtether.text import words

_SAME_PART = 0.8  # of the shorter text's words


@dataclass(frozen=True)
class Reviews:
    database: Database
    ledger: Ledger
    digests: Digests
    judgement: Judgement
    comparison: Comparison

    def listed(
        self, call: Call, namespace: Namespaces, limit: int | None, offset: int, *, dismissed: bool
    ) -> list[Memory]:
        scope, start = call.scope(namespace), checks.size(offset, "offset")
        end = None if limit is None else start + checks.size(limit, "limit")
        with self.database.read() as db:
            found = memories.dismissed(db, scope) if dismissed else memories.suggested(db, scope)
        return [call.memory(row) for row in list(filter(call.may_see, found))[start:end]]

    def approve(self, call: Call, id: str, content: str | None, type: str | None, as_rule: bool | None) -> Memory:
        with self.database.read() as db:
            row = call.visible(db, id)
            was_believed = versions.was_believed(db, id)
        if row.status == "active" and (content, type, as_rule) == (None, None, None):
            return call.memory(row)
        if was_believed and row.status != "suggested":
            raise InvalidInput(f"{id} is no suggestion: it is {row.status}. Correct, update or restore it instead.")
        if row.status == "dismissed":
            call.caller.require_user(
                "The user dismissed this. Only they can bring it back, in the dashboard or the CLI."
            )
        draft = self._approved(call, row, content, type, as_rule)
        batch = self.comparison.of(call, [draft])
        with self.ledger.changing(call.caller) as writer:
            _unreviewed(call, writer.db, row)
            revisions.unbury(call, writer, self.digests.tombstones(draft.namespace, draft.content))
            suggestions.teach(writer, id, call.masking.masked(row.content), draft.type)
            (settled,) = batch.store(writer)
            if settled.id == id:
                writer.log(id, "approved")
            return call.memory(writer.get(settled.id))

    def dismiss(self, call: Call, ids: Names) -> list[Memory]:
        with self.ledger.changing(call.caller) as writer:
            rows = [_dismissable(call, writer.db, id) for id in checks.ids(ids, limits.REVIEWED)]
            for row in rows:
                suggestions.teach(writer, row.id, call.masking.masked(row.content), "none")
            return list(map(call.memory, suggestions.dismiss(writer, rows)))

    def undo(self, call: Call, ids: Names) -> list[Memory]:
        call.caller.require_user("Only the user takes a review back. Ask them to do it in the dashboard or the CLI.")
        with self.database.read() as db:
            seen = [call.visible(db, id) for id in checks.ids(ids, limits.REVIEWED)]
            revivals = suggestions.revivals(db, seen, call.caller)
        batch = self.comparison.of(call, revivals)
        with self.ledger.changing(call.caller) as writer:
            rows = [_unreviewed(call, writer.db, row) for row in seen]
            revived = {draft.revives: settled.id for draft, settled in zip(revivals, batch.store(writer), strict=True)}
            for row in rows:
                suggestions.undo_review(writer, row)
            return [call.memory(writer.get(revived.get(row.id, row.id))) for row in rows]

    def rejudge(self, call: Call, namespaces: Sequence[Names]) -> list[Doubt]:
        if self.judgement.model_is_coming or self.judgement.model_failed:
            raise Unavailable("Judging memories again needs the model, which is not loaded. Run `memtether doctor`.")
        with self.database.read() as db:
            rows = [row for each in namespaces for row in memories.captured(db, call.scope(each)) if call.is_own(row)]
        doubts = filter(None, (self._doubt(call, row) for row in rows if PROPOSED_BY not in row.attributes))
        return sorted(doubts, key=lambda doubt: doubt.confidence)

    def undo_rejudge(self, call: Call, namespaces: Sequence[Names]) -> list[Memory]:
        with self.database.read() as db:
            dismissed = [row for each in namespaces for row in memories.dismissed(db, call.scope(each))]
            former = [row for row in dismissed if versions.was_believed(db, row.id)]
        latest = max((row.renewed_at for row in former), default=None)
        return self.undo(call, [row.id for row in former if row.renewed_at == latest])

    def label(self, call: Call, capture: int, keep: bool | None) -> None:
        logged, _, candidate = self._logged(call, capture)
        with self.ledger.transaction(call.caller) as writer:
            if keep is None:
                logs.delete_label(writer.db, capture)
            else:
                text = call.masking.masked(candidate.text)
                suggestions.save_label(writer, logged, text, logged.type if keep else "none")

    def rescue(self, call: Call, capture: int) -> Memory:
        logged, message, candidate = self._logged(call, capture)
        author = Caller(message.source, message.owner, private=message.private)
        sure = replace(candidate, confidence=1.0)
        draft = captured_draft(call, self.digests, author, message, sure, logged.namespace)
        with self.database.read() as db:
            draft.personal = placement.is_kept_from_teammates(db, self.judgement, message, sure, logged.namespace)
        batch = self.comparison.of(call, [draft])
        with self.ledger.changing(call.caller) as writer:
            (settled,) = batch.store(writer)
            logs.note_rescued(writer.db, capture, settled.id)
            suggestions.save_label(writer, logged, call.masking.masked(candidate.text), logged.type)
            return call.memory(writer.get(settled.id))

    def retrain(self) -> int:
        corrections, embedder, cache = self.judgement.corrections(), self.judgement.embedder, self.judgement.cache
        retrain(embedder, cache, corrections)
        if embedder and not find_associations(embedder.name, cache):
            learn_associations(embedder, cache)
        return len(corrections)

    def _approved(
        self, call: Call, row: MemoryRecord, content: str | None, type: str | None, as_rule: bool | None
    ) -> Draft:
        draft = suggestions.draft_of(row, call.caller)
        if content is not None:
            draft.content = call.masking.stored(checks.content(content))
            draft.author = replace(draft.author, model=call.caller.model)
        if type is not None:
            draft.type = call.type(type)
        if as_rule is not None:
            draft.standing = standing.chosen(as_rule, call.caller)
        elif PROPOSED_BY not in row.attributes:  # an assistant's "always" makes no rule
            draft.standing = standing.on_approval(self.judgement.traits(draft.content))
        return draft

    def _doubt(self, call: Call, row: MemoryRecord) -> Doubt | None:
        with self.database.read() as db:
            sources = messages.sources_of(db, row.id)
        typed = [message._replace(text=human_text(message.text)) for message in sources]
        found = [_part_stating(row.content, own) for own in self.judgement.extract(call, typed)]
        grades = [grade(each.confidence, each.veto, call.settings.memory) for each in found]
        said_in = {each.conversation for each, own in zip(sources, grades, strict=True) if own == "suggested"}
        if not found or "active" in grades or len(said_in) > 1:
            return None
        best = max(found, key=lambda each: each.confidence)
        return Doubt(call.memory(row), best.confidence, best.reason)

    def _logged(self, call: Call, capture: int) -> tuple[CaptureRecord, MessageRecord, Candidate]:
        """A log entry, its message, and its statement as capture words it."""
        with self.database.read() as db:
            logged = logs.capture(db, checks.row_id(capture))
            if logged is None:
                raise NotFound(f"The capture {capture} is not in the log, or its message is no longer kept.")
            message = messages.by_ids(db, [logged.message])[logged.message]
        span = logged.span_start, logged.span_end
        as_logged = Candidate(message.text[slice(*span)], *span, logged.type, 0, "", None, None, False)
        (found,) = self.judgement.extract(call, [message])
        candidate = next((each for each in found if (each.start, each.end) == span), as_logged)
        return logged, message, replace(candidate, type=logged.type)


def _unreviewed(call: Call, db: Connection, seen: MemoryRecord) -> MemoryRecord:
    """A row that was read before the lock was taken, if nobody has reviewed it since."""
    row = call.changeable(db, seen.id, any_status=True)
    if row.status != seen.status:
        raise StaleVersion(f"{row.id} has just become {row.status}. Read it again, then retry.")
    return row


def _dismissable(call: Call, db: Connection, id: str) -> MemoryRecord:
    row = call.changeable(db, id, any_status=True)
    if row.status not in ("active", *UNBELIEVED):
        raise InvalidInput(f"{id} is already {row.status}. To destroy it, erase it.")
    if row.owner != call.caller.owner and not call.caller.admin:
        raise Forbidden("This memory is another person's, so only they can dismiss it. If it is wrong, retire it.")
    return call.unless_users_word(row) if row.status == "active" else row


def _part_stating(content: str, candidates: Sequence[Candidate]) -> Candidate:
    """Today's judgement of the part of a message that a memory came from, however the message was cut then."""
    wanted = set(words(content))

    def shared(candidate: Candidate) -> float:
        own = set(words(candidate.text))
        return len(own & wanted) / max(min(len(own), len(wanted)), 1)

    overlapping = [each for each in candidates if shared(each) >= _SAME_PART]
    unfound = vetoed(content, 0, 0, reasons.say("not_a_statement"))
    return max(overlapping, key=lambda each: each.confidence, default=unfound)
