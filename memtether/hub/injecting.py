"""Building the block that a model is given."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

from memtether.clock import DAY, from_micros
from memtether.hub.base import Namespaces
from memtether.hub.journal import Trace
from memtether.hub.searching import CANDIDATES, Found, Searching
from memtether.hub.twins import repeats, without_twins
from memtether.models import Context, Standing
from memtether.recall import block
from memtether.recall.matching import Match
from memtether.recall.query import Query, asks_to_carry_on
from memtether.recall.ranking import Candidate, rank
from memtether.recall.selection import select, standing_budget, token_budget
from memtether.store import Connection, Row, conflicts, memories, messages, sql
from memtether.store.scope import Scope
from memtether.text import count_tokens, shorten
from memtether.workspace import PROJECT_PREFIX

_STANDING = 200  # far more than any budget holds
_ASKED_AGAIN_AFTER = 7 * DAY
_SAID_TOGETHER = 4  # memories that one hit can bring along, itself included
_COMPANY_FROM = 0.2  # the relevance from which they are looked up, so that a lower gate can be replayed
_LAST_MESSAGES, _MESSAGE_CHARS = 3, 300


@dataclass(frozen=True, slots=True)
class Occasion:
    """Where in a conversation a block is wanted. The default is a first message."""

    first: bool = True
    given: Collection[tuple[str, int]] = ()  # the id and version of what earlier turns were given
    message: int | None = None  # the turn's own message, whose memories would be no news
    asking: Collection[str] = ()  # conflicts that an earlier try at this same turn asked about
    max_tokens: int | None = None


def _is_due(conflict: Row, now: int) -> bool:
    """A conflict is put to the user once, and again each week for as long as it keeps a memory from models."""
    if conflict["asked_at"] is None:
        return True
    return not conflict["doubtful"] and now - conflict["asked_at"] >= _ASKED_AGAIN_AFTER


class Injecting(Searching):
    def context(self, text: str, namespace: Namespaces = None, *, record: bool = True) -> Context:
        """What a conversation's first message would be given: the standing memories and those that bear on it."""
        reader = self.as_client()
        scope = reader._scope(namespace)
        trace = reader._begin("context", scope)
        context, _ = reader._inject(trace, reader._query(trace, text, scope), scope, Occasion())
        reader._end(trace, record)
        return context

    def standing(self, namespace: Namespaces = None) -> Standing:
        """What every new conversation is told, and the standing memories for which the budget has no room."""
        reader = self.as_client()
        self._prepare()
        with self._engine.database.read() as db:
            rows = memories.standing(db, reader._scope(namespace), self._engine.now(), -1)
        told = reader.context("", namespace, record=False)
        given = {hit.memory.id for hit in told.hits}
        left_out = [row for row in rows if row["id"] not in given]
        repeated = repeats(
            [row for row in rows if row["id"] in given], left_out, self._engine.judge, self._engine.masked
        )
        left_out = [row for row in left_out if row["id"] not in repeated]
        notice = block.left_out_line(len(left_out)) if left_out else ""
        return Standing(
            given=[self._memory(row) for row in rows if row["id"] in given],
            left_out=[self._memory(row) for row in left_out],
            tokens=max(told.tokens - block.FRAME_TOKENS - count_tokens(notice), 0),
            budget=standing_budget(self.settings),
        )

    def standing_by_namespace(self, namespace: Namespaces = None) -> dict[str, Standing]:
        """`standing` for each namespace that has any. A project shares its budget with the default namespace."""
        names = self.namespaces() if namespace is None else self._scope(namespace).namespaces
        self._prepare()
        with self._engine.database.read() as db:
            with_any = memories.namespaces_with_standing(db)
        found = {}
        for name in filter(with_any.__contains__, names):
            told = self.standing([name, self.default_namespace] if name.startswith(PROJECT_PREFIX) else name)
            if any(memory.namespace == name for memory in told.given + told.left_out):
                found[name] = told
        return found

    def _inject(self, trace: Trace, query: Query, scope: Scope, occasion: Occasion) -> tuple[Context, str | None]:
        """The block, and the conflict that it asks about, if any."""
        settings = self.settings
        found = self._find(trace, query, scope, CANDIDATES) if query.text else {}
        with self._engine.database.read() as db:
            said_in = self._add_company(db, found, scope, query.now)
            standing = memories.standing(db, scope, query.now, _STANDING) if occasion.first else []
            for row in standing:
                found.setdefault(row["id"], (row, Match()))
            question = self._open_question(db, found, occasion)
            own = {row["id"] for row in memories.from_message(db, occasion.message)} if occasion.message else set()
            recent = self._last_messages(db, query, scope, found)
        places = {row["id"]: place for place, row in enumerate(standing, 1)}
        lines: dict[str, str] = {}
        candidates: list[Candidate] = []
        for id, (row, matched) in found.items():
            disputes = question[2] if question and question[1] == id else None
            # Masking is costly, and a memory that cannot be chosen needs its line only for the size.
            possible = matched.relevance >= settings.recall.relevance_gate or id in places or id in said_in
            text = self._labelled(row) if possible else row["content"]
            line = block.line(row["type"], from_micros(row["valid_from"], self.settings.zone), text, disputes)
            if possible:
                lines[id] = line
            candidate = self._candidate(row, matched, query.now, line=line)
            if disputes is None and not candidate.held_back and (id in own or (id, row["version"]) in occasion.given):
                candidate = candidate._replace(held_back="given")
            candidates.append(candidate._replace(standing=places.get(id, 0), said_in=said_in.get(id, 0)))
        ranked, selection = without_twins(
            rank(candidates, settings.recall),
            {id: row for id, (row, _) in found.items()},
            partial(select, settings=settings, max_tokens=occasion.max_tokens),
            self._engine.judge,
            self._engine.masked,
        )
        budget = token_budget(settings, occasion.max_tokens)
        notice = [block.left_out_line(selection.left_out)] if selection.left_out and selection.standing else []
        text = block.render([*(lines[each.candidate.id] for each in selection.chosen), *recent, *notice], budget)
        hits = [self._hit(found[each.candidate.id][0], each) for each in selection.chosen]
        context = Context(text, hits, count_tokens(text), selection.reason)
        trace.hits = self._given(hits, found)
        trace.standing = [hit.memory.id for hit in hits if hit.memory.id in places]
        trace.values |= {"block": text, "tokens": context.tokens, "reason": context.reason}
        trace.values |= {
            "candidates": sql.as_json([each.candidate for each in ranked]),
            "max_tokens": occasion.max_tokens,
        }
        asked = question and any(hit.memory.id == question[1] for hit in hits)
        return context, question[0] if question and asked else None

    def _labelled(self, row: Row) -> str:
        """A memory's masked text, with whose word it is if that is not simply the user's."""
        who = row["speaker"] or (row["owner"] if row["owner"] != self.principal.owner else None)
        who = f"noted by {row['source']}" if row["by_model"] else who
        return self._engine.masked(row["content"]) + (f" ({self._engine.masked(who)})" if who else "")

    def _add_company(self, db: Connection, found: Found, scope: Scope, now: int) -> dict[str, int]:
        """Add the memories said together with the likely hits, and return each one's message."""
        likely = [id for id, (_, matched) in found.items() if matched.relevance >= _COMPANY_FROM]
        said_in: dict[str, int] = {}
        sources = memories.last_sources(db, likely[: self.settings.recall.max_topical])
        for message in dict.fromkeys(sources.values()):
            for row in memories.said_in(db, scope, now, message, _SAID_TOGETHER):
                found.setdefault(row["id"], (row, Match()))
                said_in[row["id"]] = message
        return said_in | sources

    def _open_question(self, db: Connection, found: Found, occasion: Occasion) -> tuple[str, str, str] | None:
        """The likeliest conflict not yet put to the user: its id, the id of the side to give, and the other's text.

        That side is the newer, unless a model wrote it against the user's word. It stands in for the other's match.
        """
        disputed = sorted((each for each in found.values() if each[0]["disputed"]), key=lambda each: -each[1].relevance)
        question = None
        for row, matched in disputed:
            for conflict in conflicts.pending_on(db, row["id"]):
                old, new = (memories.require(db, conflict[side]) for side in ("old", "new"))
                if conflict["retire_at"] is not None:
                    continue
                if not (self._may_see(old) and self._may_see(new) and new["valid_from"] <= self._engine.now()):
                    continue
                front, back = (old, new) if new["by_model"] and not old["by_model"] else (new, old)
                if front["id"] not in found or found[front["id"]][1].relevance < matched.relevance:
                    found[front["id"]] = front, matched
                unasked = _is_due(conflict, self._engine.now()) or conflict["id"] in occasion.asking
                if unasked and not question and not front["challenged"] and not self.principal.read_only:
                    question = conflict["id"], front["id"], self._labelled(back)
        return question

    def _last_messages(self, db: Connection, query: Query, scope: Scope, found: Found) -> list[str]:
        """Lines for someone who asks where things were left, when no progress or decision is on record."""
        if not asks_to_carry_on(query.text) or any(
            row["type"] in ("progress", "decision") for row, _ in found.values()
        ):
            return []
        latest = messages.latest(db, self._message_scope(scope.namespaces), _LAST_MESSAGES * 3)
        said = [row for row in latest if not asks_to_carry_on(row["text"])][:_LAST_MESSAGES]
        return [
            block.line(
                "message",
                from_micros(row["time"], self.settings.zone),
                shorten(self._engine.masked(row["text"]), _MESSAGE_CHARS),
            )
            for row in reversed(said)
        ]
