"""Which conversations a request carries on."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from memtether.clock import DAY, FOREVER
from memtether.episodes.documents import searched_texts
from memtether.episodes.passages import answering_passages, closing_passages
from memtether.episodes.requests import Intent, asks_what_was_said
from memtether.episodes.terms import Term, counter, rarity
from memtether.episodes.turns import Quotation, Remark
from memtether.inference import Vectors
from memtether.recall.ranking import sigmoid
from memtether.text import HAN, search_text

Period = tuple[int, int]
Column = NDArray[np.floating]  # a value for each episode of a catalogue

SHORTLIST = 10
_READ_CHARS = 120_000  # of each shortlisted conversation
_LINED_TURNS, _LINE_CHARS = 4, 600  # a longer line holds many words by chance
_K1, _B = 1.2, 0.6
_USER_WEIGHT = 2  # a word that the user typed counts like two in a reply
_WEIGHTS = {
    "keyword": 4.0, "together": 3.0, "line": 3.5, "recap": 3.0, "aim": 2.5, "semantic": 0.6, "closest": 1.7,
    "date": 1.5, "recency": 0.4, "slight": -6.0,
}  # fmt: skip
_WORDING = ("keyword", "together", "line", "recap", "aim")
_RECENT = 14 * DAY
_DATE_SLACK = 3 * DAY  # on a Monday, "yesterday" is often Friday
_GIVEN_FROM, _LISTED_FROM = 0.5, 0.35  # relevance
_RUNNER_UP_MARGIN = 1.0
_OPENING_HINT, _HINT = 0.05, 0.25  # of looking back; with less, no match could be good enough
_SURE = 0.85  # of looking back
_TELLING_TERMS = 4
_DOUBTFUL_WORD = 0.3
_LEAST_STRENGTH = 8.3  # where requests for a conversation part from those for a topic that was never discussed
_STOCK_STRENGTH = 22  # more counts no more: a stock prompt matches its own last use perfectly, and carries nothing on


@dataclass(frozen=True, slots=True)
class Catalogue:
    """What the index knows, with an entry an episode. Closeness is in `Background.standard` deviations, or NaN."""

    key: NDArray[np.int64]
    ended: NDArray[np.int64]
    words: Vectors  # in its keyword document
    slight: NDArray[np.bool_]
    closeness: Vectors
    holders: NDArray[np.bool_]  # with a row for each phrase asked for


class Outline(NamedTuple):
    """What is read of a shortlisted episode besides its turns."""

    started: int
    recap: str  # without its labels, and the aim first
    message_closeness: float | None  # of the request to the closest of the user's messages in it


class Library(Protocol):
    """The episodes that a caller may read, less the conversation that they are in."""

    def catalogue(self, phrases: Sequence[str]) -> Catalogue: ...

    def outline(self, key: int) -> Outline | None: ...

    def latest(self, period: Period) -> int | None:
        """The last episode within a period that is not slight."""

    def turns(self, key: int) -> Sequence[Remark]:
        """As they are stored. Masking is costly, so only those that are quoted pass through `masked`."""

    def masked(self, text: str) -> str: ...


@dataclass(frozen=True, slots=True)
class EpisodeMatch:
    """`score` orders matches. `relevance` estimates that the request calls for this one."""

    key: int
    score: float
    relevance: float
    passages: tuple[Quotation, ...] = ()  # best first


def may_carry_on(intent: Intent) -> bool:
    """False for most turns, which then need no search. Only a conversation's opening can resume work unannounced."""
    if not intent.names_topic:
        return intent.looks_back >= 0.5
    return intent.looks_back >= (_OPENING_HINT if intent.first_turn else _HINT)


def carry_on(intent: Intent, library: Library, period: Period | None = None) -> list[EpisodeMatch]:
    """What a model is given unasked: usually nothing, else the best episode, and the next if it is nearly as good."""
    if not intent.names_topic:
        return _latest(intent, library, period)
    terms, matches = _rank(intent, library, period)
    if not matches or matches[0].relevance < _GIVEN_FROM:
        # What looked like a topic may have been only a turn of phrase.
        return _latest(intent, library, period) if intent.wants_latest >= 0.5 else []
    least = matches[0].score - _RUNNER_UP_MARGIN
    given = [each for each in matches[:2] if each.relevance >= _GIVEN_FROM and each.score >= least]
    return [_with_passages(each, terms, library) for each in given]


def look_up(intent: Intent, library: Library, period: Period | None = None) -> list[EpisodeMatch]:
    """For someone who asks: up to `SHORTLIST` episodes, best first, with passages for the first."""
    if not intent.names_topic:
        return _latest(intent, library, period)
    terms, matches = _rank(intent, library, period)
    listed = [each for each in matches if each.relevance >= _LISTED_FROM]
    return [*(_with_passages(each, terms, library) for each in listed[:1]), *listed[1:]]


def within(intent: Intent, library: Library, key: int) -> EpisodeMatch:
    """What one episode says of a topic, or with none how it ends."""
    terms = _terms(intent, library)[1] if intent.names_topic else []
    return _with_passages(EpisodeMatch(key, 1, 1), terms, library)


def _with_passages(match: EpisodeMatch, terms: Sequence[Term], library: Library) -> EpisodeMatch:
    return replace(match, passages=answering_passages(terms, library.turns(match.key), library.masked))


def _latest(intent: Intent, library: Library, period: Period | None) -> list[EpisodeMatch]:
    key = library.latest(period or (-FOREVER, FOREVER))
    if key is None and period:
        key = library.latest((period[0] - _DATE_SLACK, period[1]))
    if key is None:
        return []
    return [EpisodeMatch(key, 1, intent.looks_back, closing_passages(library.turns(key), library.masked))]


def _terms(intent: Intent, library: Library) -> tuple[Catalogue, list[Term]]:
    catalogue = library.catalogue(list(map(search_text, intent.terms)))
    holders = zip(intent.terms.items(), catalogue.holders.sum(axis=1).tolist(), strict=True)
    weights = {word: weight * _worth(word, count, len(catalogue.key)) for (word, weight), count in holders}
    total = sum(weights.values())
    return catalogue, [Term(weight / total, counter(word)) for word, weight in weights.items()]


def _worth(word: str, holders: int, episodes: int) -> float:
    """A lone Chinese character, or a word that nobody has used, is as often a miscut as a rare subject."""
    is_doubtful = HAN.match(word) and (len(word) == 1 or not holders)
    return rarity(holders, episodes) * (_DOUBTFUL_WORD if is_doubtful else 1)


def _rank(intent: Intent, library: Library, period: Period | None) -> tuple[list[Term], list[EpisodeMatch]]:
    """The index gives a shortlist, and only its turns are read."""
    catalogue, terms = _terms(intent, library)
    if not len(catalogue.key):
        return terms, []
    bulk = _K1 * (1 - _B + _B * catalogue.words / max(catalogue.words.mean(), 1))
    priors = _priors(catalogue, period)
    matches, asking = [], {}
    for at in _shortlist(catalogue, terms, bulk, priors):
        key = int(catalogue.key[at])
        if (outline := library.outline(key)) is None:
            continue
        held = [term for term, is_held in zip(terms, catalogue.holders[:, at], strict=True) if is_held]
        features = {name: float(values[at]) for name, values in priors.items()}
        features |= _wording(held, library.turns(key), outline.recap, float(bulk[at]))
        features["date"] = bool(period and outline.started < period[1] and catalogue.ended[at] >= period[0])
        if outline.message_closeness is not None:
            features["closest"] = max(features["closest"], outline.message_closeness)
        score = sum(_WEIGHTS[name] * value for name, value in features.items())
        matches.append(EpisodeMatch(key, score, _relevance(intent, features, float(catalogue.closeness[at]))))
        if _opens_by_asking(held, library.turns(key)):
            asking[key] = bool(catalogue.slight[at])
    return terms, _with_source(sorted(matches, key=lambda match: match.score, reverse=True), asking)


def _opens_by_asking(terms: Sequence[Term], turns: Sequence[Remark]) -> bool:
    """Whether a conversation began as this request does: with a question about what another had said of the topic."""
    opening = turns[0].text[:_LINE_CHARS] if turns and turns[0].role == "user" else ""
    return sum(term.share for term in terms if term.count(opening.lower())) >= 0.5 and asks_what_was_said(opening)


def _with_source(matches: list[EpisodeMatch], asking: Mapping[int, bool]) -> list[EpisodeMatch]:
    """A question matches its own last asking best of all, but the answer is where the work was done.

    `asking` has the conversations that opened so, each with whether it did nothing more.
    """
    source = next((each for each in matches if each.key not in asking), None)
    if source is None or source.relevance < _GIVEN_FROM:
        return matches
    first, *rest = (each for each in matches if not asking.get(each.key))
    if first is source:
        return [first, *rest]
    # One that went on may have changed the answer, so it stays first, with the source as its equal.
    return [first, replace(source, score=first.score), *(each for each in rest if each is not source)]


def _priors(catalogue: Catalogue, period: Period | None) -> dict[str, Column]:
    start, end = period or (0, 0)
    closeness = np.nan_to_num(catalogue.closeness)
    return {
        "semantic": closeness,
        "closest": closeness,
        "date": ((catalogue.ended >= start) & (catalogue.ended < end)).astype(float),
        "recency": 0.5 ** ((catalogue.ended.max() - catalogue.ended) / _RECENT),
        "slight": catalogue.slight.astype(float),
    }


def _shortlist(catalogue: Catalogue, terms: Sequence[Term], bulk: Column, priors: Mapping[str, Column]) -> list[int]:
    held = np.array([term.share for term in terms]) @ catalogue.holders
    scores = 3 * _WEIGHTS["keyword"] * held * 3 / (3 + bulk)  # it stands in for all of `_wording`
    for name, values in priors.items():
        scores += _WEIGHTS[name] * values
    possible = np.flatnonzero((held > 0) | ~np.isnan(catalogue.closeness))
    return [int(at) for at in possible[np.argsort(-scores[possible], kind="stable")[:SHORTLIST]]]


def _wording(terms: Sequence[Term], turns: Sequence[Remark], recap: str, bulk: float) -> dict[str, float]:
    """How often the terms are said, and how many are in one exchange, in one line, in the recap and in its aim."""
    texts = [text.lower() for text in searched_texts(turns, _READ_CHARS)]
    counts = np.array([[term.count(text) for text in texts] for term in terms]).reshape(len(terms), len(texts))
    shares, said = np.array([term.share for term in terms]), counts > 0
    frequency = np.maximum(counts @ [_USER_WEIGHT if turn.role == "user" else 1 for turn in turns], 1)
    in_exchange = said.copy()
    in_exchange[:, :-1] |= said[:, 1:]
    fullest = np.argsort(-(shares @ said), kind="stable")[:_LINED_TURNS]
    lines = [line[:_LINE_CHARS] for at in fullest for line in texts[at].splitlines() if line]

    def share_in(text: str) -> float:
        return sum(term.share for term in terms if term.count(text))

    return {
        "keyword": float(shares @ (frequency / (frequency + bulk))),
        "together": float((shares @ in_exchange).max(initial=0)),
        "line": max(map(share_in, lines), default=0),
        "recap": share_in(recap.lower()),
        "aim": share_in(recap.lower().partition("\n")[0]),
    }


def _relevance(intent: Intent, features: Mapping[str, float], closeness: float) -> float:
    """The less a request says that it looks back, the better it must match, and in the more words."""
    closest = features["closest"]
    if math.isnan(closeness):
        closeness = closest = 1 + 4 * features["together"]  # what a vector usually adds to such a match
    strength = sum(_WEIGHTS[name] * features[name] for name in _WORDING) + 1.2 * closeness + 0.55 * closest
    strength = min(strength, _STOCK_STRENGTH)
    chance = min(max(intent.looks_back, 0.02), _SURE)
    missing_words = max(_TELLING_TERMS - sum(intent.terms.values()), 0)
    doubt = 1.5 * (_logit(_SURE) - _logit(chance)) + 3 * intent.general + 3 * (_SURE - chance) * missing_words
    if not intent.first_turn:
        doubt += 1 + 2 * (1 - chance)  # it is more likely about the conversation that it is in
    return sigmoid((strength - _LEAST_STRENGTH) / 2 - doubt)


def _logit(chance: float) -> float:
    return math.log(chance / (1 - chance))
