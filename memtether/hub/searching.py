"""Searching memories and messages."""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np

from memtether.clock import DAY, When, as_datetime
from memtether.dates import named_period
from memtether.embedding import Vectors, load_reranker
from memtether.hub import checks
from memtether.hub.base import Namespaces
from memtether.hub.capturing import Capturing
from memtether.hub.engine import CACHE
from memtether.hub.journal import Trace
from memtether.hub.reading import as_of
from memtether.models import Answer, Evidence, Hit, MessageHit
from memtether.privacy.discretion import off_the_record
from memtether.privacy.forget_requests import read_request
from memtether.recall.associations import find_associations
from memtether.recall.background import background_of
from memtether.recall.channels import Mask, top
from memtether.recall.conversations import rank_messages
from memtether.recall.index import Scan
from memtether.recall.matching import Match, match
from memtether.recall.query import Query, asks_to_carry_on, clipped, in_first_person, phrases_of
from memtether.recall.ranking import Candidate, HeldBack, Ranked, rank
from memtether.recall.summary import extract_summary
from memtether.settings import duration_micros
from memtether.store import Row, documents, memories, messages, sql
from memtether.store.documents import Corpus
from memtether.store.recalls import Given
from memtether.store.scope import Scope
from memtether.text import count_tokens, shorten

CANDIDATES = 30
_DEEP_CANDIDATES = 30
_DEEP_WEIGHT = 0.5
_SPARE = 10  # candidates beyond those asked for, which exact cosines or the Q-value may lift
_LATEST_WORK = 5
_STATEMENTS = 60
_LOGGED_CHARS = 1500  # of each message that a search returns
_QUESTION_CHARS = 300  # a date in a longer text is part of its story, not a period to search

Found = dict[str, tuple[Row, Match]]  # by memory id


def _held_back(row: Row, *, plain: bool) -> HeldBack:
    if row["status"] == "suggested":
        return "suggested"
    return "challenged" if row["challenged"] and not plain else ""


class Searching(Capturing):
    _unworded: list[Trace] | None = None  # on a view whose searches a door has yet to put into words

    def search(
        self,
        query: str,
        namespace: Namespaces = None,
        top_k: int = 5,
        valid_at: When | None = None,
        known_at: When | None = None,
        include_archived: bool = False,
        *,
        types: str | Sequence[str] | None = None,
        tags: str | Sequence[str] | None = None,
        owner: str | None = None,
        deep: bool = False,
        record: bool = True,
    ) -> list[Hit]:
        """The memories that best match any text, now or as of other times. A suggestion has its own `status`.

        `deep` has a cross-encoder read each candidate, which is slower. With `record` off nothing is logged.
        """
        scope, top_k = self._scope(namespace, types, tags, owner), checks.count(top_k, "top_k")
        times = as_of(valid_at, known_at, self._engine.now(), self.settings.zone)
        trace = self._begin("search", scope)
        asked = self._query(trace, query, scope)
        statuses = ("active", "suggested", "archived") if include_archived else ("active", "suggested")
        found = self._find(trace, asked, scope, max(top_k + _SPARE, CANDIDATES), times, statuses)
        candidates = [self._candidate(row, matched, asked.now, plain=bool(times)) for row, matched in found.values()]
        ranked = rank(candidates, self.settings.recall)
        if deep:
            extras = self._read_closely(asked, [found[each.candidate.id][0]["content"] for each in ranked])
            ranked = [
                Ranked(each.candidate, each.score + extra, each.parts | {"cross_encoder": extra})
                for each, extra in zip(ranked, extras, strict=True)
            ]
            ranked.sort(key=lambda each: -each.score)
        hits = [self._hit(found[each.candidate.id][0], each) for each in ranked[:top_k]]
        trace.hits = self._given(hits, found) if record else []
        trace.values["candidates"] = sql.as_json([each.candidate for each in ranked[:CANDIDATES]])
        self._end(trace, record)
        return hits

    def search_messages(
        self, query: str, namespace: Namespaces = None, top_k: int = 10, *, deep: bool = False, record: bool = True
    ) -> list[MessageHit]:
        """The user's own messages that best match any text."""
        scope, top_k = self._message_scope(namespace), checks.count(top_k, "top_k")
        trace = self._begin("messages", scope, drain=False)
        asked = self._associated(self._query(trace, query, scope, "messages"))
        scan, allowed = self._scan(trace, "messages", asked, scope)
        count = max(top_k, _DEEP_CANDIDATES) if deep else top_k
        ranked = rank_messages(
            scan, allowed, asked, self.settings.recall, count, self._closest_statements(asked, scope)
        )
        with self._engine.database.read() as db:
            if asks_to_carry_on(asked.text):
                ranked = {row["id"]: {"recency": 1 / n} for n, row in enumerate(messages.latest(db, scope, top_k), 1)}
            rows = messages.by_ids(db, ranked)
        trace.finished("search")
        scored = [(rows[id], parts) for id, parts in ranked.items() if id in rows and self._may_read(rows[id])]
        if deep:
            texts = [f"{row['speaker']}: {row['text']}" if row["speaker"] else row["text"] for row, _ in scored]
            for (_, parts), extra in zip(scored, self._read_closely(asked, texts), strict=True):
                parts["cross_encoder"] = extra
            scored.sort(key=lambda each: -sum(each[1].values()))
        hits = [MessageHit(self._message(row), sum(parts.values()), parts) for row, parts in scored[:top_k]]
        for hit in hits if record else ():
            text = self._engine.masked(rows[hit.message.id]["text"])
            trace.messages.append(Given(hit.message.id, hit.score, shorten(text, _LOGGED_CHARS)))
        self._end(trace, record)
        return hits

    def answer(self, compose: Callable[[Self], Answer]) -> str:
        """For a door that puts a search into words for a model. `compose` searches, and its words are logged."""
        reader = self.as_client()
        reader._unworded = traces = list[Trace]()
        answer = compose(reader)
        for trace in traces:
            trace.worded(answer)
            self._log(trace)
        return answer.text

    def evidence(
        self, query: str, namespace: Namespaces = None, top_k: int = 20, *, deep: bool = False
    ) -> list[Evidence]:
        """The best messages grouped by conversation, the best conversation first, each under a short summary."""
        groups: dict[tuple[str, str], list[MessageHit]] = {}
        for hit in self.search_messages(query, namespace, top_k, deep=deep):
            groups.setdefault((hit.message.namespace, hit.message.conversation), []).append(hit)
        return [
            Evidence(name, self._summary(query, hits), sorted(hits, key=lambda hit: (hit.message.time, hit.message.id)))
            for (_, name), hits in groups.items()
        ]

    def _summary(self, query: str, hits: Sequence[MessageHit]) -> str:
        texts = [hit.message.text for hit in hits]
        with self._engine.database.read() as db:
            private = any(row["private"] for row in messages.by_ids(db, (hit.message.id for hit in hits)).values())
        if (llm := self._llm) and self.settings.llm.summarise and not private:
            with self._engine.reporting("summarising with the LLM"):
                return llm.summarise([self._engine.masked(text) for text in texts])
        return extract_summary(clipped(query), texts)

    def _begin(self, kind: str, scope: Scope, *, drain: bool = True, but: int | None = None) -> Trace:
        self._engine.embedder  # noqa: B018 - loading the model is no part of any one recall's time
        trace = Trace(self._engine.now())
        self._prepare(vectors=True)
        if drain:
            self._drain(scope.namespaces, but)
        trace.finished("drain")
        trace.values = {"kind": kind, "namespace": scope.namespaces[0], "client": self.principal.name, "store_size": 0}
        trace.values |= {"config_version": self.settings.version, "candidates": "[]", "block": "", "tokens": 0}
        return trace

    def _end(self, trace: Trace, record: bool) -> None:
        trace.finished("rank")
        if record:
            self._log(trace)

    def _log(self, trace: Trace) -> None:
        if self._unworded is not None:
            self._unworded.append(trace)
            return
        with self._engine.reporting("logging"):
            self._engine.journal.add(trace)

    def _given(self, hits: Sequence[Hit], found: Found) -> list[Given]:
        stored = (found[hit.memory.id][0]["content"] for hit in hits)
        texts = map(self._engine.masked, stored)
        return [Given(hit.memory.id, hit.score, text) for hit, text in zip(hits, texts, strict=True)]

    @contextlib.contextmanager
    def _embedding_meanwhile(self, text: str) -> Iterator[None]:
        """Embed a query on another core, so that `_query` finds its vector cached, or meets the same failure."""
        engine = self._engine
        with ThreadPoolExecutor(1) as pool:
            if embedder := engine.slot.get(self.settings.embedding.model, load=False):
                pool.submit(embedder.embed, [self._as_asked(text)])
            yield

    def _as_asked(self, text: str) -> str:
        return clipped(self._engine.masked(checks.text(text, "The query"))).strip()

    def _query(self, trace: Trace, text: str, scope: Scope, corpus: Corpus = "memories") -> Query:
        engine, settings = self._engine, self.settings
        masked = self._as_asked(text)
        kept = duration_micros(settings.storage.message_retention) != 0 and not settings.extraction.paused
        kept = kept and not off_the_record(text) and read_request(text) is None
        trace.values["query"] = masked if kept else None
        embedder = engine.embedder
        model = embedder.name if embedder else None
        speakers = engine.index.speakers(corpus, scope.namespaces, model, scope.private)
        asked, named = in_first_person(masked, speakers)
        trace.finished("search")
        vector = embedder.embed([asked])[0] if embedder and asked else None
        background = background_of(embedder, self.home / CACHE) if embedder else None
        trace.finished("embed")
        now = as_datetime(engine.clock()).astimezone(settings.zone)
        period = named_period(asked, now) if len(asked) <= _QUESTION_CHARS else None
        return Query(asked, phrases_of(asked), vector, engine.now(), background, period, named, model)

    def _associated(self, query: Query) -> Query:
        if query.vector is None or query.model is None or self.settings.recall.preset == "classic":
            return query
        known = find_associations(query.model, self.home / CACHE)
        return replace(query, leaning=known.leaning(query.text, query.vector)) if known else query

    def _probe(self, query: Query) -> Vectors | None:
        """One vector for both meaning and association, so that the index is scanned once."""
        if query.vector is None or query.leaning is None:
            return query.vector
        weights = self.settings.recall.weights
        return query.vector + np.float32(weights.association / max(weights.semantic, 0.1)) * query.leaning

    def _closest_statements(self, query: Query, scope: Scope) -> dict[int, float]:
        """For the messages behind the closest memories, the best such memory's cosine."""
        engine = self._engine
        if query.vector is None:
            return {}
        scan = engine.index.scan("memories", scope.namespaces, query.model, self._probe(query), ())
        best = top(scan.cosine, scan.visible(scope.private) & scan.embedded, _STATEMENTS)
        cosines = dict(zip(scan.key[best].tolist(), scan.cosine[best].tolist(), strict=True))
        with engine.database.read() as db:
            sources = sorted(documents.sources(db, cosines), key=lambda source: cosines[source[0]])
        return {message: cosines[key] for key, message in sources}

    def _scan(self, trace: Trace, corpus: Corpus, query: Query, scope: Scope) -> tuple[Scan, Mask]:
        engine = self._engine
        scan = engine.index.scan(corpus, scope.namespaces, query.model, self._probe(query), query.phrases)
        allowed = scan.visible(scope.private)
        if scope.is_narrow:
            with engine.database.read() as db:
                allowed &= np.isin(scan.key, documents.keys_in(db, corpus, scope)) | (scan.key < 0)
        elif scope.reader:
            with engine.database.read() as db:
                allowed &= ~np.isin(
                    scan.key, documents.keys_of_others(db, corpus, scope.namespaces, scope.reader.owner)
                )
        trace.values["store_size"] = len(scan.key)
        return scan, allowed

    def _find(
        self,
        trace: Trace,
        query: Query,
        scope: Scope,
        count: int,
        times: tuple[int, int] | None = None,
        statuses: Sequence[str] = ("active",),
    ) -> Found:
        query = self._associated(query)
        scan, allowed = self._scan(trace, "memories", query, scope)
        with self._engine.database.read() as db:

            def best(among: Mask) -> dict[int, Match]:
                exact = partial(documents.vectors, db, "memories", query.model or "")
                return match(scan, allowed & among, query, self.settings.recall, count, exact)

            if times:
                held = memories.documents_as_of(db, scope, *times)
                matches = best(np.isin(scan.key, list(held)))
                rows = memories.versions_by_document(db, (held[key] for key in matches))
            elif asks_to_carry_on(query.text) and (latest := memories.latest_work(db, scope, query.now, _LATEST_WORK)):
                rows = {row["key"]: row for row in latest}
                matches = {
                    key: Match(semantic=_LATEST_WORK - n, vector_rank=n + 1, relevance=1) for n, key in enumerate(rows)
                }
            else:
                wanted = np.logical_or.reduce([scan.state == documents.STATES[status] for status in statuses])
                matches = best(wanted & (scan.time <= query.now))
                rows = {key: row for key, row in memories.by_keys(db, matches).items() if row["status"] in statuses}
        trace.finished("search")
        # The index may be a moment older than the rows, so the rows have the last word on access.
        return {
            rows[key]["id"]: (rows[key], matches[key]) for key in matches if key in rows and self._may_see(rows[key])
        }

    def _candidate(self, row: Row, matched: Match, now: int, *, plain: bool = False, line: str = "") -> Candidate:
        """`plain` ignores a dispute of today, for a search of another time."""
        return Candidate(
            row["id"],
            row["type"],
            *matched[:-1],
            age_days=round(max(now - row["stated_at"], 0) / DAY, 2),
            q_value=round(row["q_value"], 4),
            confidence=round(row["confidence"], 3),
            relevance=matched.relevance,
            tokens=count_tokens(line) if line else 0,
            standing=0,
            said_in=0,
            held_back=_held_back(row, plain=plain),
        )

    def _hit(self, row: Row, ranked: Ranked) -> Hit:
        return Hit(self._memory(row), ranked.score, ranked.parts, ranked.candidate.relevance)

    def _read_closely(self, query: Query, texts: Sequence[str]) -> list[float]:
        """What the cross-encoder adds to each score. Texts past the first few dozen get the least that it gave."""
        head = [self._engine.masked(text) for text in texts[:_DEEP_CANDIDATES]]
        scores = (load_reranker(self.settings.recall.reranker).score(query.text, head) * _DEEP_WEIGHT).tolist()
        return [*scores, *itertools.repeat(min(scores, default=0), len(texts) - len(head))]
