"""Scoring a search's candidates: a pure function of their logged features and the settings."""

import json
import math
import statistics
from collections.abc import Sequence
from typing import Literal, NamedTuple

from memtether.models import MemoryType
from memtether.settings import RankingWeights, RecallSettings

HeldBack = Literal["", "challenged", "suggested", "given", "twin"]

RRF_K = 60
_HALF_LIFE_DAYS = 90
_PENALTIES = {"challenged": 2.0, "suggested": 1.0}
_TYPE_PRIOR: dict[MemoryType, float] = {
    "constraint": 1,
    "decision": 0.8,
    "preference": 0.6,
    "fact": 0.4,
    "progress": 0.2,
}


class Signals(NamedTuple):
    """A memory's raw features for one request. The recall log keeps them as lists, in this order."""

    id: str
    type: MemoryType
    cosine: float
    semantic: float  # how far the cosine stands above unrelated text's, in standard deviations
    association: float  # how much requests like this one call for it, on the same scale
    keyword: float  # BM25, on a like scale
    vector_rank: int  # from 1; 0 if that channel did not find it
    keyword_rank: int
    in_period: float  # 1 if it dates from a period that the request names, and 0.5 if from just beside it
    by_speaker: float  # 1 if it was said by someone whom the request names
    age_days: float
    q_value: float
    confidence: float
    relevance: float  # what the gate looks at, from 0 to 1
    tokens: int  # of its line in a block
    standing: int  # its place among the standing memories, from 1; 0 if it is not offered as one
    said_in: int  # the last message that stated it, or 0
    held_back: HeldBack  # why it cannot be injected
    briefing: int = 0  # its place in its project's briefing, from 1; 0 if it is not offered there


class Ranked(NamedTuple):
    """`parts` add up to `score`."""

    candidate: Signals
    score: float
    parts: dict[str, float]


def read_candidates(logged: str) -> list[Signals]:
    return [Signals(*features) for features in json.loads(logged)]


def rank(candidates: Sequence[Signals], settings: RecallSettings) -> list[Ranked]:
    """Best first."""
    if settings.preset == "classic":
        parts = _classic_parts(candidates)
    else:
        parts = [_default_parts(candidate, settings.weights) for candidate in candidates]
    ranked = [Ranked(candidate, sum(own.values()), own) for candidate, own in zip(candidates, parts, strict=True)]
    return sorted(ranked, key=lambda each: -each.score)


def sigmoid(value: float) -> float:
    return 0.5 + 0.5 * math.tanh(value / 2)


def _recency(candidate: Signals) -> float:
    return float(0.5 ** (candidate.age_days / _HALF_LIFE_DAYS))


def _default_parts(candidate: Signals, weights: RankingWeights) -> dict[str, float]:
    """Relevance is in standard deviations and the rest is a fraction of one, so it only settles near ties."""
    parts = {
        "semantic": weights.semantic * candidate.semantic,
        "association": weights.association * candidate.association,
        "keyword": weights.keyword * candidate.keyword,
        "date": weights.date * candidate.in_period,
        "speaker": weights.speaker * candidate.by_speaker,
        "recency": weights.recency * _recency(candidate),
        "usefulness": weights.usefulness * (candidate.q_value - 0.5),
        "confidence": weights.confidence * candidate.confidence,
        "type": weights.type * _TYPE_PRIOR[candidate.type],
    }
    if candidate.held_back in _PENALTIES:
        parts[candidate.held_back] = -_PENALTIES[candidate.held_back]
    return parts


def _classic_parts(candidates: Sequence[Signals]) -> list[dict[str, float]]:
    """70% reciprocal rank fusion (Cormack et al., 2009), scaled to 0..1, and 30% a sigmoid of z-scored factors."""
    weighted = [
        (0.45, [each.cosine for each in candidates]),
        (0.25, [_recency(each) for each in candidates]),
        (0.10, [each.q_value for each in candidates]),
        (0.10, [each.confidence for each in candidates]),
        (0.10, [_TYPE_PRIOR[each.type] for each in candidates]),
    ]
    factors = zip(*([weight * z for z in _z_scores(values)] for weight, values in weighted), strict=True)

    def fused(place: int) -> float:
        return 0.7 * (RRF_K + 1) / (RRF_K + place) / 2 if place else 0.0

    return [
        {"semantic": fused(each.vector_rank), "keyword": fused(each.keyword_rank), "factors": 0.3 * sigmoid(sum(own))}
        for each, own in zip(candidates, factors, strict=True)
    ]


def _z_scores(values: list[float]) -> list[float]:
    if not values or (spread := statistics.pstdev(values)) < 1e-9:
        return [0.0] * len(values)
    mean = statistics.fmean(values)
    return [(value - mean) / spread for value in values]
