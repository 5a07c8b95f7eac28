"""Whether a statement that is filed with a project is fit for teammates. `training/audience` makes the weights.

The scorer asks whom a statement is about. This asks whether it is private, as pay, health or a remark on a colleague
is even when it names nobody, and it leans towards yes.
"""

import functools
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memtether.assets import ASSETS
from memtether.capture.features import Features, featurise, unsealed
from memtether.inference import Embedder, Vectors
from memtether.inference.arrays import load_arrays

WEIGHTS = ASSETS / "capture" / "audience.npz"
PRIVATE_FROM = {"meaning": -1.5, "wording": -2.0}  # log-odds

Weights = Mapping[str, NDArray[Any]]

_BREAK = re.compile(r"[.?!,;:]\s|[\n。？！，；：]|\b(?:because|since|so that)\b|因为|因為|所以", re.IGNORECASE)
# How long a rule holds says nothing of whose business it is, though the embedder hears a resolution in it.
_OPENING = re.compile(
    r"^(?:from now on|going forward|in (?:the )?future|从现在起|从今以后)[,，]? ?(?=\w)", re.IGNORECASE
)
_SHORTEST_CLAUSE = 12  # in bytes, which makes it four Chinese characters
_MOST_CLAUSES = 48


def may_be_private(statement: str, embedder: Embedder | None) -> bool:
    """One private clause is enough. With another embedder than the weights', the wording alone is read."""
    weights = _shipped()
    reader = embedder if embedder and embedder.name == weights["model"].item() else None
    head = "meaning" if reader else "wording"
    return bool(log_odds(featurise(readings(statement), reader), weights, head).max() > PRIVATE_FROM[head])


def readings(statement: str) -> list[str]:
    """A statement, and then its clauses. Those of a very long one are taken several at a time."""
    text = _OPENING.sub("", unsealed(statement))
    clauses = [each.strip() for each in _BREAK.split(text) if len(each.encode(errors="replace")) >= _SHORTEST_CLAUSE]
    return [text, *_grouped(clauses)] if len(clauses) > 1 else [text]


def log_odds(features: Features, weights: Weights, head: str) -> Vectors:
    by_grams = [weights[f"{head}_grams"][own].sum(dtype=np.float32) / len(own) ** 0.5 for own in features.grams]
    by_meaning = features.vectors @ weights["vector"] if head == "meaning" else 0
    scores: Vectors = np.array(by_grams) + by_meaning + weights[f"{head}_bias"]
    return scores


def _grouped(clauses: Sequence[str]) -> list[str]:
    size = -(-len(clauses) // _MOST_CLAUSES)
    return [", ".join(clauses[start : start + size]) for start in range(0, len(clauses), size)]


@functools.cache
def _shipped() -> Weights:
    return load_arrays(WEIGHTS)
