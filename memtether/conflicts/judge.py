"""Scoring pairs of statements."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from memtether.conflicts import guards
from memtether.conflicts.features import Alignment, align, as_row, describe
from memtether.conflicts.lexicon import chinese_phrases
from memtether.conflicts.meaning import SHIPPED, Meaning
from memtether.conflicts.network import Network
from memtether.conflicts.reading import MAX_CHARS, read
from memtether.embedding import Embedder, PairReader, Vectors, load_pair_reader
from memtether.models import MemoryType
from memtether.text import fold

_WORTH_READING = 0.03  # a pair that is less likely than this to be related does not reach the pair reader
_READER_SHARE = 0.4
# From probability to score. Asking costs little and a wrong replacement much, so the band of doubt is wide.
_DOUBTFUL, _SURE, _ALIKE = 0.4, 0.75, 0.6
_REPLACES_SCALE = ((0, 0.21, 0.78, 1), (0, _DOUBTFUL, _SURE, 1))
_SAME_SCALE = ((0, 0.4, 1), (0, _ALIKE, 1))
_NOTABLE = 0.35  # the score from which a reason speaks of a relation
_WITHOUT_MODEL = 0.9  # how far a verdict on keywords alone is trusted


@dataclass(frozen=True)
class Statement:
    text: str
    type: MemoryType
    vector: Vectors | None


@dataclass(frozen=True)
class Verdict:
    """Scores from 0 to 1, and a reason that never quotes the statements."""

    same: float
    replaces: float
    reason: str
    topic: frozenset[str] = frozenset()  # what the two have in common
    announced: bool = False  # the later one says itself that something has changed


@functools.cache
def _network(name: str) -> Network:
    return Network.load(SHIPPED / f"{name}.npz")


def _wording(text: str) -> list[str]:
    return fold(text).rstrip(" \n.。!").split()


def _line_up(earlier: str, later: str) -> Alignment | Verdict:
    """A verdict already, if a rule settles the pair."""
    if _wording(earlier) == _wording(later):
        return Verdict(1.0, 0.0, "The wording is the same.")
    if max(len(earlier), len(later)) > MAX_CHARS:
        return Verdict(0.0, 0.0, "One is too long to be a single statement.")
    old, new = read(earlier), read(later)
    if not (old.terms and new.terms):
        return Verdict(0.0, 0.0, "One names nothing to compare.")
    pair = align(old, new)
    reason = guards.why_unrelated(pair)
    return Verdict(0.0, 0.0, reason) if reason else pair


@dataclass
class _Case:
    """A pair that no rule settles, with the probability of each of `RELATIONS` on the evidence so far."""

    texts: tuple[str, str]
    pair: Alignment
    features: dict[str, float]
    chances: Vectors

    @property
    def replaces(self) -> float:
        chance = float(self.chances[2])
        odds = chance * guards.plausibility(self.pair, self.features)
        return odds / (odds + 1 - chance + 1e-9)

    @property
    def may_be_related(self) -> bool:
        return float(self.chances[1]) + self.replaces >= _WORTH_READING

    def hear(self, logits: Vectors) -> None:
        """Take in the pair reader's opinion."""
        blend = _READER_SHARE * logits + (1 - _READER_SHARE) * np.log(self.chances + 1e-9)
        self.chances = np.exp(blend - np.logaddexp.reduce(blend))

    def verdict(self, trust: float) -> Verdict:
        replaces = trust * float(np.interp(self.replaces, *_REPLACES_SCALE))
        same = trust * float(np.interp(self.chances[1], *_SAME_SCALE))
        difference = guards.why_not_same(self.pair)
        topic = frozenset(sense for term in self.pair.new.shared for sense in term.senses)
        if self.replaces > self.chances[1]:
            same = min(same, replaces)  # the scales differ, and must not turn a likelier replacement into a merge
        if same > max(replaces, _NOTABLE) and not difference:
            return Verdict(same, replaces, "They say the same in other words.", topic)
        if replaces > _NOTABLE:
            reason = guards.why_replaced(self.pair, self.features)
        else:
            reason = (same > _NOTABLE and difference) or guards.why_coexisting(self.features)
        return Verdict(0.0 if difference else same, replaces, reason, topic)


def in_company(verdicts: Sequence[Verdict]) -> list[Verdict]:
    """One statement's verdicts, each weighed against the others.

    A pair is judged as if nothing else were known. But a topic on which other memories stand unharmed holds several
    facts at once, and the odds that any one of them is replaced are shared among them.
    """
    chances, scores = _REPLACES_SCALE
    standing = [each for each in verdicts if each.replaces < _SURE and each.same < _ALIKE]

    def weighed(verdict: Verdict) -> Verdict:
        crowd = sum(other is not verdict and bool(verdict.topic & other.topic) for other in standing)
        if not crowd or verdict.same > verdict.replaces:
            return verdict
        chance = float(np.interp(verdict.replaces, scores, chances))
        score = float(np.interp(chance / (chance + (1 - chance) * (1 + crowd)), chances, scores))
        tipped = any(score < bar <= verdict.replaces for bar in (_DOUBTFUL, _SURE))
        reason = "It could be a change, but other memories on that topic still hold." if tipped else verdict.reason
        return replace(verdict, same=min(verdict.same, score), replaces=score, reason=reason)

    return [weighed(verdict) for verdict in verdicts]


class Judge:
    """Compares statements by subject, attribute and value. `cache` keeps what is measured of a new embedder."""

    def __init__(self, embedder: Embedder | None, cache: Path) -> None:
        self._embedder = embedder
        self._cache = cache

    @functools.cached_property
    def _meaning(self) -> Meaning | None:
        return Meaning(self._embedder, self._cache) if self._embedder else None

    def _reader(self) -> PairReader | None:
        return load_pair_reader(self._embedder.name) if self._embedder else None

    def load(self) -> None:
        """Index the lexicon and read the networks, which the first comparison would otherwise wait for."""
        chinese_phrases()
        _network("screen" if self._embedder else "keywords")
        self._reader()

    def compare(self, pairs: Sequence[tuple[Statement, Statement]]) -> list[Verdict]:
        """A verdict for each pair of (earlier, later) statements."""
        screened = [self._screen(earlier, later) for earlier, later in pairs]
        doubtful = [case for case in screened if isinstance(case, _Case) and case.may_be_related]
        if doubtful and (reader := self._reader()):
            for case, logits in zip(doubtful, reader.logits([case.texts for case in doubtful]), strict=True):
                case.hear(logits)
        trust = 1.0 if self._embedder else _WITHOUT_MODEL
        return [case.verdict(trust) if isinstance(case, _Case) else case for case in screened]

    def _screen(self, earlier: Statement, later: Statement) -> _Case | Verdict:
        texts, meaning = (earlier.text, later.text), self._meaning
        pair = _line_up(*texts)
        if isinstance(pair, Verdict):
            return pair
        closeness = float(np.dot(*meaning.sentences(texts, [earlier.vector, later.vector]))) if meaning else 0.0
        features = describe(pair, closeness)
        case = _Case(texts, pair, features, _network("screen" if meaning else "keywords").predict(as_row(features)))
        if meaning and features["two_languages"] and case.may_be_related:
            # The rules must not take a translated word for a different one.
            case.pair = align(pair.old.reading, pair.new.reading, meaning.words)
            case.features = describe(case.pair, closeness)
        return case
