"""What a request tends to call for without naming it: a question about dinner leans towards diets and allergies.

It is kernel ridge regression from requests to memories, learned from the model-written pairs in `examples`.
"""

import functools
import hashlib
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from memtether.assets import ASSETS
from memtether.errors import Unavailable
from memtether.index.shard import dots, quantise
from memtether.inference import Embedder, Vectors
from memtether.inference.arrays import load_arrays, save_arrays
from memtether.text import HAN, count_tokens

SHIPPED = ASSETS / "recall" / "weights"
_EXAMPLES = ASSETS / "recall" / "examples"
_SHARPNESS, _RIDGE, _STRENGTH = 5, 0.5, 3
_USUAL_TOKENS = 60  # a longer text is unlike the examples, and names its own subjects


@dataclass(frozen=True, slots=True)
class Associations:
    codes: NDArray[np.int8]  # the examples' requests, quantised
    scales: Vectors
    weights: NDArray[np.float16]  # a row for each dimension, a column for each example

    def leaning(self, text: str, vector: Vectors) -> Vectors:
        """A direction whose dot product with a memory's vector says how much requests like this call for it."""
        codes, scale = quantise(vector[None])
        likeness = _kernel(dots(codes, self.codes) * self.scales * scale)
        fade = min(_USUAL_TOKENS / max(count_tokens(text), 1), 1)
        return dots(likeness.astype(np.float16)[None], self.weights) * np.float32(fade)


def _kernel(cosines: Vectors) -> Vectors:
    return np.exp(_SHARPNESS * (cosines - 1))


def _examples() -> str:
    """Lines of a memory, a tab and a request."""
    return "".join(file.read_text("utf-8") for file in sorted(_EXAMPLES.glob("*.tsv")))


@functools.cache
def weights_name(model: str) -> str:
    recipe = repr((model, _SHARPNESS, _RIDGE, _STRENGTH)) + _examples()
    return f"associations-{hashlib.sha256(recipe.encode()).hexdigest()[:12]}.npz"


def learn_associations(embedder: Embedder, folder: Path) -> None:
    memories, requests = zip(*(line.split("\t") for line in _examples().splitlines()), strict=True)
    targets, chinese = embedder.embed(memories), np.array([bool(HAN.search(text)) for text in memories])
    for language in (chinese, ~chinese):  # so that no request leans towards its own language
        targets[language] -= targets[language].mean(axis=0)
    # Directions in which all memories vary, such as style, count for less.
    covariance = targets.T @ targets / len(targets)
    typical = np.trace(covariance) / len(covariance)
    targets = 2 * typical * targets @ np.linalg.inv(covariance + typical * np.eye(len(covariance)))
    codes, scales = quantise(embedder.embed(requests))
    stored = codes * scales[:, None]
    weights = _STRENGTH * np.linalg.solve(_kernel(stored @ stored.T) + _RIDGE * np.eye(len(stored)), targets)
    by_dimension = np.ascontiguousarray(weights.T, np.float16)
    save_arrays(folder / weights_name(embedder.name), {"codes": codes, "scales": scales, "weights": by_dimension})


def find_associations(model: str, cache: Path) -> Associations | None:
    """The shipped ones, or those that `retrain` learned for another model."""
    paths = (folder / weights_name(model) for folder in (SHIPPED, cache))
    return next((_load(path) for path in paths if path.exists()), None)


@functools.lru_cache(maxsize=2)
def _load(path: Path) -> Associations:
    try:
        return Associations(**load_arrays(path))
    except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise Unavailable(f"Cannot read {path}. Delete it and run `memtether retrain`.") from error
