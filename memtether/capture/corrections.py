"""Following the user's corrections at once, without waiting for a retraining."""

from collections.abc import Sequence

import numpy as np

from memtether.capture.candidates import LABELS, Example
from memtether.capture.features import Features, featurise
from memtether.capture.likeness import directions
from memtether.inference import Embedder, Vectors
from memtether.text import content_words

_MOST_RECENT = 500
_CERTAIN = 5.0  # the log-odds of a statement that the user has ruled on
_TYPE_LEAD = 0.5
_UNRELATED, _ALIKE = 0.45, 0.8  # likeness at which a correction starts to count, and counts in full


class Corrections:
    """Pulls a statement's scores towards the label of the most similar corrected one. The later of two equals wins."""

    def __init__(self, examples: Sequence[Example], embedder: Embedder | None, centre: Vectors) -> None:
        self._examples = list(examples)[: -_MOST_RECENT - 1 : -1]
        self._centre = centre
        self._words = [set(content_words(example.text)) or {example.text} for example in self._examples]
        if self._examples:
            vectors = featurise([example.text for example in self._examples], embedder).vectors
            self._directions = directions(vectors, centre)

    def apply(self, texts: Sequence[str], features: Features, scores: Vectors) -> list[bool]:
        """Adjusts the scorer's output in place, and says of each statement whether a correction weighed on it."""
        if not self._examples:
            return [False] * len(texts)
        cosines = np.einsum("ij,kj->ik", directions(features.vectors, self._centre), self._directions)
        weighed = []
        for text, row, cosine in zip(texts, scores, cosines, strict=True):
            words = set(content_words(text)) or {text}
            likeness = np.maximum(cosine, [len(words & other) / len(words | other) for other in self._words])
            pull = float(np.clip((likeness.max() - _UNRELATED) / (_ALIKE - _UNRELATED), 0, 1))
            label = LABELS.index(self._examples[likeness.argmax()].label)
            row[0] += pull * ((max(row[0], _CERTAIN) if label else min(row[0], -_CERTAIN)) - row[0])
            if label:
                row[label] += pull * (row[1:].max() + _TYPE_LEAD - row[label])
            weighed.append(pull > 0.25)
        return weighed
