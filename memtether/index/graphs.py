"""Cosines for a namespace whose vectors stay in the database, behind an HNSW index."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from memtether.index.shard import Integers
from memtether.inference import Vectors
from memtether.store import Database

NEAR = 300  # documents asked of the index
_FAR = 1000  # the most that it gives
_BY_KEYWORD = 200
_FEW = 3000  # measuring this many outright is as quick as the index


@dataclass
class GraphScan:
    """Fills in one namespace's part of a scan. A document that is not measured keeps the cosine of a typical one."""

    database: Database
    corpus: str
    namespace: str
    model: str
    vector: bytes
    keys: Integers
    locate: Callable[[Integers], Integers]
    cosine: Vectors
    embedded: NDArray[np.bool_]

    def __post_init__(self) -> None:
        self._measured = np.zeros(len(self.keys), bool)
        self._near = self._look(NEAR)

    def refine(self, allowed: NDArray[np.bool_], keyword: Vectors, count: int) -> None:
        """Measure whatever could be among the best `count` of the allowed documents."""
        if self._lacks(allowed, count) and np.count_nonzero(allowed) > _FEW:
            self._near = self._look(_FAR)
        if self._lacks(allowed, count):
            self._measure(np.flatnonzero(allowed))
            return
        matching = np.flatnonzero(allowed & (keyword > 0))
        if len(matching) > (best := max(count, _BY_KEYWORD)):
            matching = matching[np.argpartition(keyword[matching], -best)[-best:]]
        self._measure(matching)

    def _lacks(self, allowed: NDArray[np.bool_], count: int) -> bool:
        return bool(np.count_nonzero(allowed[self._near]) < count)

    def _look(self, count: int) -> Integers:
        return self._note(self.database.nearest(self.corpus, self.namespace, self.model, self.vector, count))

    def _measure(self, positions: Integers) -> None:
        if len(positions := positions[~self._measured[positions]]):
            self.cosine[positions], self.embedded[positions] = 0, False  # unless it turns out to have a vector
            self._note(self.database.cosines(self.corpus, self.model, self.vector, self.keys[positions].tolist()))

    def _note(self, found: Sequence[tuple[int, float]]) -> Integers:
        positions = self.locate(np.array([key for key, _ in found], np.int64))
        known = positions >= 0  # the others were stored after the scan began
        positions = positions[known]
        self.cosine[positions] = np.array([cosine for _, cosine in found])[known]
        self.embedded[positions] = self._measured[positions] = True
        return positions
