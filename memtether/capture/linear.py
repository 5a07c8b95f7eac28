"""The parts of the scorer that were fitted to real conversations, and that ship as weights alone."""

import functools
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from memtether.assets import ASSETS
from memtether.capture.cues import FOR_GOOD
from memtether.capture.features import Features
from memtether.capture.setting import mild_frame_costs
from memtether.inference import Vectors
from memtether.inference.arrays import load_arrays

Flags = NDArray[np.bool_]

AT_WORK, IN_CHAT, RULE, PERSONAL = range(4)  # the columns of a linear model's scores

_WEIGHTS = ASSETS / "capture" / "weights"
_PLAINLY_PERSONAL = 2.5  # log-odds
_APART = 2.5  # the most that the two blends may differ, in log-odds


@dataclass(frozen=True)
class Linear:
    """Weights on a statement's n-grams and on its `dense` inputs, and two blends of the scorer's opinions.

    Each blend has a row for chat and one for work. `blend` is for the opinions that this model comes with. `richer` is
    for one more: the span reader's or, beside a model of wording alone, likeness by another embedder.
    """

    grams: Vectors
    dense: Vectors
    blend: Vectors
    richer: Vectors

    def scores(self, features: Features, dense: Vectors) -> Vectors:
        by_grams = [self.grams[own].sum(axis=0, dtype=np.float32) / len(own) ** 0.5 for own in features.grams]
        scores: Vectors = np.einsum("ij,jk->ik", dense, self.dense) + np.array(by_grams)
        return scores


def dense_inputs(features: Features, setting: Vectors, message_vectors: Vectors, *, with_meaning: bool) -> Vectors:
    meaning = [features.vectors, message_vectors] if with_meaning else []
    return np.hstack([np.ones((len(setting), 1), np.float32), setting, features.cues, *meaning])


def blend_inputs(linear: Vectors, likeness: Vectors, read: Vectors, setting: Vectors) -> Vectors:
    """`likeness` and `read` are log-odds; the latter are 0 where the reader has not been asked."""
    opinions = [linear[:, AT_WORK], linear[:, IN_CHAT], np.clip(likeness, -6, 6), read, np.maximum(read, 0)]
    return np.column_stack([np.ones(len(setting), np.float32), *opinions, setting])


def said_for_good(texts: Sequence[str]) -> Flags:
    return np.array([bool(FOR_GOOD.search(text)) for text in texts])


def blended(weights: Vectors, inputs: Vectors, personal: Vectors, for_good: Flags, at_work: Flags) -> Vectors:
    """Log-odds that each statement is worth keeping, before what its frame costs in its own setting.

    Real working talk has almost no remarks about oneself, and seldom says "from now on", so the blend for work doubts
    both. The blend for chat knows them. It takes over for such statements, and bounds the other everywhere.
    """
    in_chat, working = np.einsum("ij,kj->ki", inputs, weights)
    as_chat = in_chat - mild_frame_costs(inputs)
    taken_over = np.where(for_good, 1, (1 + np.tanh(personal - _PLAINLY_PERSONAL)) / 2)
    working += taken_over * np.maximum(as_chat - working, 0)
    log_odds: Vectors = np.where(at_work, np.clip(working, as_chat - _APART, in_chat + _APART), in_chat)
    return log_odds


def linear_path(model: str | None) -> Path:
    return _WEIGHTS / f"linear-{hashlib.sha256(model.encode()).hexdigest()[:12] if model else 'wording'}.npz"


@functools.cache
def load_linear(model: str | None) -> Linear:
    return Linear(**load_arrays(linear_path(model)))
