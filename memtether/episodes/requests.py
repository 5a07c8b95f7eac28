"""Whether a request carries earlier work on, and what topic it names. `training/episodes` makes the weights."""

import functools
import re
import zlib
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memtether.assets import ASSETS
from memtether.inference import Vectors
from memtether.inference.arrays import load_arrays
from memtether.text import content_words, fold

WEIGHTS = ASSETS / "episodes" / "requests.npz"
BUCKETS = 2**15
DAMPING = 0.3  # n-grams are scaled by their number to this power, so a long request does not drown its cue
KINDS = (
    "topic",  # "what did we decide about refunds?"
    "latest",  # "where did we leave off?"
    "bare",  # "continue"
    "implied",  # "that refund bug is back"
    "task",  # "add refunds"
    "general",  # "write a poem"
)

_END_CHARS = 300  # a long message says what it wants at its start or its end
_MAX_TERMS = 24
_FRAME_WEIGHT = 0.15
_PLAINLY = 0.9
_TOKEN = re.compile(r"[a-z]+|\d+|[^\s.。'’]")
_QUESTION = re.compile(r"[?？]\s*$|^\W*(?:what|where|which|remind)\b|哪|什么|什麼|怎么|啥|来着", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Intent:
    looks_back: float  # the probability that it speaks of earlier work
    wants_latest: float  # the part of that in which it names no topic
    general: float  # the probability that it needs no project or history at all
    terms: dict[str, float]  # its words, by weight: those of asking, such as "continue", count for little
    first_turn: bool

    @property
    def names_topic(self) -> bool:
        """Whether it has a word that requests with no topic do without, and does not plainly ask for the latest."""
        return self.wants_latest < _PLAINLY and any(weight > _FRAME_WEIGHT for weight in self.terms.values())

    def with_topic_only(self) -> "Intent":
        """Deep in a conversation, a request that names no topic is about that conversation."""
        return replace(self, looks_back=self.looks_back if self.names_topic else 0, wants_latest=0)

    def as_lookup(self) -> "Intent":
        """Typed as a search, a text looks back however it is worded, and a common word is a topic too."""
        is_clear = self.names_topic or self.wants_latest >= 0.5
        terms = self.terms if is_clear else dict.fromkeys(self.terms, 1.0)
        return replace(self, looks_back=1, general=0, terms=terms)


def read_intent(text: str, vector: Vectors | None = None, model: str | None = None, *, first_turn: bool) -> Intent:
    """`vector` is the text's, by `model`. With none, or a model that no weights ship for, the wording alone is read."""
    chances = _chances(text, vector, model)
    frame = _frame_words()
    words = content_words(_ends(text))[:_MAX_TERMS]
    terms = {word: _FRAME_WEIGHT if word in frame else 1.0 for word in words}
    if not first_turn:  # then these mean the conversation that they are in
        chances |= {"bare": 0.0, "implied": 0.0}
    wants_latest = chances["latest"] + chances["bare"]
    looks_back = wants_latest + chances["topic"]
    if not frame.issuperset(words):
        looks_back += chances["implied"]
    return Intent(looks_back, wants_latest, chances["general"], terms, first_turn)


def asks_what_was_said(message: str) -> bool:
    """Unlike "continue", which sets an agent to work."""
    return bool(_QUESTION.search(message)) and read_intent(message, first_turn=False).looks_back >= 0.5


def grams(text: str) -> NDArray[np.intp]:
    """The hashed n-grams of words, and of Chinese characters."""
    tokens = ["^", *("0" if each.isdigit() else each for each in _TOKEN.findall(fold(_ends(text)))), "$"]
    found = [*tokens[1:], *map(" ".join, pairwise(tokens)), " ".join(tokens[:3])]
    found += [f"{token[:5]}~" for token in tokens if len(token) > 4]
    found += [f"{first} ~{second[-2:]}" for first, second in pairwise(tokens) if second.endswith(("ed", "ing"))]
    found.append(f"length {len(tokens).bit_length()}")
    return np.array(sorted({zlib.crc32(each.encode(errors="replace")) % BUCKETS for each in found}), dtype=np.intp)


def _ends(text: str) -> str:
    return text if len(text) <= 2 * _END_CHARS else f"{text[:_END_CHARS]} … {text[-_END_CHARS:]}"


def _chances(text: str, vector: Vectors | None, model: str | None) -> dict[str, float]:
    weights = _weights()
    if vector is not None and model == weights["model"].item():
        head, scores = "both", vector @ weights["both_vector"]
    else:
        head, scores = "wording", np.zeros(len(KINDS), np.float32)
    present = grams(text)
    scores += weights[f"{head}_grams"][present].sum(axis=0, dtype=np.float32) / len(present) ** DAMPING
    scores += weights[f"{head}_bias"]
    odds = np.exp(scores - scores.max())
    return dict(zip(KINDS, (odds / odds.sum()).tolist(), strict=True))


@functools.cache
def _weights() -> dict[str, NDArray[Any]]:
    return load_arrays(WEIGHTS)


@functools.cache
def _frame_words() -> frozenset[str]:
    return frozenset(_weights()["frame_words"].tolist())
