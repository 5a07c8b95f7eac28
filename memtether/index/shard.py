"""One namespace's documents, held in memory as columns."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import simsimd
from numpy.typing import NDArray

from memtether.inference import Vectors
from memtether.inference.cores import map_on_cores

Integers = NDArray[np.int64]
GONE = -1  # the state of a document that was deleted or moved
_SLICE = 32_768  # documents scanned at a time
_THREADED_FROM = 65_536  # documents
_ENTRY_BYTES = 250  # of a dict's key and value

_COLUMNS: dict[str, type] = {
    "key": np.int64,
    "state": np.int8,
    "private": np.bool_,
    "time": np.int64,
    "speaker": np.int32,
    "conversation": np.int32,  # the position of its conversation's first message
    "previous": np.int32,  # the position of the message before it there, or -1
    "next": np.int32,
    "asks": np.bool_,  # it holds a question
    "words": np.float32,
    "scale": np.float32,  # turns a document's codes back into its vector; 0 while it has none
}


def quantise(vectors: Vectors) -> tuple[NDArray[np.int8], Vectors]:
    """Eight-bit codes, and each row's scale. A cosine taken from them is within about 0.002."""
    scales = np.maximum(np.abs(vectors).max(axis=1), 1e-12) / 127
    return np.rint(vectors / scales[:, None]).astype(np.int8), scales


def as_vectors(blobs: Sequence[bytes]) -> Vectors:
    return np.frombuffer(b"".join(blobs), np.float16).reshape(len(blobs), -1).astype(np.float32)


def dots(one: NDArray[np.generic], many: NDArray[np.generic]) -> Vectors:
    """A single row's dot product with each of many, in their own narrow type."""
    products: Vectors = np.asarray(simsimd.cdist(one, many, metric="dot", out_dtype="float32"))[0]
    return products


class Shard:
    """Documents are only ever appended or overwritten, so a position stays good for the life of the shard."""

    def __init__(self, capacity: int, *, has_graph: bool = False) -> None:
        self.size = 0
        self.has_graph = has_graph  # its vectors then stay in the database, but for a sample
        self.sample: Vectors = np.zeros((0, 0), np.float32)
        self.speakers: dict[str | None, int] = {}
        self.postings: dict[str, tuple[NDArray[np.int32], int]] = {}  # phrase -> positions, and the size back then
        self._last_in: dict[str, int] = {}  # by conversation
        room = capacity + capacity // 8 + 16
        self._columns: dict[str, NDArray[Any]] = {name: np.zeros(room, kind) for name, kind in _COLUMNS.items()}
        self._codes: NDArray[np.int8] | None = None
        self._sorted_keys: Integers = np.empty(0, np.int64)
        self._sorted_positions: Integers = np.empty(0, np.int64)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._columns[name][: self.size]

    @property
    def weight(self) -> int:
        """About how many bytes it takes."""
        arrays = (*self._columns.values(), self._sorted_keys, self._sorted_positions, self._codes)
        listed = sum(found.nbytes + _ENTRY_BYTES for found, _ in self.postings.values())
        return sum(array.nbytes for array in arrays if array is not None) + listed + _ENTRY_BYTES * len(self._last_in)

    def positions(self, keys: Integers) -> Integers:
        """Where each key is, or -1."""
        return _positions(self._sorted_keys, self._sorted_positions, keys)

    def locator(self) -> Callable[[Integers], Integers]:
        """`positions` as it is now, whatever is stored later."""
        return partial(_positions, self._sorted_keys, self._sorted_positions)

    def speaking(self, private: bool) -> list[str]:
        """The named speakers of the documents still here, with or without the private ones."""
        if not any(self.speakers):
            return []
        heard = np.zeros(len(self.speakers), bool)
        heard[self["speaker"][(self["state"] != GONE) & (private | ~self["private"])]] = True
        return [name for name, number in self.speakers.items() if name and heard[number]]

    def put(self, documents: Sequence[Sequence[Any]]) -> None:
        """Add or overwrite documents, given as the store lists them."""
        keys, _, states, private, times, speakers, conversations, asks, words, vectors = zip(*documents, strict=True)
        known = self.size
        positions = self._place(np.array(keys, np.int64))
        self._link(positions, conversations, known)
        values = {
            "key": keys,
            "state": states,
            "private": private,
            "time": times,
            "speaker": [self.speakers.setdefault(name, len(self.speakers)) for name in speakers],
            "asks": asks,
            "words": words,
            "scale": 0,
        }
        for name, column in values.items():
            self._columns[name][positions] = column
        if not self.has_graph and (blobs := [vector for vector in vectors if vector]):
            exact = as_vectors(blobs)
            if self._codes is None:
                self._codes = np.zeros((len(self._columns["key"]), exact.shape[1]), np.int8)
            embedded = positions[[vector is not None for vector in vectors]]
            self._codes[embedded], self._columns["scale"][embedded] = quantise(exact)

    def remove(self, keys: Integers) -> None:
        positions = self.positions(keys)
        self._columns["state"][positions[positions >= 0]] = GONE

    def cosines(self, vector: Vectors | None) -> Vectors:
        """Each document's cosine with a vector; 0 where either has none."""
        cosines = np.zeros(self.size, np.float32)
        if vector is None or self._codes is None:
            return cosines
        asked, scale = quantise(vector[None])
        codes, scales = self._codes[: self.size], self["scale"]

        def fill(start: int) -> None:
            part = slice(start, start + _SLICE)
            cosines[part] = dots(asked, codes[part]) * scales[part] * scale[0]

        list((map_on_cores if self.size > _THREADED_FROM else map)(fill, range(0, self.size, _SLICE)))
        return cosines

    def _link(self, positions: Integers, conversations: Sequence[str], known: int) -> None:
        """Chain the documents past the first `known` to their conversations, in the order they were stored."""
        first, previous, following = (self._columns[name] for name in ("conversation", "previous", "next"))
        added = slice(known, self.size)
        first[added], previous[added], following[added] = np.arange(known, self.size), -1, -1
        for position, name in zip(positions.tolist(), conversations, strict=True):
            if name and position >= known:
                if (last := self._last_in.get(name)) is not None:
                    first[position], previous[position], following[last] = first[last], last, position
                self._last_in[name] = position

    def _place(self, keys: Integers) -> Integers:
        positions = self.positions(keys)
        new = np.flatnonzero(positions < 0)
        if not len(new):
            return positions
        positions[new] = np.arange(self.size, self.size + len(new))
        self.size += len(new)
        if self.size > len(self._columns["key"]):
            capacity = self.size + self.size // 2
            self._columns = {name: _grown(column, capacity) for name, column in self._columns.items()}
            self._codes = None if self._codes is None else _grown(self._codes, capacity)
        new = new[np.argsort(keys[new])]
        places = np.searchsorted(self._sorted_keys, keys[new])
        self._sorted_keys = np.insert(self._sorted_keys, places, keys[new])
        self._sorted_positions = np.insert(self._sorted_positions, places, positions[new])
        return positions


def _positions(sorted_keys: Integers, sorted_positions: Integers, keys: Integers) -> Integers:
    if not len(sorted_keys):
        return np.full(len(keys), -1)
    places = np.minimum(np.searchsorted(sorted_keys, keys), len(sorted_keys) - 1)
    return np.where(sorted_keys[places] == keys, sorted_positions[places], -1)


def _grown(array: NDArray[Any], capacity: int) -> NDArray[Any]:
    grown = np.zeros((capacity, *array.shape[1:]), array.dtype)
    grown[: len(array)] = array
    return grown
