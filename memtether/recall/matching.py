"""From a scan of the memories to the few that are worth a closer look, with how well each matches."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memtether.index.scans import Scan
from memtether.inference import Vectors
from memtether.recall import channels
from memtether.recall.channels import Mask
from memtether.recall.query import Query, has_topic
from memtether.recall.ranking import sigmoid
from memtether.settings import RecallSettings

_SMALL_CROWD, _LARGE_CROWD = 16, 5_000
_MOST_IMPLIED = 3
_LIKELY, _UNLIKELY = 1, -3  # log-odds
_MID_TASK = 1.2  # taken from a guess's log-odds: most messages to an agent at work only steer it
_DEPENDENT = 0.75  # a request with this `dependence` counts as wholly about whoever asks


class Match(NamedTuple):
    """The features of a `Signals` that depend on the request."""

    cosine: float = 0
    semantic: float = 0
    association: float = 0
    keyword: float = 0
    vector_rank: int = 0
    keyword_rank: int = 0
    in_period: float = 0
    by_speaker: float = 0
    relevance: float = 0


def match(
    scan: Scan,
    allowed: Mask,
    query: Query,
    settings: RecallSettings,
    count: int,
    stored_vectors: Callable[[list[int]], Mapping[int, bytes]],
) -> dict[int, Match]:
    """The best documents by key. The scan's rounded cosines pick them, and their stored vectors give exact ones."""
    if not allowed.any():
        return {}
    matched = channels.matched_rarity(scan)
    keyword = channels.bm25(scan, matched)
    channels.refine(scan, allowed, query, keyword, count)
    semantic = channels.semantic(scan, query, matched)
    best = _shortlist(scan, allowed, query, settings, count, semantic, keyword, matched > 0)
    keys = scan.key[best].tolist()
    cosine, semantic, keyword = scan.cosine[best], semantic[best], keyword[best]
    coverage = matched[best] / max(sum(channels.rarities(scan)), 1e-9)
    odds, association = _keyword_odds(scan, best, coverage), np.zeros(len(best), np.float32)
    if query.vector is not None and query.background and (blobs := stored_vectors(keys)):
        exact = [place for place, key in enumerate(keys) if key in blobs]
        vectors = np.frombuffer(b"".join(blobs[keys[place]] for place in exact), np.float16).astype(np.float32)
        vectors = vectors.reshape(len(exact), -1)
        cosine[exact] = vectors @ query.vector
        semantic[exact] = query.background.standard(cosine[exact])
        if query.leaning is not None:
            association[exact] = vectors @ query.leaning.direction / query.background.spread
        blandness = query.background.blandness(vectors) + 0.3 * query.background.blandness(query.vector)
        closeness, crowd = semantic[exact] + association[exact], int(np.count_nonzero(allowed))
        odds[exact] = _odds(closeness, blandness, coverage[exact], crowd)
        odds[exact] = _with_implied(odds[exact], coverage[exact], vectors, query, crowd)
    if not has_topic(query.text):
        odds = np.minimum(odds, _UNLIKELY)
    odds = _narrowed(odds, channels.period_fit(scan.time[best], query), query)
    columns = (
        cosine.astype(float).round(4),
        semantic.astype(float).round(3),
        association.astype(float).round(3),
        keyword.astype(float).round(3),
        channels.ranks(cosine, scan.embedded[best]),
        channels.ranks(keyword, keyword > 0),
        channels.period_fit(scan.time[best], query),
        channels.by_speaker(scan, query)[best].astype(int) if query.speakers else np.zeros(len(best), int),
        np.array([round(sigmoid(each), 3) for each in odds.tolist()]),
    )
    return dict(zip(keys, map(Match, *(column.tolist() for column in columns)), strict=True))


def _shortlist(
    scan: Scan,
    allowed: Mask,
    query: Query,
    settings: RecallSettings,
    count: int,
    semantic: Vectors,
    keyword: Vectors,
    shares_a_word: Mask,
) -> NDArray[np.intp]:
    """The places in the scan that score best, roughly."""
    if query.retrospect == "everything" and (dated := allowed & (channels.period_fit(scan.time, query) == 1)).any():
        return channels.top(scan.time, dated, count)
    if settings.preset == "classic":
        by_vector = channels.top(scan.cosine, allowed & scan.embedded, count)
        return np.union1d(by_vector, channels.top(keyword, allowed & shares_a_word, count))
    weights = settings.weights
    rough = np.float32(weights.semantic) * semantic
    rough += np.float32(weights.keyword) * keyword
    if query.period:
        rough += np.float32(weights.date) * channels.in_period(scan.time, query)
    if query.speakers:
        rough += np.float32(weights.speaker) * channels.by_speaker(scan, query)
    return channels.top(rough, allowed & (scan.embedded | shares_a_word), count)


def _odds(closeness: Vectors, blandness: Vectors, coverage: Vectors, crowd: int) -> Vectors:
    """The log-odds of relevance.

    A larger store asks for a closer match. A tiny one is lenient only with a memory that has a word of the request.
    """
    luck = _luck(np.maximum(crowd, np.where(coverage > 0, 1, _SMALL_CROWD)))
    return (1.9 * closeness - blandness + 2 * coverage - 2.5 * luck + 1.4).astype(np.float32)


def _with_implied(odds: Vectors, coverage: Vectors, vectors: Vectors, query: Query, crowd: int) -> Vectors:
    """The odds, raised for a memory that bears on the request unnamed, and lowered if that needs nobody's details.

    What is only implied is a guess, so few are given and none as sure.
    """
    if query.leaning is None or query.background is None:
        return odds
    independence = max(_DEPENDENT - query.leaning.dependence, 0)
    named = odds - 2 * independence * query.leaning.fade * (1 - coverage)
    implied = 1.2 * query.leaning.implication(vectors) / query.background.spread
    implied += 2.7 - 4 * independence - 2 * _luck(max(crowd, _SMALL_CROWD)) - _MID_TASK * query.mid_task
    implied[np.argsort(-implied)[_MOST_IMPLIED:]] = -np.inf
    either: Vectors = np.maximum(named, np.where(implied > 0, np.tanh(implied), implied))
    return either


def _luck(crowd: int | NDArray[np.int64]) -> Vectors:
    """How many deviations above the mean the best of so many unrelated memories lies by chance alone."""
    deviations: Vectors = np.sqrt(2 * np.log(np.minimum(crowd, _LARGE_CROWD) + 2))
    return deviations


def _narrowed(odds: Vectors, period_fit: NDArray[np.float64], query: Query) -> Vectors:
    """The odds for a request about a period. If its topic matches nothing from then, the date may be wrong."""
    if query.retrospect == "everything":
        return np.where(period_fit == 1, np.float32(_LIKELY), np.float32(_UNLIKELY))
    if query.retrospect == "topic" and (odds[period_fit > 0] > 0).any():
        return np.where(period_fit > 0, odds, np.minimum(odds, _UNLIKELY))
    return odds


def _keyword_odds(scan: Scan, best: NDArray[np.intp], coverage: Vectors) -> Vectors:
    """With no vectors: a quarter of the request's words must be in the memory, or of the memory's in the request."""
    if scan.embedded[best].all():
        return np.zeros(len(best), np.float32)
    shared = sum((np.isin(best, found) for found in scan.postings), np.zeros(len(best), np.float32))
    odds: Vectors = 8 * np.maximum(coverage, shared / (scan.words[best] + 2)) - 2
    return odds
