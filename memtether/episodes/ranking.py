"""Which conversations a request carries on, and which of their passages answer it."""

import heapq
import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Protocol

from memtether.episodes.documents import searched_texts
from memtether.episodes.replies import REPLY_CHARS, passages
from memtether.episodes.requests import Intent
from memtether.episodes.turns import Quotation, Remark
from memtether.recall.ranking import sigmoid
from memtether.text import HAN, search_text

Period = tuple[datetime, datetime]

SHORTLIST = 8
_READ_CHARS = 120_000  # of each shortlisted conversation
_K1, _B = 1.2, 0.6
_USER_WEIGHT = 2  # a word that the user typed counts like two in a reply
_WEIGHTS = {"keyword": 4.0, "together": 2.0, "recap": 2.5, "semantic": 0.8, "message": 0.7, "date": 0.5, "recency": 0.2}
_RECENT = timedelta(days=14)
_DATE_SLACK = timedelta(days=3)  # on a Monday, "yesterday" is often Friday
_SLIGHT_WORDS = 12
_RUNNER_UP_MARGIN = 0.4
_HINT = 0.2  # of looking back
_TELLING_TERMS = 4
_PASSAGES, _PASSAGE_TURNS = 8, 5
_PASSAGE_FLOOR = 0.25  # of the best one's score
_ANSWER_CHARS = 80  # a longer message is a new request
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ations?|ions?|ments?|ings?|ed|ie[sd]|es|(?<!s)s|e|y)$")
_DOUBLED = re.compile(r"(?<=[a-z]{2}([bdgmnprt]))\1$")


@dataclass(frozen=True, slots=True)
class Outline:
    """What is known of an episode without reading its turns. Closeness is in `Background.standard` deviations."""

    key: int
    started: datetime
    ended: datetime
    recap: str
    words: int  # in its keyword document
    closeness: float | None = None  # of the request to the episode's vector
    message_closeness: float | None = None  # to the closest of the user's messages in it


class Library(Protocol):
    """The episodes that a caller may read, less the conversation that they are in."""

    def entries(self) -> Sequence[Outline]: ...

    def containing(self, phrase: str) -> Collection[int]:
        """The keys of the episodes whose keyword document has this phrase."""

    def turns(self, key: int) -> Sequence[Remark]: ...


@dataclass(frozen=True, slots=True)
class EpisodeMatch:
    """`parts` add up to `score`, which orders matches. `relevance` estimates that the request calls for this one."""

    key: int
    score: float
    parts: dict[str, float]
    relevance: float
    passages: tuple[Quotation, ...] = ()  # best first


@dataclass(frozen=True, slots=True)
class _Term:
    share: float  # of the request's weight; rarer words have more
    count: Callable[[str], int]  # in lower-case text
    holders: frozenset[int]


def carry_on(request: Intent, library: Library, period: Period | None = None) -> list[EpisodeMatch]:
    """What a model is given unasked: usually nothing, else the best episode, and the next if it is nearly as good."""
    if not may_carry_on(request):
        return []
    matches = rank(request, library, period)[:2]
    if not matches or matches[0].relevance < 0.5:
        # What looked like a topic may have been only a turn of phrase.
        return _latest(request, library.entries(), library, period) if request.wants_latest >= 0.5 else []
    return [each for each in matches if each.relevance >= 0.5 and each.score >= matches[0].score - _RUNNER_UP_MARGIN]


def may_carry_on(request: Intent) -> bool:
    """False for most turns, which then need no search. Only a conversation's opening can resume work unannounced."""
    if not request.names_topic:
        return request.looks_back >= 0.5
    return request.looks_back >= _HINT or (request.first_turn and request.general < 0.5)


def rank(request: Intent, library: Library, period: Period | None = None) -> list[EpisodeMatch]:
    """Up to `SHORTLIST` episodes, best first, with passages for the first two. With no topic, only the latest."""
    entries = library.entries()
    if not entries:
        return []
    if not request.names_topic:
        return _latest(request, entries, library, period)
    terms = _terms(request, entries, library)
    usual_words = max(sum(each.words for each in entries) / len(entries), 1)
    newest = max(each.ended for each in entries)
    priors = {each.key: _priors(each, newest, period) for each in entries}
    bulk = {each.key: _K1 * (1 - _B + _B * each.words / usual_words) for each in entries}

    def first_cut(entry: Outline) -> float:
        held = sum(term.share for term in terms if entry.key in term.holders)
        return 2 * _WEIGHTS["keyword"] * held * 3 / (3 + bulk[entry.key]) + sum(priors[entry.key].values())

    possible = [each for each in entries if each.closeness is not None or any(each.key in t.holders for t in terms)]
    shortlist = sorted(possible, key=first_cut, reverse=True)[:SHORTLIST]
    turns = {each.key: library.turns(each.key) for each in shortlist}
    matches = [_match(request, each, turns[each.key], terms, bulk[each.key], priors[each.key]) for each in shortlist]
    matches.sort(key=lambda match: match.score, reverse=True)
    return [replace(each, passages=_answers(terms, turns[each.key])) for each in matches[:2]] + matches[2:]


def closing_passages(turns: Sequence[Remark]) -> tuple[Quotation, ...]:
    """For a hand-off with no topic: how the last turns end and begin, latest first."""
    by_turn = [_passages(turns, at) for at in reversed(range(len(turns))[-4:])]
    ends = [each for found in by_turn for each in (found[-1:] + found[:-1][:2])]
    return tuple(ends[:_PASSAGES])


def _latest(request: Intent, entries: Sequence[Outline], library: Library, period: Period | None) -> list[EpisodeMatch]:
    if period:
        entries = [each for each in entries if each.started < period[1] and each.ended >= period[0] - _DATE_SLACK]
    if not entries:
        return []
    latest = max(entries, key=lambda each: (each.words >= _SLIGHT_WORDS, each.ended))  # a greeting is no work
    return [
        EpisodeMatch(latest.key, 1.0, {"recency": 1.0}, request.looks_back, closing_passages(library.turns(latest.key)))
    ]


def _terms(request: Intent, entries: Sequence[Outline], library: Library) -> list[_Term]:
    keys = frozenset(each.key for each in entries)
    holders = {word: keys.intersection(library.containing(search_text(word))) for word in request.terms}
    weights = {word: weight * _rarity(len(holders[word]), len(keys)) for word, weight in request.terms.items()}
    total = sum(weights.values())
    return [_Term(weight / total, _counter(word), holders[word]) for word, weight in weights.items()]


def _rarity(holders: int, episodes: int) -> float:
    """Smoothed, so that a word still counts in a project whose only conversation has it."""
    return math.log((episodes + 2) / (max(holders, 1) + 0.5))


def _counter(word: str) -> Callable[[str], int]:
    """Counts a word by its stem, without tokenising: whole conversations are read while the user waits."""
    if HAN.match(word):
        return lambda text: text.count(word)
    stem = _DOUBLED.sub("", _ENDING.sub("", word))
    if len(stem) > 4:
        return lambda text: text.count(stem)
    literal = re.escape(stem)  # it comes first, which lets the regex engine skip ahead to it
    pattern = re.compile(rf"{literal}(?<![a-z0-9]{literal})(?:[a-z]?(?:ed|ing|ions?|es)|[esy])?(?![a-z0-9])")
    return lambda text: len(pattern.findall(text)) if stem in text else 0


def _priors(entry: Outline, newest: datetime, period: Period | None) -> dict[str, float]:
    known = [each for each in (entry.closeness, entry.message_closeness) if each is not None] or [0.0]
    features = {
        "semantic": known[0],
        "message": known[-1],
        "date": bool(period and entry.started < period[1] and entry.ended >= period[0]),
        "recency": 0.5 ** ((newest - entry.ended) / _RECENT),
    }
    return {name: _WEIGHTS[name] * value for name, value in features.items()}


def _match(
    request: Intent,
    entry: Outline,
    turns: Sequence[Remark],
    terms: list[_Term],
    bulk: float,
    priors: Mapping[str, float],
) -> EpisodeMatch:
    texts = [text.lower() for text in searched_texts(turns, _READ_CHARS)]
    weights = [_USER_WEIGHT if turn.role == "user" else 1 for turn in turns]
    recap = entry.recap.lower()
    features = {"keyword": 0.0, "together": 0.0, "recap": 0.0}
    exchanges = [0.0] * len(turns)
    for term in (each for each in terms if entry.key in each.holders):
        counts = list(map(term.count, texts))
        frequency = max(sum(count * weight for count, weight in zip(counts, weights, strict=True)), 1)
        features["keyword"] += term.share * frequency / (frequency + bulk)
        features["recap"] += term.share * bool(term.count(recap))
        for start in {near for at, count in enumerate(counts) if count for near in (max(at - 1, 0), at)}:
            exchanges[start] += term.share
    features["together"] = max(exchanges, default=0.0)
    parts = {name: _WEIGHTS[name] * value for name, value in features.items()} | dict(priors)
    return EpisodeMatch(entry.key, sum(parts.values()), parts, _relevance(request, features, entry.closeness))


def _relevance(request: Intent, features: Mapping[str, float], closeness: float | None) -> float:
    """The less a request says that it looks back, the better it must match, and in the more words."""
    if closeness is None:
        closeness = 1 + 4 * features["together"]  # what a vector usually adds to such a match
    strength = 4 * features["keyword"] + 3 * features["together"] + 2.5 * features["recap"] + 1.1 * closeness
    strength = min(strength, 11)  # a stock prompt matches its own last use perfectly, and carries nothing on
    chance = min(max(request.looks_back, 0.02), 0.98)
    missing_words = max(_TELLING_TERMS - sum(request.terms.values()), 0)
    doubt = 3 * request.general + 1.5 * (1 - chance) * missing_words
    if not request.first_turn:
        doubt += 1 + 2 * (1 - chance)  # it is more likely about the conversation that it is in
    return sigmoid(strength + 0.85 * math.log(chance / (1 - chance)) - doubt - 7.7)


def _answers(terms: Sequence[_Term], turns: Sequence[Remark]) -> tuple[Quotation, ...]:
    """The passages with the request's words, then the rest of their exchanges: "yes, do B" names no topic."""
    texts = [text.lower() for text in searched_texts(turns, 2 * _READ_CHARS)]
    present = [[bool(term.count(text)) for text in texts] for term in terms]
    # A word that runs through the whole conversation does not say where to look.
    shares = [term.share * _rarity(sum(row), len(turns)) for term, row in zip(terms, present, strict=True)]
    by_turn = [sum(share for share, row in zip(shares, present, strict=True) if row[at]) for at in range(len(turns))]
    lent: dict[int, float] = {}
    for score, at in heapq.nlargest(_PASSAGE_TURNS, zip(by_turn, range(len(turns)), strict=True)):
        for near, part in _exchange(turns, at):
            lent[near] = max(lent.get(near, 0), part * score)
    scores = {}
    for at, context in lent.items():
        later = 1 + 0.2 * at / len(turns)  # what was said last is what stands
        for number, passage in enumerate(_passages(turns, at)):
            lower = passage.text.lower()
            own = sum(share for share, term in zip(shares, terms, strict=True) if term.count(lower))
            scores[passage] = later * (own + context * 0.9**number)
    ordered = sorted(scores, key=scores.__getitem__, reverse=True)
    best = [each for each in ordered[:_PASSAGES] if scores[each] > _PASSAGE_FLOOR * scores[ordered[0]]]
    return tuple(best) or closing_passages(turns)


def _exchange(turns: Sequence[Remark], at: int) -> Iterator[tuple[int, float]]:
    """A matching turn and those that answer it, each with the part of its score that it is lent."""
    yield at, 0.4 if turns[at].role == "assistant" else 0.0
    reply = at if turns[at].role == "assistant" else at + 1
    if reply >= len(turns) or turns[reply].role != "assistant":
        return
    if reply > at:
        yield reply, 0.7
    if reply + 1 < len(turns) and turns[reply + 1].role == "user" and len(turns[reply + 1].text) <= _ANSWER_CHARS:
        yield reply + 1, 0.9
        if reply + 2 < len(turns):
            yield reply + 2, 0.4


def _passages(turns: Sequence[Remark], at: int) -> list[Quotation]:
    turn = turns[at]
    texts = passages(turn.text[:REPLY_CHARS])
    return [Quotation(turn.role, text, turn.time, (at, number)) for number, text in enumerate(texts)]
