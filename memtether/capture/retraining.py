"""Training the scorer and finding its weights. `python -m training.capture` rebuilds the shipped ones."""

import functools
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import cast

import numpy as np
from numpy.typing import NDArray

from memtether.assets import ASSETS
from memtether.capture.candidates import LABELS, Example, Label
from memtether.capture.cues import CUES
from memtether.capture.features import BUCKETS, Features, featurise
from memtether.capture.likeness import STEPS, Likeness, directions, likeness
from memtether.errors import Unavailable
from memtether.inference import Embedder, Vectors
from memtether.settings import MemorySettings

SHIPPED = ASSETS / "capture" / "weights"
_EXAMPLES = ASSETS / "capture" / "examples"
_FORMAT = 3  # raise it with any change to the features or the scorer, so that older weights are passed over
_MAX_CORRECTIONS = 2_000  # memory grows with the square of the examples
_RIDGE = 0.5
_BLOCK = 256


@functools.cache
def load_examples() -> tuple[Example, ...]:
    """The model-labelled examples that come with MemTether."""
    lines = [line for file in sorted(_EXAMPLES.glob("*.tsv")) for line in file.read_text("utf-8").splitlines()]
    rows = (line.partition("\t") for line in lines if line)
    return tuple(Example(text, cast(Label, label)) for label, _, text in rows)


@functools.cache
def weights_name(model: str | None) -> str:
    """Weights are named after all that went into them, so a change of embedder, cues or examples is noticed."""
    recipe = repr((_FORMAT, model, [cue.pattern.pattern for cue in CUES])) + "".join(
        example.label + example.text for example in load_examples()
    )
    return f"{'embedding' if model else 'keywords'}-{hashlib.sha256(recipe.encode()).hexdigest()[:12]}.npz"


def fit(features: Features, labels: NDArray[np.intp]) -> tuple[Likeness, Vectors]:
    """A scorer, and what it would say of each example had that one been left out (Rifkin and Lippert, 2007)."""
    from scipy.linalg import cholesky, lapack
    from scipy.sparse import csr_array
    from sklearn.linear_model import LogisticRegression

    centre = features.vectors.mean(axis=0)
    stored = np.clip(np.rint(directions(features.vectors, centre) * STEPS), -127, 127).astype(np.int8)
    unit: Vectors = np.divide(stored, STEPS, dtype=np.float32)
    sizes = np.array([len(grams) for grams in features.grams])
    values = np.repeat(sizes**-0.5, sizes).astype(np.float32)
    grams = csr_array((values, np.concatenate(features.grams), np.r_[0, sizes.cumsum()]), (len(labels), BUCKETS))

    kernel = np.empty((len(labels), len(labels)), np.float32)
    for start in range(0, len(labels), _BLOCK):
        rows = slice(start, start + _BLOCK)
        kernel[rows] = likeness(unit[rows] @ unit.T, features.cues[rows], features.cues)
        kernel[rows] += (grams[rows] @ grams.T).toarray()
    kernel[np.diag_indices_from(kernel)] += _RIDGE
    root, _ = lapack.strtri(cholesky(kernel.T, lower=True, overwrite_a=True), lower=True, overwrite_c=True)
    targets = np.eye(len(LABELS), dtype=np.float32)[labels]
    targets[:, 0] = labels > 0  # so that a statement unlike any example falls towards not being kept
    weights = root.T @ (root @ targets)
    unseen = targets - weights / np.einsum("ij,ij->j", root, root)[:, None]

    platt = LogisticRegression(C=100).fit(unseen[:, :1], labels > 0)
    calibration = np.array([platt.coef_[0, 0], platt.intercept_[0]], np.float32)
    unseen[:, 0] = platt.decision_function(unseen[:, :1])
    gram_weights = (grams.T @ weights).astype(np.float16)
    return Likeness(centre, stored, features.cues.astype(bool), weights, gram_weights, calibration), unseen


def retrain(embedder: Embedder | None, cache: Path, corrections: Sequence[Example] = ()) -> dict[str, float]:
    """Train a scorer into `cache`. Returns counts, and leave-one-out figures at the default threshold."""
    corrections = corrections[-_MAX_CORRECTIONS:]
    labelled = {example.text: example.label for example in (*load_examples(), *corrections)}
    labels = np.array([LABELS.index(label) for label in labelled.values()])
    scorer, unseen = fit(featurise(list(labelled), embedder), labels)
    try:
        cache.mkdir(parents=True, exist_ok=True)
        scorer.save(cache / weights_name(embedder.name if embedder else None))
    except OSError as error:
        raise Unavailable(f"Cannot save the capture scorer in {cache}: {error.strerror}. Make it writable.") from error
    worthy = labels > 0
    kept = 1 / (1 + np.exp(-unseen[:, 0])) >= MemorySettings().confidence_threshold
    return {
        "examples": len(load_examples()),
        "corrections": len(corrections),
        "worth_keeping_kept": float(kept[worthy].mean()),
        "junk_kept": float(kept[~worthy].mean()),
        "right_type": float((unseen[:, 1:].argmax(axis=1) + 1 == labels)[worthy].mean()),
    }


def find_likeness(embedder: Embedder | None, cache: Path) -> tuple[Likeness, Likeness | None]:
    """The shipped scorer, and the user's retrained one if any. For another embedder there is only one, trained here."""
    name = weights_name(embedder.name if embedder else None)
    if (SHIPPED / name).exists():
        return Likeness.load(SHIPPED / name), Likeness.load(cache / name) if (cache / name).exists() else None
    if not (cache / name).exists():
        retrain(embedder, cache)
    return Likeness.load(cache / name), None
