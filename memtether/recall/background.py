"""How alike unrelated texts look to a model. Each bunches its cosines differently, so they need a yardstick."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from memtether.assets import ASSETS
from memtether.home import write_atomically
from memtether.inference import Embedder, Vectors

_TEXTS = ASSETS / "recall" / "background.txt"  # unrelated statements and requests, in both languages
_MEASURED: dict[str, "Background"] = {}


@dataclass(frozen=True, slots=True)
class Background:
    centre: Vectors
    mean: float
    spread: float

    def standard(self, cosines: Vectors) -> Vectors:
        """How many standard deviations cosines lie above those of unrelated texts."""
        return (cosines - np.float32(self.mean)) / np.float32(self.spread)

    def blandness(self, vectors: Vectors) -> Vectors:
        """How much texts resemble any text at all, on the same scale."""
        return self.standard(vectors @ self.centre)


def background_of(embedder: Embedder, cache: Path) -> Background:
    """Measured once for each model."""
    if embedder.name not in _MEASURED:
        texts = _TEXTS.read_text(encoding="utf-8")
        path = cache / f"background-{hashlib.sha256((embedder.name + texts).encode()).hexdigest()[:12]}.f32"
        if path.exists():
            values = np.frombuffer(path.read_bytes(), np.float32)
        else:
            vectors = embedder.embed(texts.splitlines())
            cosines = np.einsum("ik,jk->ij", vectors, vectors)[np.triu_indices(len(vectors), 1)]
            values = np.array([cosines.mean(), max(cosines.std(), 1e-3), *vectors.mean(axis=0)], np.float32)
        _MEASURED[embedder.name] = Background(values[2:], float(values[0]), float(values[1]))
        if not path.exists():
            cache.mkdir(exist_ok=True)
            write_atomically(path, values.tobytes())
    return _MEASURED[embedder.name]
