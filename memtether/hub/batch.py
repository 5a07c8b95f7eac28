"""Judging new statements against their nearest known ones, outside the write lock."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from memtether import reasons
from memtether.conflicts import Statement, Verdict, in_company
from memtether.embedding import Embedder, Vectors
from memtether.hub.engine import Engine
from memtether.hub.settling import Draft, Settled, may_meet
from memtether.hub.suggestions import settle
from memtether.hub.upkeep import save_vector
from memtether.models import UNBELIEVED, MemoryType
from memtether.recall import channels
from memtether.recall.query import phrases_of
from memtether.store import documents, memories
from memtether.store.versions import Writer
from memtether.text import words

_BY_MEANING, _BY_WORDS, _IN_BATCH, _SUGGESTIONS = 5, 2, 4, 2
_LOOK_BACK = 512  # drafts; without a bound, one huge message would take quadratic time

Compare = Callable[[Sequence[tuple[Statement, Statement]]], list[Verdict]]


class Batch:
    """Drafts that are judged outside the write lock and then stored together."""

    def __init__(self, engine: Engine, drafts: Sequence[Draft], compare: Compare | None = None) -> None:
        self._engine = engine
        self._drafts = drafts
        self._compare = compare or engine.judge.compare
        self.embedder: Embedder | None = engine.embedder if drafts else None
        self._vectors = self.embedder.embed([draft.content for draft in drafts]) if self.embedder else None
        self._phrases = [] if self.embedder else [set(phrases_of(draft.content)) for draft in drafts]
        self._verdicts: dict[tuple[str, str], Verdict] = {}
        # The suggestions met so far, by id or by number. They are no evidence of what else holds on a topic.
        self._doubtful: set[str | int] = {number for number, draft in enumerate(drafts) if draft.suggested}
        if drafts:
            engine.judge.load()  # even with nothing to compare yet: `store` may find something, under the lock
        self._look()

    def store(self, writer: Writer) -> list[Settled]:
        """What became of each draft. It must be the transaction's first write of memories."""
        if memories.any_added(writer.db, self._last_key, {draft.namespace for draft in self._drafts}):
            self._compare = self._engine.judge.compare  # never an LLM, under the lock
            self._look()
        settled: list[Settled] = []
        settings = self._engine.settings
        for number, draft in enumerate(self._drafts):
            as_author = replace(writer, client=draft.author.name, by_model=draft.author.model)
            related = {}
            for other, content, verdict in self._related[number]:
                row = memories.get(writer.db, settled[other].id if isinstance(other, int) else other)
                if row and may_meet(draft, row) and (isinstance(other, int) or row["content"] == content):
                    related[row["id"]] = row, verdict
            outcome = settle(as_author, draft, settings, list(related.values()))
            row = memories.require(writer.db, outcome.id)
            if self.embedder and self._vectors is not None and row["content"] == draft.content:
                save_vector(writer.db, "memories", row["key"], self.embedder, self._vectors[number])
            settled.append(outcome)
        return settled

    def _look(self) -> None:
        """Judge each draft against its nearest memories, by id, and the nearest drafts before it, by number."""
        with self._engine.database.read() as db:
            self._last_key = memories.last_key(db)
        pairs: dict[tuple[str, str], tuple[Statement, Statement]] = {}
        found: list[list[tuple[str | int, str, tuple[str, str]]]] = []
        for number, draft in enumerate(self._drafts):
            new = self._statement(draft.content, draft.type, self._vector(number))
            found.append([])
            for other, content, stated_at, known in self._known_near(number) + self._drafts_near(number):
                pair = (known, new) if stated_at <= draft.stated_at else (new, known)
                pairs[pair[0].text, pair[1].text] = pair
                found[-1].append((other, content, (pair[0].text, pair[1].text)))
        fresh = [texts for texts in pairs if texts not in self._verdicts]
        self._verdicts |= zip(fresh, self._compare([pairs[texts] for texts in fresh]) if fresh else (), strict=True)
        self._related: list[list[tuple[str | int, str, Verdict]]] = []
        for draft, near in zip(self._drafts, found, strict=True):
            near.sort(key=lambda each: each[0] in self._doubtful)
            verdicts = [self._unmasked(self._verdicts[texts], content, draft) for _, content, texts in near]
            believed = sum(other not in self._doubtful for other, _, _ in near)
            verdicts[:believed] = in_company(verdicts[:believed])
            self._related.append([(*each[:2], verdict) for each, verdict in zip(near, verdicts, strict=True)])

    def _unmasked(self, verdict: Verdict, known: str, draft: Draft) -> Verdict:
        """The judge sees masked text, in which two phone numbers look alike."""
        if verdict.same > verdict.replaces:
            hidden = [self._hidden(text) for text in (known, draft.content)]
            if all(hidden) and hidden[0] != hidden[1]:
                return Verdict(0, verdict.same, reasons.say("secret_changed"))
        return verdict

    def _hidden(self, stored: str) -> list[str]:
        """What masking takes out, in order. Equal values are sealed alike, so this needs no key."""
        masked = self._engine.masked(stored)
        shown = set(words(masked))
        return [] if masked == stored else [word for word in words(stored) if word not in shown]

    def _vector(self, number: int) -> Vectors | None:
        return None if self._vectors is None else self._vectors[number]

    def _statement(self, content: str, type: MemoryType, vector: Vectors | None) -> Statement:
        return Statement(self._engine.masked(content), type, vector)

    def _known_near(self, number: int) -> list[tuple[str | int, str, int, Statement]]:
        engine, draft, model = self._engine, self._drafts[number], self.embedder.name if self.embedder else None
        phrases = phrases_of(engine.masked(draft.content))
        scan = engine.index.scan("memories", [draft.namespace], model, self._vector(number), phrases)
        if draft.speaker not in scan.speakers:
            return []
        peers = scan.visible(True) & (scan.speaker == scan.speakers.index(draft.speaker))
        peers &= scan.private == draft.author.private
        current = peers & (scan.state <= documents.ARCHIVED)
        offered = peers & (scan.state >= documents.SUGGESTED)
        keyword = channels.bm25(scan, channels.matched_rarity(scan))
        nearest = [
            channels.top(scan.cosine, current & scan.embedded, _BY_MEANING),
            channels.top(keyword, current & (keyword > 0), _BY_WORDS if model else _BY_MEANING),
            channels.top(scan.cosine if model else keyword, offered & (keyword > 0), _SUGGESTIONS),
        ]
        if draft.stated_at < engine.now():  # a statement about the past may concern what has since ended
            ended = peers & ~current & (scan.state < documents.OTHER_WORDING)
            nearest.append(channels.top(scan.cosine if model else keyword, ended & (keyword > 0), _BY_MEANING))
        keys = scan.key[np.concatenate(nearest)].tolist()
        with engine.database.read() as db:
            rows = [row for row in memories.by_keys(db, keys).values() if may_meet(draft, row)]
            blobs = documents.vectors(db, "memories", model, keys) if model else {}
        self._doubtful.update(row["id"] for row in rows if row["status"] in UNBELIEVED)
        vectors = {key: np.frombuffer(blob, np.float16).astype(np.float32) for key, blob in blobs.items()}
        if self.embedder and (missing := [row for row in rows if row["key"] not in vectors]):
            embedded = self.embedder.embed([row["content"] for row in missing])
            vectors |= zip((row["key"] for row in missing), embedded, strict=True)
        return [
            (
                row["id"],
                row["content"],
                row["stated_at"],
                self._statement(row["content"], row["type"], vectors.get(row["key"])),
            )
            for row in rows
        ]

    def _drafts_near(self, number: int) -> list[tuple[str | int, str, int, Statement]]:
        draft, drafts = self._drafts[number], self._drafts
        before = range(max(number - _LOOK_BACK, 0), number)
        peers = [n for n in before if (drafts[n].namespace, drafts[n].speaker) == (draft.namespace, draft.speaker)]
        if self._vectors is not None:
            closeness = np.einsum("ij,j->i", self._vectors[before.start : number], self._vectors[number]).tolist()
        else:
            closeness = [len(self._phrases[number] & self._phrases[n]) for n in before]
        peers.sort(key=lambda n: -closeness[n - before.start])
        nearest = [n for n in peers if not drafts[n].suggested][:_IN_BATCH]
        nearest += [n for n in peers if drafts[n].suggested][:_SUGGESTIONS]
        return [
            (
                n,
                drafts[n].content,
                drafts[n].stated_at,
                self._statement(drafts[n].content, drafts[n].type, self._vector(n)),
            )
            for n in nearest
        ]
