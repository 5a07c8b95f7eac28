"""What the engine needs of a model."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]


class Embedder(Protocol):
    @property
    def name(self) -> str:
        """Stored with each vector, so that a change of model is noticed."""

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row of unit length for each text."""


class Reranker(Protocol):
    def score(self, query: str, texts: Sequence[str]) -> Vectors:
        """How well each text answers the query, as a logit."""
