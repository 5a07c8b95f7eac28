"""Credentials that no rule finds: a small network weighs each value's shape against the words around it.

`python -m training.credentials` makes its weights. The prompt hook runs it, so it does without NumPy.
"""

import functools
import json
from array import array
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from memtether.assets import ASSETS
from memtether.privacy.features import candidates
from memtether.privacy.spans import Span

WEIGHTS = ASSETS / "privacy" / "credentials.json"


class _Network(NamedTuple):
    """One hidden layer. A feature's weights are signed bytes, in hex."""

    features: dict[str, str]
    hidden_bias: list[float]
    output: list[float]
    threshold: float


def scored_credentials(text: str, parts: Iterable[Span]) -> Iterator[Span]:
    for start, end in parts:
        for span, features in candidates(text, start, end):
            is_cut = span[0] == start > 0
            if not is_cut and _is_secret(features):
                yield span


def _is_secret(features: list[str]) -> bool:
    network = _network()
    rows = [_weights(name) for name in set(features) if name in network.features]
    hidden = map(sum, zip(network.hidden_bias, *rows, strict=True))
    return sum(max(unit, 0) * weight for unit, weight in zip(hidden, network.output, strict=True)) > network.threshold


@functools.cache
def _weights(feature: str) -> "array[int]":
    return array("b", bytes.fromhex(_network().features[feature]))


@functools.cache
def _network() -> _Network:
    return _Network(**json.loads(WEIGHTS.read_bytes()))
