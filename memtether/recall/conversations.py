"""Ranking messages, which lean on the turns and the conversation around them."""

import math
from collections.abc import Mapping

import numpy as np

from memtether.index.scans import Scan
from memtether.inference import Vectors
from memtether.recall import channels
from memtether.recall.channels import Mask
from memtether.recall.query import Query
from memtether.recall.ranking import RRF_K
from memtether.settings import RecallSettings

_SEMANTIC_UNIT, _FEW = 0.8, 10
_LENDERS = 200  # only the best matches lend their score to their conversations


def rank_messages(
    scan: Scan, allowed: Mask, query: Query, settings: RecallSettings, count: int, statements: Mapping[int, float]
) -> dict[int, dict[str, float]]:
    """The score parts of the best messages, by id, best first.

    `statements` gives, for some messages, the cosine of the closest memory that was captured from them.
    """
    if not allowed.any():
        return {}
    matched = channels.matched_rarity(scan)
    keyword = channels.bm25(scan, matched)
    channels.refine(scan, allowed, query, keyword, max(count, _LENDERS))
    if settings.preset == "classic":
        places = channels.ranks(scan.cosine, allowed & scan.embedded), channels.ranks(keyword, allowed & (matched > 0))
        fused = (np.where(place, (RRF_K + 1) / (RRF_K + place) / 2, 0).astype(np.float32) for place in places)
        parts = dict(zip(("semantic", "keyword"), fused, strict=True))
    else:
        signals = _signals(scan, allowed, query, matched, keyword, statements)
        parts = {name: np.float32(weight) * signals[name] for name, weight in settings.message_weights if weight}
    total = sum(parts.values(), np.zeros(len(scan.key), np.float32))
    best = channels.top(total, allowed & (scan.embedded | (matched > 0)), count)
    return {int(scan.key[place]): {name: float(part[place]) for name, part in parts.items()} for place in best}


def _signals(
    scan: Scan, allowed: Mask, query: Query, matched: Vectors, keyword: Vectors, statements: Mapping[int, float]
) -> dict[str, Vectors | Mask]:
    semantic = channels.semantic(scan, query, matched)
    # Messages on one theme lie closer together than unrelated texts do, so many of them set their own scale.
    pool = query.background.standard(scan.sample) if query.background and scan.sample is not None else semantic[allowed]
    scale = np.float32(_SEMANTIC_UNIT / math.sqrt((pool.var() * len(pool) + _FEW) / (len(pool) + _FEW)))
    semantic = (semantic - pool.mean()) * scale
    statement = np.zeros_like(semantic)
    if query.background:
        for place in np.flatnonzero(np.isin(scan.key, list(statements)) & scan.embedded):
            closer = max(statements[scan.key[place]] - scan.cosine[place], 0)
            statement[place] = closer / query.background.spread * scale
    own = np.maximum(semantic + statement + keyword, 0) * allowed
    lenders = channels.top(own, allowed, _LENDERS)
    best_of = np.zeros_like(own)
    np.maximum.at(best_of, scan.conversation[lenders], own[lenders])
    replies = (scan.previous >= 0) & scan.asks[scan.previous] & (scan.speaker[scan.previous] != scan.speaker)
    return {
        "semantic": semantic,
        "keyword": keyword,
        "statement": statement,
        "neighbours": _words_nearby(scan, allowed),
        "question": own[scan.previous] * replies,
        "conversation": np.maximum(best_of[scan.conversation] - own, 0),
        "opening": (scan.previous < 0) & (scan.next >= 0),
        "speaker": channels.by_speaker(scan, query),
        "date": channels.in_period(scan.time, query),
    }


def _words_nearby(scan: Scan, allowed: Mask) -> Vectors:
    """The rarity of the query's words that a message lacks and a turn up to two away has."""
    total = np.zeros(len(scan.key), np.float32)
    for found, rarity in zip(scan.postings, channels.rarities(scan), strict=True):
        near = np.zeros(len(scan.key), bool)
        for link in (scan.previous, scan.next):
            reached = found[allowed[found]]
            for _ in range(2):
                reached = link[reached][link[reached] >= 0]
                near[reached] = True
        near[found] = False
        total[near] += rarity / channels.KEYWORD_UNIT
    return total
