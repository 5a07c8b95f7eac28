"""Fitting a new statement among the known ones: merged, superseding, queued or side by side."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from memtether import reasons
from memtether.clock import FOREVER
from memtether.conflicts import Outcome, Verdict, decide
from memtether.hub import standing
from memtether.hub.disputes import queue, successor, supersede, takeover
from memtether.hub.listing import Listing
from memtether.hub.principal import Principal
from memtether.hub.standing import Mark
from memtether.models import UNBELIEVED, USER_ID, MemoryType
from memtether.settings import Settings
from memtether.store import Row, conflicts, memories, messages, sql, timeline, versions
from memtether.store.timeline import Segment
from memtether.store.versions import Writer
from memtether.text import words

_WORTH_LOGGING = 0.05
_REPLACED_BEFORE = Verdict(0, 1, reasons.say("replaced_before"))


@dataclass(slots=True)
class Draft:
    """A statement on its way to becoming a memory. `content` is in its stored form."""

    content: str
    type: MemoryType
    namespace: str
    confidence: float
    valid_from: int
    stated_at: int  # the latest time at which it is said to hold
    author: Principal
    valid_to: int | None = None
    attributes: dict[str, str] = field(default_factory=dict)
    tags: Sequence[str] = ()
    speaker: str | None = None
    pinned: bool = False
    message: int | None = None
    import_id: str | None = None
    listing: Listing | None = None  # for a ready-made memory
    settled: bool = False  # already judged against the rest of its listing
    dated: bool = True  # False if `valid_from` is only the time of the call
    suggested: bool = False  # too doubtful to be a memory on this sighting alone
    standing: Mark = None
    rule: float = 0.0  # the chance that it is meant for every conversation from now on
    conversation: str | None = None  # a digest of the one it was said in
    suggestion: str | None = None  # the id of the suggestion that it makes a memory of
    personal: bool = False  # about its author, in a namespace that others read
    revives: str | None = None  # the id of the ended memory that it brings back

    @property
    def segment(self) -> Segment:
        return Segment(self.content, self.valid_from, FOREVER if self.valid_to is None else self.valid_to)

    def columns(self) -> dict[str, object]:
        """What a new row takes from it, besides its segment."""
        values = {name: getattr(self, name) for name in ("namespace", "type", "confidence", "speaker", "pinned")}
        return values | {
            "attributes": sql.as_json(self.attributes),
            "tags": sql.as_json(self.tags),
            "owner": self.author.owner,
            "source": self.author.name,
            "private": self.author.private,
            "personal": self.personal,
            "by_model": self.author.model,
            **standing.columns(self.standing),
            "stated_at": self.stated_at,
            "conversation": self.conversation,
            "import_id": self.import_id,
        }

    def repeats(self, row: Row) -> bool:
        """Whether it was said in another conversation than the one that last stated a memory."""
        return None not in (self.conversation, row["conversation"]) and self.conversation != row["conversation"]


class Settled(NamedTuple):
    id: str
    created: bool
    replacements: int
    believed: bool = True  # False for a suggestion


def may_meet(draft: Draft, row: Row) -> bool:
    """Whether a draft is judged against a memory: never one that its author cannot see, or that is of another time."""
    author = draft.author
    if row["id"] == draft.revives:
        return False
    if (row["namespace"], row["speaker"], row["private"]) != (draft.namespace, draft.speaker, author.private):
        return False
    if (user := draft.attributes.get(USER_ID)) and json.loads(row["attributes"]).get(USER_ID, user) != user:
        return False
    if author.types and row["type"] not in author.types:
        return False
    if author.tags and set(author.tags).isdisjoint(json.loads(row["tags"])):
        return False
    if row["owner"] != author.owner and (row["status"] in UNBELIEVED or row["personal"] or draft.personal):
        return False
    if row["owner"] != author.owner and {"i", "my", "me", "我", "我的"} & set(words(draft.content)):
        return False
    row_end = FOREVER if row["valid_to"] is None else row["valid_to"]
    if max(draft.stated_at, row["valid_from"]) >= row_end:
        return False
    return draft.valid_to is None or bool(row["valid_from"] < draft.valid_to)


@dataclass(frozen=True, slots=True)
class Settlement:
    """One draft being stored."""

    writer: Writer
    draft: Draft
    settings: Settings

    def among(self, related: list[tuple[Row, Verdict]]) -> Settled:
        related = [each for each in self._with_successor(related) if not self._listed_beside(*each)]
        # Earliest first, so that a statement arriving late is ended by its direct successor.
        related = sorted(related, key=lambda each: each[0]["stated_at"])
        judged = [(row, verdict, self._outcome(row, verdict)) for row, verdict in related]
        twins = [
            (row, verdict) for row, verdict, outcome in judged if outcome == "same" and self._unbroken(row, related)
        ]
        if twins:
            row, verdict = max(twins, key=lambda each: each[1].same)
            self._log(row, row, verdict, "same")
            own = self._merge(row)
        else:
            own = self._revive(self.draft.revives) if self.draft.revives else self._create()
        if self.draft.message is not None:
            messages.link(self.writer.db, own["id"], self.draft.message)
        if self.draft.listing:
            self.draft.listing.ids.add(own["id"])
        if twins:
            changes = [each for each in judged if self._is_announced(each[1]) and each[2] == "supersede"]
            return Settled(own["id"], False, sum(self._meet(own["id"], *each) for each in changes))
        return Settled(own["id"], True, sum(self._meet(own["id"], *each) for each in judged if each[2] != "same"))

    def would_merge(self, related: list[tuple[Row, Verdict]]) -> bool:
        return any(self._outcome(row, verdict) == "same" and self._unbroken(row, related) for row, verdict in related)

    def _with_successor(self, related: list[tuple[Row, Verdict]]) -> list[tuple[Row, Verdict]]:
        """A revived memory is known to clash with what took its place, whatever the judge makes of the two."""
        heir = successor(self.writer.db, self.draft.revives) if self.draft.revives else None
        if heir is None or not may_meet(self.draft, heir):
            return related
        if any(row["id"] == heir["id"] and self._outcome(row, verdict) == "same" for row, verdict in related):
            return related
        return [*(each for each in related if each[0]["id"] != heir["id"]), (heir, _REPLACED_BEFORE)]

    def _listed_beside(self, row: Row, verdict: Verdict) -> bool:
        """Whether one file gives both as true. The order of its rows says nothing about which is the newer."""
        draft = self.draft
        if not draft.listing or row["id"] not in draft.listing.ids:
            return False
        if draft.settled:
            return bool(row["content"] != draft.content)
        dated = draft.listing.dates_differ(draft.stated_at, draft.valid_to, row)
        return not dated and self._outcome(row, verdict) != "same"

    def _unbroken(self, twin: Row, related: list[tuple[Row, Verdict]]) -> bool:
        """Whether nothing else held between the draft and a later memory that says the same."""
        return not any(
            self._is_sure(verdict) and self.draft.stated_at < row["valid_from"] < twin["valid_from"]
            for row, verdict in related
        )

    def _is_sure(self, verdict: Verdict) -> bool:
        return verdict.replaces >= self.settings.conflicts.replace_threshold

    def _is_announced(self, verdict: Verdict) -> bool:
        """The wording of a revived memory is old news."""
        return verdict.announced and not self.draft.revives

    def _meet(self, id: str, known: Row, verdict: Verdict, outcome: Outcome) -> bool:
        """Set the new memory against a known one, and say whether either was replaced."""
        own = memories.require(self.writer.db, id)
        old, new = (own, known) if self._is_late_for(known) else (known, own)
        self._log(old, new, verdict, outcome, known=known)
        if outcome == "queue":
            if old["status"] == new["status"] == "active":
                if not conflicts.pending_between(self.writer.db, old["id"], new["id"]):
                    queue(self.writer, old, new, verdict, doubtful=not self._is_sure(verdict))
                return False
            # Nobody need be asked about what is past, so time decides, unless that would end a known, active memory.
            if self._is_sure(verdict) and not self._protected(known) and (old is own or old["status"] != "active"):
                outcome = "supersede"
        if outcome != "supersede" or (old["valid_to"] is not None and old["valid_to"] <= takeover(old, new)):
            return False
        supersede(self.writer, old, new, verdict)
        return True

    def _is_late_for(self, row: Row) -> bool:
        return bool(self.draft.stated_at < row["stated_at"])

    def _protected(self, row: Row) -> bool:
        """Whether the earlier of the draft and this memory can be replaced only by a person."""
        draft = self.draft
        if row["owner"] != draft.author.owner:
            return True
        if self._is_late_for(row):
            return bool(draft.pinned or (row["by_model"] and not draft.author.model))
        return bool(row["pinned"] or (draft.author.model and not row["by_model"]))

    def _outcome(self, row: Row, verdict: Verdict) -> Outcome:
        draft = self.draft
        outcome = decide(
            verdict.same,
            verdict.replaces,
            old_confidence=row["confidence"],
            new_confidence=draft.confidence,
            imported=draft.import_id is not None,
            protected=self._protected(row),
            announced=self._is_announced(verdict),
            settings=self.settings.conflicts,
        )
        if outcome == "same":
            known = json.loads(row["attributes"])
            differs = any(known.get(name, value) != value for name, value in draft.attributes.items())
            if differs or draft.valid_to not in (None, row["valid_to"]):
                return "coexist"
        return outcome

    def _create(self) -> Row:
        draft = self.draft
        values = draft.columns() | {"renewed_at": self._renewed_at}
        if draft.suggestion is None:
            return self.writer.create(draft.segment, values)
        suggestion = memories.require(self.writer.db, draft.suggestion)
        return self.writer.revise(suggestion, [draft.segment], "created", status="active", **values)

    def _revive(self, id: str) -> Row:
        writer = self.writer
        row = memories.require(writer.db, id)
        if row["status"] == "active":
            return row
        segments = versions.last_timeline(writer.db, row)
        if row["status"] not in ("archived", "dismissed") or segments[-1].end <= writer.now:
            segments = timeline.reopened(segments)
        times = {"renewed_at": writer.now, "stated_at": max(row["stated_at"], self.draft.stated_at)}
        return writer.revise(row, segments, "restored", status="active", superseded_by=None, **times)

    @property
    def _renewed_at(self) -> int:
        """Imported progress is as old as its date. Anything else gets a full TTL from now."""
        stale = self.draft.import_id is not None and self.draft.type == "progress"
        return min(self.draft.stated_at, self.writer.now) if stale else self.writer.now

    def _merge(self, row: Row) -> Row:
        draft, writer = self.draft, self.writer
        if draft.author.model and not row["by_model"]:
            return row  # a model that repeats what it was told confirms nothing
        values: dict[str, object] = {
            "confidence": max(row["confidence"], draft.confidence),
            "stated_at": max(row["stated_at"], draft.stated_at),
            "renewed_at": max(row["renewed_at"], self._renewed_at),
            "pinned": row["pinned"] or draft.pinned,
            "personal": row["personal"] and (draft.personal or draft.message is not None),  # only a request shares it
            "by_model": draft.author.model,
            "import_id": draft.import_id and row["import_id"],  # said outside any import, it outlives an undo
            "tags": sql.as_list(dict.fromkeys([*json.loads(row["tags"]), *draft.tags])),
            "attributes": sql.as_json(json.loads(row["attributes"]) | draft.attributes),
            "status": "active" if row["status"] == "archived" else row["status"],
            "conversation": draft.conversation or row["conversation"],
            **standing.on_confirmation(row, draft.standing, draft.rule, repeated=draft.repeats(row)),
        }
        segments = versions.timeline_of(writer.db, row["id"])
        # Losing a race to the same statement is no news about when it began, and must not raise its version.
        holds_from = draft.valid_from if draft.dated else writer.now
        if len(segments) == 1 and holds_from < segments[0].start:
            segments = [Segment(segments[0].content, draft.valid_from, segments[0].end)]
        row = writer.revise(row, segments, "confirmed", **values)
        for conflict in conflicts.pending_on(writer.db, row["id"]):
            if conflict["retire_at"] is not None:
                conflicts.drop(writer.db, conflict["id"])  # by saying it again the user has answered
            # Said again, the older side is the user's last word, and so the one that a model is given.
            elif conflict["old"] == row["id"] and not self._is_late_for(memories.require(writer.db, conflict["new"])):
                conflicts.turn_round(writer.db, conflict["id"])
        return memories.require(writer.db, row["id"])

    def _log(self, old: Row, new: Row, verdict: Verdict, outcome: Outcome, known: Row | None = None) -> None:
        if max(verdict.same, verdict.replaces) < _WORTH_LOGGING:
            return
        entry = {
            "at": self.writer.now,
            "namespace": self.draft.namespace,
            "old": old["id"],
            "new": new["id"],
            "same": verdict.same,
            "replaces": verdict.replaces,
            "old_confidence": old["confidence"],
            "new_confidence": new["confidence"],
            "imported": self.draft.import_id is not None,
            "protected": self._protected(known or old),
            "announced": self._is_announced(verdict),
            "outcome": outcome,
            "reason": verdict.reason,
            "config_version": self.settings.version,
        }
        sql.insert(self.writer.db, "conflict_log", entry)
