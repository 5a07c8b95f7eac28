"""Scoring pairs of statements."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from memtether import reasons
from memtether.conflicts import changes, guards, sameness
from memtether.conflicts.claims import load_words
from memtether.conflicts.features import Alignment, WordVectors, align, as_row, describe
from memtether.conflicts.lexicon import chinese_phrases
from memtether.conflicts.matching import line_up, overlap
from memtether.conflicts.meaning import SHIPPED, Meaning
from memtether.conflicts.network import Network
from memtether.conflicts.notation import in_one_notation
from memtether.conflicts.reading import MAX_CHARS, read
from memtether.inference import Embedder, PairReader, Vectors, load_pair_reader
from memtether.models import MemoryType

_WORTH_READING = 0.03  # a pair that is less likely than this to be related does not reach the pair reader
_READER_SHARE = 0.4
# From probability to score. Asking costs little and a wrong replacement much, so the band of doubt is wide.
_DOUBTFUL, _SURE, _ALIKE = 0.4, 0.75, 0.6
_REPLACES_SCALE = ((0, 0.21, 0.78, 1), (0, _DOUBTFUL, _SURE, 1))
_SAME_SCALE = ((0, 0.4, 1), (0, _ALIKE, 1))
# The probability of a rewording that is needed when the rules cannot account for every word: to merge, to show once.
_SURELY_REWORDED, _LIKELY_REWORDED = 0.85, 0.75
_PARTLY = 0.7  # the most for a statement that is only partly replaced, which leaves it to the user
_WORTH_SUPPORTING = 0.2  # below this probability, the signs of a change do not raise the odds
_NOTABLE = 0.35  # the score from which a reason speaks of a relation
_REWORDED = reasons.say("reworded")
_TOO_LONG = reasons.say("too_long_to_compare")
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
    twins: bool = False  # merged or not, a block needs only one of them


@functools.cache
def _network(name: str) -> Network:
    return Network.load(SHIPPED / f"{name}.npz")


def _align(earlier: str, later: str) -> Alignment | Verdict:
    """A verdict already, if a rule settles the pair."""
    if sameness.is_worded_alike(earlier, later):
        return Verdict(1.0, 0.0, reasons.say("same_wording"), twins=True)
    if max(len(earlier), len(later)) > MAX_CHARS:
        return Verdict(0.0, 0.0, _TOO_LONG)
    if overlap(earlier, later) and sameness.is_word_for_word(line_up(earlier, later)):
        return Verdict(1.0, 0.0, _REWORDED, twins=True)
    old, new = map(read, in_one_notation(earlier, later))
    if not (old.terms and new.terms):
        return Verdict(0.0, 0.0, reasons.say("nothing_to_compare"))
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
    same_in_reverse: float = 1.0  # the probability of a rewording with the two read the other way round

    @property
    def replaces(self) -> float:
        chance = float(self.chances[2])
        plausibility = guards.plausibility(self.pair, self.features)
        support = changes.support(self.pair, self.features, self.texts[1])
        # Turning the earlier down by name is a change, however much else is said around it.
        odds = chance * (
            max(plausibility, 1) if support > 1 and changes.ends_it(self.pair, self.texts[1]) else plausibility
        )
        odds *= support if chance >= _WORTH_SUPPORTING else min(support, 1)
        chance = odds / (odds + 1 - chance + 1e-9)
        return min(chance, _PARTLY) if changes.keeps_a_fact(self.pair, self.texts[0]) else chance

    @property
    def may_be_related(self) -> bool:
        return float(self.chances[1]) + self.replaces >= _WORTH_READING

    @property
    def may_be_reworded(self) -> bool:
        return bool(self.chances[1] >= _LIKELY_REWORDED)

    def hear(self, logits: Vectors) -> None:
        """Take in the pair reader's opinion."""
        blend = _READER_SHARE * logits + (1 - _READER_SHARE) * np.log(self.chances + 1e-9)
        self.chances = np.exp(blend - np.logaddexp.reduce(blend))

    def _likeness(self, word_vectors: WordVectors | None) -> tuple[str | None, bool]:
        """Why the two must not be merged, if there is a reason, and whether one line may still stand for both."""
        claims, chance = line_up(*self.texts, word_vectors), min(self.chances[1], self.same_in_reverse)
        if difference := sameness.difference(claims):
            return difference, False
        if sameness.is_accounted_for(claims):
            return None, True
        if difference := guards.why_not_same(self.pair):
            return difference, False
        if chance >= _SURELY_REWORDED:
            return None, True
        return reasons.say("may_say_more"), bool(chance >= _LIKELY_REWORDED and not self.features["two_languages"])

    def verdict(self, trust: float, word_vectors: WordVectors | None) -> Verdict:
        replaces = trust * float(np.interp(self.replaces, *_REPLACES_SCALE))
        same = trust * float(np.interp(self.chances[1], *_SAME_SCALE))
        topic = frozenset(sense for term in self.pair.new.shared for sense in term.senses)
        if self.replaces > self.chances[1]:
            same = min(same, replaces)  # the scales differ, and must not turn a likelier replacement into a merge
        difference, twins = self._likeness(word_vectors) if same > _NOTABLE else (None, False)
        if same > max(replaces, _NOTABLE) and not difference:
            return Verdict(same, replaces, _REWORDED, topic, twins=twins)
        if replaces > _NOTABLE:
            reason = guards.why_replaced(self.pair, self.features)
            announced = changes.announces(self.texts[1], moved_on=bool(self.features["moved_on"]))
            return Verdict(0.0, replaces, reason, topic, announced)
        return Verdict(0.0, replaces, difference or guards.why_coexisting(self.features), topic, twins=twins)


def checked(verdict: Verdict, earlier: str, later: str) -> Verdict:
    """Another judge's verdict, held to the same rules."""
    if verdict.same and not sameness.is_worded_alike(earlier, later):
        too_long = max(len(earlier), len(later)) > MAX_CHARS
        if difference := _TOO_LONG if too_long else sameness.difference(line_up(earlier, later)):
            return Verdict(0.0, 0.0, difference)
    return replace(verdict, announced=changes.announces(later[:MAX_CHARS]))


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
        reason = reasons.say("crowded_topic") if tipped else verdict.reason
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
        load_words()
        _network("screen" if self._embedder else "keywords")
        self._reader()

    def compare(self, pairs: Sequence[tuple[Statement, Statement]]) -> list[Verdict]:
        """A verdict for each pair of (earlier, later) statements."""
        screened = self._scored(pairs)
        # A change that is read backwards can pass for a rewording, so a likely one must hold both ways.
        alike = {at: case for at, case in enumerate(screened) if isinstance(case, _Case) and case.may_be_reworded}
        for case, reverse in zip(alike.values(), self._scored([pairs[at][::-1] for at in alike]), strict=True):
            case.same_in_reverse = float(reverse.chances[1]) if isinstance(reverse, _Case) else reverse.same
        trust = 1.0 if self._embedder else _WITHOUT_MODEL
        word_vectors = self._meaning.words if self._meaning else None
        return [case.verdict(trust, word_vectors) if isinstance(case, _Case) else case for case in screened]

    def _scored(self, pairs: Sequence[tuple[Statement, Statement]]) -> list[_Case | Verdict]:
        screened = [self._screen(earlier, later) for earlier, later in pairs]
        doubtful = [case for case in screened if isinstance(case, _Case) and case.may_be_related]
        if doubtful and (reader := self._reader()):
            for case, logits in zip(
                doubtful, reader.logits([in_one_notation(*case.texts) for case in doubtful]), strict=True
            ):
                case.hear(logits)
        return screened

    def are_twins(self, one: str, other: str) -> bool:
        """Whether either may stand for both. Most pairs are ruled out by their words alone, so this is cheap."""
        if max(len(one), len(other)) > MAX_CHARS:
            return sameness.is_worded_alike(one, other)
        if not overlap(one, other) or sameness.difference(line_up(one, other)):
            return False
        return self.compare([(Statement(one, "fact", None), Statement(other, "fact", None))])[0].twins

    def _screen(self, earlier: Statement, later: Statement) -> _Case | Verdict:
        texts = changes.without_opener(earlier.text), changes.without_opener(later.text)
        meaning = self._meaning
        pair = _align(*texts)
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
