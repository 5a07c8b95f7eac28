"""Listing, adding and changing memories on purpose."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from memtether import reasons
from memtether.clock import When
from memtether.conflicts import Verdict
from memtether.engine import checks, disputes, placement, revisions, sharing, standing
from memtether.engine.acceptances import proposing_reply
from memtether.engine.call import AsOf, Call, Names
from memtether.engine.comparison import Comparison
from memtether.engine.digests import Digests
from memtether.engine.drafts import Draft
from memtether.engine.housekeeper import Housekeeper
from memtether.engine.judgement import Judgement
from memtether.engine.ledger import Ledger, Writer
from memtether.engine.people import has_teammates
from memtether.engine.sealing import reseal_memory
from memtether.engine.settlement import Settlement
from memtether.errors import InvalidInput
from memtether.models import PROPOSED_BY, Memory, Message
from memtether.namespaces import person_of
from memtether.recall.mentions import is_about_this_project
from memtether.store import Database, conflicts, memories, messages, people
from memtether.store.records import MemoryFields, MemoryRecord
from memtether.store.scope import Scope

_ENDED = ("archived", "retired", "superseded")


@dataclass(frozen=True, kw_only=True)
class Details:
    """What a caller says of a memory besides its words, still unchecked. None leaves a thing as it is, or infers it."""

    type: str | None = None
    namespace: str | None = None
    confidence: float | None = None
    tags: Names | None = None
    attributes: Mapping[str, object] | None = None
    pinned: bool | None = None
    standing: bool | None = None
    owner: str | None = None
    personal: bool | None = None


@dataclass(frozen=True)
class Memories:
    database: Database
    ledger: Ledger
    digests: Digests
    judgement: Judgement
    comparison: Comparison
    housekeeper: Housekeeper

    def get(self, call: Call, id: str) -> Memory:
        with self.database.read() as db:
            return call.memory(call.visible(db, id))

    def listed(
        self, call: Call, scope: Scope, as_of: AsOf | None, limit: int | None, offset: int, *, archived: bool
    ) -> list[Memory]:
        page = None if limit is None else checks.size(limit, "limit"), checks.size(offset, "offset")
        with self.database.read() as db:
            if as_of:
                found = memories.as_of(db, scope, *as_of, *page)
            else:
                found = memories.listed(db, scope, ["active", "archived"] if archived else ["active"], *page)
        return list(map(call.memory, found))

    def history(self, call: Call, id: str) -> list[Memory]:
        with self.database.read() as db:
            return list(map(call.memory, memories.history(db, call.visible(db, id).id)))

    def sources(self, call: Call, id: str) -> list[Message]:
        with self.database.read() as db:
            memory, found = call.visible(db, id), []
            for row in filter(call.may_read, messages.sources_of(db, memory.id)):
                said = call.message(row)
                if PROPOSED_BY in memory.attributes and (reply := proposing_reply(db, row.id, memory.content)):
                    told = replace(said, id=reply.message or row.id, ref=None, speaker=None, role="assistant")
                    found.append(replace(told, text=reply.text, time=call.time(reply.time)))
                found.append(said)
        return found

    def namespaces(self, call: Call) -> list[str]:
        with self.database.read() as db:
            used = memories.namespaces(db)
        own = (name for name in used if call.caller.may_use(name) and person_of(name) in (None, call.caller.owner))
        return list(dict.fromkeys([call.namespace(), *own]))

    def namespace_for(self, call: Call, content: str, project: str | None, personal: bool | None) -> str:
        own, content = call.namespace(), checks.content(content)
        if personal is None:
            personal = self.judgement.traits(content).personal and not is_about_this_project(content)
        if personal:
            return own
        return call.namespace(project) if project else placement.named_project(call, own, content) or own

    def remember(self, call: Call, content: str, start: When | None, end: When | None, details: Details) -> Memory:
        draft = self._draft(call, content, details)
        draft.valid_to, valid_from = call.micros(end), call.micros(start)
        if valid_from is not None:
            draft.valid_from, draft.stated_at, draft.dated = valid_from, valid_from, True
        if draft.valid_to is not None and draft.valid_to <= draft.valid_from:
            raise InvalidInput("valid_to must be after valid_from, which is now unless you give it.")
        batch = self.comparison.of(call, [draft])
        with self.ledger.changing(call.caller) as writer:
            revisions.unbury(call, writer, self.digests.tombstones(draft.namespace, draft.content))
            (settled,) = batch.store(writer)
            row = writer.get(settled.id)
            # Saying it again shares nothing. Only the user's express wish changes who reads it.
            if details.personal is False and row.personal and not call.caller.model:
                row = sharing.share(writer, row, MemoryFields(personal=False))
            elif details.personal and draft.personal and not row.personal and not call.caller.model:
                row = sharing.keep_personal(writer, row.id)
        batch.announce([settled])
        return call.memory(row)

    def correct(self, call: Call, id: str, content: str, start: int | None, expected_version: int | None) -> Memory:
        turns_private = self._turns_private(call, id, content)
        with self.ledger.changing(call.caller) as writer:
            row = call.changeable(writer.db, id, expected_version)
            stored = revisions.new_wording(call, writer, self.digests, row, content)
            had_ended = row.status in _ENDED
            is_users_word = call.caller.model and (row.pinned or not row.by_model)
            if not is_users_word and not call.is_anothers(row):
                row = _corrected(call, writer, row, stored, start)
                row = sharing.keep_personal(writer, row.id) if turns_private else row
            elif row.content != stored:
                row = _challenged(call, writer, row, stored, start, personal=row.personal or turns_private)
        self.housekeeper.prepare(vectors=True)
        return call.memory(self._compared_again(call, row) if had_ended and row.status == "active" else row)

    def retire(self, call: Call, id: str, at: int | None, expected_version: int | None) -> Memory:
        with self.ledger.changing(call.caller) as writer:
            row = call.unless_anothers(call.changeable(writer.db, id, expected_version))
            if row.pinned:
                call.caller.require_user(
                    "The user pinned this memory. Ask them to retire it in the dashboard or the CLI."
                )
            end = writer.now if at is None else at
            if call.caller.model and not row.by_model and row.status == "active":
                disputes.ask_to_retire(writer, row, end)
                return call.memory(writer.get(row.id))
            return call.memory(revisions.retire(writer, call.unless_users_word(row), end))

    def archive(self, call: Call, id: str) -> Memory:
        with self.ledger.changing(call.caller) as writer:
            row = call.unless_users_word(call.changeable(writer.db, id))
            if row.status == "active":
                conflicts.drop_pending_on(writer.db, row.id)
                row = writer.change(row.id, "archived", status="archived")
            return call.memory(row)

    def revive(self, call: Call, id: str) -> Memory:
        with self.database.read() as db:
            seen = call.visible(db, id)
        batch = self.comparison.of(call, [_said_again(call, seen)] if seen.status in _ENDED else [])
        with self.ledger.changing(call.caller) as writer:
            row = call.unless_users_word(call.changeable(writer.db, id, seen.version, any_status=True))
            for settled in batch.store(writer) if row.status in _ENDED else ():
                row = writer.get(settled.id)
            return call.memory(row)

    def update(self, call: Call, id: str, details: Details) -> Memory:
        with self.ledger.changing(call.caller) as writer:
            row = call.changeable(writer.db, id)
            if row.owner != call.caller.owner and details.standing is not None:
                details = _adopt(call, writer, row, details)
            if details == Details():
                return call.memory(row)
            fields = _fields(call, call.unless_users_word(row), details, writer.now)
            if "namespace" in fields or fields.get("personal"):
                conflicts.drop_pending_on(writer.db, row.id)
            if _gains_readers(writer, row, fields):
                row = sharing.share(writer, row, fields)
            elif fields:
                row = writer.change(row.id, "updated", **fields)
            resealed = details.attributes and reseal_memory(writer, call.masking.guard, row)
            updated = call.memory(writer.get(row.id))
        if resealed:
            self.housekeeper.scrub_quietly()
        return updated

    def feedback(self, call: Call, id: str, reward: float, recall: str | None) -> Memory:
        reward = checks.share(reward, "reward")
        recall = None if recall is None else checks.name(recall, "A recall's id")
        with self.ledger.changing(call.caller) as writer:
            return call.memory(revisions.reward(call, writer, call.visible(writer.db, id), reward, "feedback", recall))

    def _turns_private(self, call: Call, id: str, content: str) -> bool:
        """Whether a correction brings private words into a shared memory. A person's of another's is meant for them."""
        with self.database.read() as db:
            row = call.visible(db, id)
        if row.personal or (row.owner != call.caller.owner and not call.caller.model):
            return False
        stored = call.masking.stored(checks.content(content))
        return stored != row.content and self._is_shared(call, row.namespace) and self.judgement.is_private(stored)

    def _compared_again(self, call: Call, row: MemoryRecord) -> MemoryRecord:
        """Set a memory that a correction has brought back against what was said while it was away."""
        batch = self.comparison.of(call, [replace(_said_again(call, row), stated_at=row.stated_at)])
        with self.ledger.changing(call.caller) as writer:
            if call.visible(writer.db, row.id).version == row.version:
                batch.store(writer)
            return writer.get(row.id)

    def _draft(self, call: Call, content: str, details: Details) -> Draft:
        """A statement that holds from now on, with whatever its caller left out inferred."""
        attributes = checks.attributes(details.attributes or {})
        stored, attributes = call.masking.guard.admit(revisions.on_record(call, content), attributes)
        named = None if details.type is None else call.type(details.type)
        namespace, traits = call.namespace(details.namespace), self.judgement.traits(stored)
        personal = self._is_shared(call, namespace) and self._is_personal(call, stored, details.personal)
        chosen = None if details.standing is None else standing.chosen(details.standing, call.caller)
        return Draft(
            stored,
            named or call.caller.nearest_type(traits.type),
            namespace,
            checks.share(details.confidence, "confidence"),
            valid_from=call.now,
            stated_at=call.now,
            author=call.author(details.owner),
            attributes=attributes,
            tags=call.tags(details.tags or ()),
            pinned=bool(details.pinned),
            dated=False,
            standing=chosen or standing.on_request(traits, named),
            personal=personal,
        )

    def _is_personal(self, call: Call, stored: str, said: bool | None) -> bool:
        """A model's word that a statement is about the project does not make it fit for teammates."""
        if said is None or (not said and call.caller.model):
            return self.judgement.is_private(stored)
        return said

    def _is_shared(self, call: Call, namespace: str) -> bool:
        """What the home's owner files in some other namespace is meant for whoever has that."""
        if call.caller.shares(namespace):
            return True
        with self.database.read() as db:
            return (not call.caller.admin or namespace == call.namespace()) and has_teammates(db, namespace)


def _adopt(call: Call, writer: Writer, row: MemoryRecord, details: Details) -> Details:
    """Make another person's memory a rule for the caller, or no longer one, and return what is left to change.

    The home's owner also sets it for someone who is only a name on memories and tokens, and was never added.
    """
    call.caller.require_user("Only the user takes up another person's rule. Ask them to do it in the CLI.")
    people.set_adopted(writer.db, call.caller.owner, row, adopted=bool(details.standing))
    acts_for_them = call.caller.admin and row.owner is not None and people.get(writer.db, row.owner) is None
    return details if acts_for_them else replace(details, standing=None)


def _gains_readers(writer: Writer, row: MemoryRecord, fields: MemoryFields) -> bool:
    if fields.get("personal", row.personal):
        return False
    return row.personal or ("namespace" in fields and has_teammates(writer.db, fields["namespace"]))


def _corrected(call: Call, writer: Writer, row: MemoryRecord, stored: str, start: int | None) -> MemoryRecord:
    corrected = revisions.reword(writer, row, stored, start)
    was_wrong = corrected is not row and stored != row.content
    return revisions.reward(call, writer, corrected, 0, "corrected") if was_wrong else corrected


def _challenged(
    call: Call, writer: Writer, row: MemoryRecord, stored: str, start: int | None, *, personal: bool
) -> MemoryRecord:
    """A model's correction of the user's word, or one person's of another's: a new memory, in conflict with that."""
    since = writer.now if start is None else start
    draft = Draft(stored, row.type, row.namespace, row.confidence, since, writer.now, call.author())
    draft = replace(draft, tags=row.tags, speaker=row.speaker, personal=personal)
    draft.standing = None if call.is_anothers(row) else standing.earned(row)
    new = writer.get(Settlement(writer, draft, call.settings).among([]).id)
    if row.status == "active" and not (personal and row.owner != new.owner):
        disputes.queue(
            writer,
            row,
            new,
            Verdict(0, 1, reasons.say("teammate_corrected" if call.is_anothers(row) else "model_corrected")),
        )
    return writer.get(new.id)


def _said_again(call: Call, row: MemoryRecord) -> Draft:
    """An ended memory as a statement that it holds now."""
    author = replace(call.caller, owner=row.owner, private=row.private)
    draft = Draft(row.content, row.type, row.namespace, row.confidence, call.now, call.now, author)
    return replace(draft, speaker=row.speaker, personal=row.personal, dated=False, revives=row.id)


def _fields(call: Call, row: MemoryRecord, details: Details, now: int) -> MemoryFields:
    fields = MemoryFields()
    if details.type is not None:
        fields["type"] = call.type(details.type)
    if details.pinned is not None:
        fields |= MemoryFields(pinned=bool(details.pinned), renewed_at=now)
    if details.pinned and row.status == "archived":
        fields["status"] = "active"
    if details.pinned and row.standing_reason == standing.CLEARED:
        fields["standing_reason"] = None
    if details.standing is not None:
        fields |= standing.columns(standing.chosen(details.standing, call.caller))
    if details.personal is not None:
        call.caller.require_user("Only the user shares a memory or takes it back. Ask them to run `memtether share`.")
        fields["personal"] = bool(details.personal)
    if details.tags is not None:
        fields["tags"] = call.tags(details.tags)
    if details.attributes is not None:
        fields["attributes"] = call.masking.guard.admit("", checks.attributes(details.attributes))[1]
    if details.confidence is not None:
        fields["confidence"] = checks.share(details.confidence, "confidence")
    if details.namespace is not None and call.namespace(details.namespace) != row.namespace:
        fields["namespace"] = call.namespace(details.namespace)
    return fields
