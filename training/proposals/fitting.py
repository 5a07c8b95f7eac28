"""Fits the judge, and measures it on conversations that it has not seen."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from memtether.inference import Embedder, Vectors
from memtether.inference.arrays import load_arrays, save_arrays
from memtether.proposals import Acceptance
from memtether.proposals.acceptance import chosen_in, decide
from memtether.proposals.choices import Choice
from memtether.proposals.judge import Evidence, Judge, evidence
from memtether.text import HAN
from training.proposals.corpus import Example

_FOLDS = 5
_ROUNDS = 3
_STRENGTH = 4.0  # scikit-learn's C
_VECTOR_SCALE = 2.0  # raw vectors are bunched, so they are spread to count as much as the words
_CHINESE_DESIGN = 2.0  # the weight of one: the real junk is half Chinese, and the written designs only a third
_REAL_ACCEPTANCE = 3.0  # the weight of one, since there are so few


class CachedEmbedder:
    def __init__(self, embedder: Embedder, path: Path) -> None:
        self.name = embedder.name
        self._embedder = embedder
        self._path = path
        saved = load_arrays(path) if path.exists() else {"texts": np.array([]), "vectors": np.array([])}
        self._known = dict(zip(saved["texts"].tolist(), saved["vectors"], strict=True))

    def embed(self, texts: Sequence[str]) -> Vectors:
        if new := sorted(set(texts) - self._known.keys()):
            self._known.update(zip(new, self._embedder.embed(new), strict=True))
        return np.stack([self._known[text] for text in texts])

    def save(self) -> None:
        save_arrays(self._path, {"texts": np.array(list(self._known)), "vectors": np.stack(list(self._known.values()))})


@dataclass(frozen=True, slots=True)
class Case:
    example: Example
    choices: list[Choice]
    asked: str
    evidence: list[tuple[Evidence, Evidence]]

    @property
    def fold(self) -> int:
        return zlib.crc32(self.example.group.encode()) % _FOLDS


def read(example: Example) -> Case:
    choices, asked = chosen_in(example.answer, example.before)
    judged = [choice for choice in choices if choice.manner != "remember"]
    return Case(example, choices, asked, [evidence(choice, asked) for choice in judged])


def fit(cases: Sequence[Case], embedder: Embedder) -> Judge:
    examples = [case.example for case in cases for _ in case.evidence]
    questions = list(zip(*(pair for case in cases for pair in case.evidence), strict=True))
    features = [sparse.csr_matrix(np.stack([each.features for each in question])) for question in questions]
    vectors = [embedder.embed([each.text for each in question]) * _VECTOR_SCALE for question in questions]
    both = [sparse.hstack(pair, format="csr") for pair in zip(features, vectors, strict=True)]
    by_meaning = _fit_pair(both, examples)
    by_meaning[:, features[0].shape[1] : -1] *= _VECTOR_SCALE
    return Judge(embedder.name, _fit_pair(features, examples), by_meaning)


def _fit_pair(rows: Sequence[sparse.csr_matrix], examples: Sequence[Example]) -> Vectors:
    """Real junk is no acceptance or is not lasting. Each round shares the blame by the last round's chances."""
    labels = np.array([[bool(each.accepts), bool(each.lasts)] for each in examples]).T
    unknown = np.array([each.accepts is None for each in examples])
    weights = np.array([_weights(each) for each in examples]).T
    for _ in range(_ROUNDS):
        models = [LogisticRegression(C=_STRENGTH, max_iter=500) for _ in rows]
        for model, features, label, weight in zip(models, rows, labels, weights, strict=True):
            model.fit(features, label, sample_weight=weight)
        chances = np.array([model.predict_proba(each)[:, 1] for model, each in zip(models, rows, strict=True)])
        blame = (1 - chances) / (1 - chances.prod(axis=0))
        weights[:, unknown] = (blame * np.maximum(chances[::-1], 0.2))[:, unknown]
    return np.array([[*model.coef_[0], *model.intercept_] for model in models], np.float32)


def _weights(example: Example) -> tuple[float, float]:
    if example.source == "real":
        return (_REAL_ACCEPTANCE, _REAL_ACCEPTANCE) if example.wanted else (0.0, 0.0)
    if example.source in ("stock", "longer"):
        return 1.0, 0.0
    # "Run the tests" agrees to a step, but would not agree to a design.
    is_scarce = example.lasts and HAN.search(example.before[0].reply)
    lasts = _CHINESE_DESIGN if is_scarce else 1.0
    return (1.0 if example.lasts or not example.accepts else 0.2), lasts * bool(example.accepts)


def cross_validate(cases: Sequence[Case], embedder: Embedder) -> dict[str, list[Acceptance | None]]:
    """The result for each case, with and without the embedder, by a judge that never saw its group."""
    judges = [fit([case for case in cases if case.fold != fold], embedder) for fold in range(_FOLDS)]
    return {
        name: [decide(case.choices, case.asked, judges[case.fold], used) for case in cases]
        for name, used in (("embedder", embedder), ("words alone", None))
    }
