"""Training the judge's networks and its pair reader. `python -m training.conflicts` rebuilds the shipped ones."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from memtether.conflicts.features import align, as_row, describe
from memtether.conflicts.meaning import Meaning, measure_scales
from memtether.conflicts.network import RELATIONS, Network
from memtether.conflicts.reading import read
from memtether.inference import Embedder, Vectors
from training.conflicts.sampling import Example, draw, make_examples

_MEMBERS = 3  # networks whose logits are averaged
_DROPOUT = 0.08
_READER_PAIRS = 240_000


def featurise(examples: Sequence[Example], meaning: Meaning) -> dict[str, Vectors]:
    """The features that each of the judge's networks sees."""
    texts = list({text for example in examples for text in (example.old, example.new)})
    placed = dict(zip(texts, meaning.sentences(texts), strict=True))
    rows: dict[str, list[Vectors]] = {"keywords": [], "screen": []}
    for example in examples:
        features = describe(align(read(example.old), read(example.new)), 0)
        rows["keywords"].append(as_row(features))
        rows["screen"].append(as_row(features | {"closeness": float(placed[example.old] @ placed[example.new])}))
    return {name: np.array(table) for name, table in rows.items()}


def fit(features: Vectors, labels: NDArray[np.intp], weights: Vectors, members: int = _MEMBERS) -> Network:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    networks = []
    for seed in range(members):
        # Blanking features at random teaches it to do without a word that the lexicon lacks.
        noisy = features * (np.random.default_rng(seed).random(features.shape) > _DROPOUT)
        network = MLPClassifier((48,), alpha=0.1, max_iter=15, learning_rate_init=0.003, random_state=seed)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            networks.append(network.fit(np.vstack([features, noisy]), np.tile(labels, 2), np.tile(weights, 2)))
    return Network(
        np.hstack([network.coefs_[0] for network in networks]),
        np.hstack([network.intercepts_[0] for network in networks]),
        np.vstack([network.coefs_[1] for network in networks]) / members,
        np.mean([network.intercepts_[1] for network in networks], axis=0),
    )


def retrain(embedder: Embedder, folder: Path) -> int:
    """Write the embedder's scales and the networks into `folder`. Returns the number of pairs trained on."""
    measure_scales(embedder, folder)
    meaning = Meaning(embedder, folder)
    examples = make_examples(meaning)
    labels = np.array([RELATIONS.index(example.relation) for example in examples])
    weights = np.array([example.weight for example in examples], np.float32)
    for name, features in featurise(examples, meaning).items():
        fit(features, labels, weights).save(folder / f"{name}.npz")
    return len(examples)


def retrain_reader(embedder: Embedder, folder: Path) -> int:
    """Adapt the embedder to read pairs. Returns the number of pairs trained on."""
    from training.adapters import train_adapter

    train_adapter(embedder.name, draw(make_examples(Meaning(embedder, folder)), _READER_PAIRS))
    return _READER_PAIRS
