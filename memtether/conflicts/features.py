"""Lining two statements up word by word, and describing how they differ."""

import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

import numpy as np

from memtether.conflicts.lexicon import CUES, TABLES
from memtether.conflicts.reading import Reading, Term
from memtether.inference import Vectors

WordVectors = Callable[[Sequence[str]], Vectors]

_MATCH = 0.75  # the closeness at which two words count as one
_TRANSLATION = 0.6
_MAX_EMBEDDED = 8  # unmatched words of one statement
_HAVING = {"has", "have", "includes", "contains", "supports", "needs", "有", "支持", "需要", "包含"}
_VERBS = set(TABLES["grammar"]["verbs"].split()) - _HAVING
_SINGLE, _MANY = frozenset(TABLES["single"]), frozenset(TABLES["many"])
_ANNOUNCING = {"change", "now", "reconsider", "ending"}
_CONTEXTS = {"environment", "tier", "side", "part_of_week", "direction"}  # values that tell two subjects apart


def _spelling(one: Term, other: Term) -> float:
    if not one.senses.isdisjoint(other.senses):
        return 1.0
    if one.number or other.number or one.kinds & other.kinds or not (one.chinese and other.chinese):
        return 0.0
    if one.word in other.word or other.word in one.word:
        return 0.7 if one.person or other.person else 0.8
    return 0.7 * len(set(one.word) & set(other.word)) / max(len(one.word), len(other.word))


@dataclass(frozen=True)
class Side:
    """One statement, with how well each of its terms is matched in the other."""

    reading: Reading
    spelled: list[float]
    matched: list[bool]

    @cached_property
    def shared(self) -> list[Term]:
        return [term for term, matched in zip(self.reading.terms, self.matched, strict=True) if matched]

    @cached_property
    def own(self) -> list[Term]:
        return [term for term, matched in zip(self.reading.terms, self.matched, strict=True) if not matched]


@dataclass(frozen=True)
class Alignment:
    old: Side
    new: Side
    crossed: bool  # shared words come in another order
    swapped: bool  # a word that one side chooses, the other turns down, and the other way round

    @cached_property
    def other_label(self) -> bool:
        """Worker 3 against worker 4."""
        old, new = self.old.reading.labels, self.new.reading.labels
        return bool({noun for noun, _ in old} & {noun for noun, _ in new}) and not (
            {number for _, number in old} <= {term.word for term in self.new.reading.terms}
            or {number for _, number in new} <= {term.word for term in self.old.reading.terms}
        )

    @cached_property
    def frame(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The words with which both statements begin, and those with which both end."""
        old, new = self.old.reading.wording, self.new.reading.wording
        start = _common_length(old, new)
        end = _common_length(old[start:][::-1], new[start:][::-1])
        return old[:start], old[len(old) - end :]

    @cached_property
    def substitution(self) -> bool:
        """They are one sentence, with something else filled in at one place."""
        kept = sum(map(len, self.frame))
        sides = (self.old, self.new)
        return kept > 0 and all(side.own and len(side.reading.wording) - kept <= len(side.own) + 1 for side in sides)

    @cached_property
    def rivals(self) -> set[str]:
        """The kinds of value of which each side has its own."""
        return _kinds(self.old.own) & _kinds(self.new.own)


def _common_length(one: Sequence[str], other: Sequence[str]) -> int:
    return sum(takewhile(bool, map(operator.eq, one, other)))


def _kinds(terms: Iterable[Term]) -> set[str]:
    return {kind for term in terms for kind in term.kinds}


def _senses(terms: Iterable[Term]) -> set[str]:
    return {sense for term in terms for sense in term.senses}


def _unspelled(reading: Reading, found: list[bool]) -> list[int]:
    return [place for place, term in enumerate(reading.terms) if not (term.number or found[place])]


def align(old: Reading, new: Reading, word_vectors: WordVectors | None = None) -> Alignment:
    """Match terms by spelling and lexicon. Given `word_vectors`, what is left can also match its translation."""
    shape = (len(old.terms), len(new.terms))
    spelled = np.array([_spelling(one, other) for one in old.terms for other in new.terms]).reshape(shape)
    matches, exact = spelled >= _MATCH, spelled == 1
    rows, columns = _unspelled(old, exact.any(axis=1).tolist()), _unspelled(new, exact.any(axis=0).tolist())
    if word_vectors and rows and columns:
        rows, columns = rows[:_MAX_EMBEDDED], columns[:_MAX_EMBEDDED]
        vectors = word_vectors([*(old.terms[row].word for row in rows), *(new.terms[each].word for each in columns)])
        for down, across in np.argwhere(vectors[: len(rows)] @ vectors[len(rows) :].T >= _TRANSLATION):
            row, column = rows[down], columns[across]
            one, other = old.terms[row], new.terms[column]
            # Within a language, opposites are as close as synonyms, so only a translation counts as a match.
            rivals = one.kinds & other.kinds or (one.person and other.person)
            matches[row, column] |= one.chinese != other.chinese and not rivals
    links = np.argwhere(exact).tolist()
    order = [column for _, column in links]
    turned = {new.terms[column].rejected - old.terms[row].rejected for row, column in links}
    sides = [
        Side(reading, *(table.max(axis=axis, initial=0).tolist() for table in (spelled, matches)))
        for reading, axis in ((old, 1), (new, 0))
    ]
    return Alignment(sides[0], sides[1], order != sorted(order), turned >= {1, -1})


def _mean(values: list[float], empty: float) -> float:
    return sum(values) / len(values) if values else empty


def _few(terms: Iterable[object]) -> float:
    return min(sum(map(bool, terms)), 3) / 2


def _unexplained(side: Side, other: Side) -> list[Term]:
    """Its own words, but for numbers and those that are a value, or the kind, of something that the other names."""
    senses, kinds = other.reading.senses, other.reading.kinds
    return [term for term in side.own if not (term.number or term.kinds & senses or term.senses & kinds)]


def _overlap(side: Side, other: Side) -> dict[str, float]:
    """How much of a statement the other has too, and where."""
    terms, own, shared, unexplained = side.reading.terms, side.own, side.shared, _unexplained(side, other)
    scored = [(term, close) for term, close in zip(terms, side.spelled, strict=True) if not term.number]
    subject = [close for term, close in scored if term.subject]
    said = [close for term, close in scored if not term.subject and not term.aside]
    unspelled = [close for close in side.spelled if close < 1]
    return {
        "length": np.log1p(len(terms)) - 1,
        "spelled": _mean(side.spelled, 0),
        "close": _mean([close for _, close in scored], 0),
        "worst": min((close for _, close in scored), default=1),
        "best_guess": max(unspelled, default=0),
        "all_matched": not own,
        "far": _few(close < 0.3 for _, close in scored),
        "own_is_last": bool(own) and side.matched == sorted(side.matched, reverse=True),
        "own_is_first": bool(own) and side.matched == sorted(side.matched),
        "single": bool(side.reading.senses & _SINGLE),
        "all_words_matched": all(term.number for term in own),
        "own": min(len(own), 6) / 3,
        "unexplained": _few(not term.aside for term in unexplained),
        "has_subject": bool(subject),
        "subject_close": _mean(subject, 0.5),
        "subject_worst": min(subject, default=0.5),
        "own_subject": _few(term.subject for term in unexplained),
        "shared_subject": _few(term.subject for term in shared),
        "said_close": _mean(said, 0.5),
        "said_worst": min(said, default=1),
        "own_said": _few(not term.subject and not term.aside for term in unexplained),
        "shared_said": _few(not term.subject for term in shared),
        "first": side.spelled[0] if terms else 0,
        "last": side.spelled[-1] if terms else 0,
        "has_aside": any(term.aside for term in terms),
    }


def _own_words(side: Side, other: Side) -> dict[str, float]:
    """What kinds of word a statement alone has, and its cues."""
    own, own_kinds = side.own, _kinds(side.own)
    return {
        "own_number": any(term.number and not term.subject for term in own),
        "own_label": any(term.number and term.subject for term in own),
        "own_name": any(term.name and not term.subject for term in own),
        "own_named_subject": any(term.name and term.subject for term in own),
        "own_person": any(term.person and not term.subject for term in own),
        "own_person_subject": any(term.person and term.subject for term in own),
        "own_value": bool(own_kinds),
        "own_context": bool(own_kinds & _CONTEXTS),
        "own_single": bool(_senses(_unexplained(side, other)) & _SINGLE),
        "own_many": bool(_senses(own) & _MANY),
        "value_of_theirs": bool(own_kinds & other.reading.senses),
        "shared_rejected": any(term.rejected for term in side.shared),
        "own_rejected": any(term.rejected for term in own),
        "negative": side.reading.negative,
        **{mark: mark in side.reading.marks for mark in (*CUES, "speaker", "group")},
    }


def describe(pair: Alignment, closeness: float) -> dict[str, float]:
    """Named features of a pair, in the order that the networks take. `closeness` is that of the whole sentences."""
    old, new = pair.old, pair.new
    features = _shape(pair, closeness) | _cues(old, new)
    for prefix, side, other in (("old", old, new), ("new", new, old)):
        described = _overlap(side, other) | _own_words(side, other)
        features |= {f"{prefix}_{name}": value for name, value in described.items()}
    return features


def _shape(pair: Alignment, closeness: float) -> dict[str, float]:
    """What the two share, and where they part."""
    old, new = pair.old, pair.new
    shared = _senses(old.shared) & _senses(new.shared)
    opening, closing = pair.frame
    same_subject = all(
        any(term.subject for term in side.shared) and not any(term.subject for term in side.own) for side in (old, new)
    )
    other_value = all(any(not term.subject for term in side.own) for side in (old, new))
    return {
        "same_opening": min(len(opening), 5) / 3,
        "same_closing": min(len(closing), 5) / 3,
        "sprawl": max(len(old.own) + len(new.own) - 4, 0) / 4,
        "substitution": pair.substitution,
        "value_substituted": pair.substitution and same_subject,
        "differs_after_verb": bool(_VERBS.intersection(opening[-2:])),
        "differs_after_have": bool(_HAVING.intersection(opening[-2:])),
        "same_subject": same_subject,
        "same_subject_other_value": same_subject and other_value,
        "closeness": closeness,
        "two_languages": old.reading.chinese != new.reading.chinese,
        "chinese": old.reading.chinese and new.reading.chinese,
        "shared": min(len(old.shared), 6) / 3,
        "nothing_shared": not old.shared,
        "shared_name": any(term.name or term.kinds for term in old.shared),
        "shared_number": any(term.number for term in old.shared),
        "shared_person": any(term.person for term in old.shared),
        "shared_single": bool(shared & _SINGLE),
        "shared_many": bool(shared & _MANY),
        "rival_values": bool(pair.rivals - _CONTEXTS),
        "rival_contexts": bool(pair.rivals & _CONTEXTS),
        "rival_numbers": all(any(term.number for term in side.own) for side in (old, new)),
        "rival_names": all(any(term.name and not term.subject for term in side.own) for side in (old, new)),
        "rival_subjects": all(any(term.subject for term in side.own) for side in (old, new)),
        "other_label": pair.other_label,
        "one_for_one": len(old.own) == len(new.own) == 1,
        "crossed": pair.crossed,
        "swapped": pair.swapped,
    }


def _cues(old: Side, new: Side) -> dict[str, float]:
    """Denials, announcements and stages, from one statement to the next."""
    before, after = old.reading.marks, new.reading.marks
    return {
        "opposite": old.reading.negative != new.reading.negative,
        "plain_reversal": old.reading.negative != new.reading.negative and not (old.own or new.own),
        "nothing_new": old.reading.negative == new.reading.negative and not new.own and "done" not in after - before,
        "unannounced": old.reading.negative == new.reading.negative and not after & _ANNOUNCING and "done" not in after,
        "both_like": "like" in before and "like" in after,
        "moved_on": bool(before & {"ongoing", "plan", "start"}) and "done" in after,
        "announces": bool((after - before) & _ANNOUNCING),
    }


def as_row(features: dict[str, float]) -> Vectors:
    return np.fromiter(features.values(), np.float32)
