"""A small neural network from a pair's features to the probability of each relation."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import numpy as np

from memtether.inference import Vectors
from memtether.inference.arrays import load_arrays, save_arrays

RELATIONS = ("coexists", "same", "replaces")


@dataclass(frozen=True, slots=True)
class Network:
    hidden: Vectors
    hidden_bias: Vectors
    output: Vectors
    output_bias: Vectors

    def predict(self, features: Vectors) -> Vectors:
        """Probabilities in the order of `RELATIONS`, for one row of features or many."""
        # einsum stays on this thread; BLAS would wake threads that then compete with the embedder's.
        hidden = np.maximum(np.einsum("...i,ij->...j", features, self.hidden) + self.hidden_bias, 0)
        logits = hidden @ self.output + self.output_bias
        probabilities: Vectors = np.exp(logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True))
        return probabilities

    def save(self, path: Path) -> None:
        save_arrays(path, {part.name: getattr(self, part.name).astype(np.float16) for part in fields(self)})

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**{name: array.astype(np.float32) for name, array in load_arrays(path).items()})
