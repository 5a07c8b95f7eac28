"""Rebuild memtether/assets/capture/audience.npz: `python -m training.audience HISTORIES`."""

import argparse
import random
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from memtether.assets import ASSETS
from memtether.capture.audience import WEIGHTS, readings
from memtether.capture.features import BUCKETS, featurise
from memtether.inference import Embedder, load_embedder
from memtether.inference.arrays import save_arrays
from memtether.settings import DEFAULT_MODEL
from training.capture import corpus

# Those of capture's files of examples whose subject settles the matter.
_OF_LIFE = re.compile("conversational|everyday|health|personal|home")
_OF_WORK = re.compile("coding-agent|conventions|infrastructure|debugging|agent-sessions|backend|frontend|trades")
_FIRST_PERSON = re.compile(r"\b(?:i|my|me)\b|我(?![们們])", re.IGNORECASE)
_HARD_WEIGHT = 4
_FRAMED_WEIGHT = 2
_FILLINGS = 4  # of each subject
_VECTOR_SCALE = 2
_INVERSE_PENALTY = {"wording": 10, "meaning": 3}


class Statement(NamedTuple):
    text: str
    private: bool
    weight: float = 1


def framed() -> Iterator[Statement]:
    chance = random.Random(0)
    for group in tomllib.loads(Path(__file__).with_name("frames.toml").read_text("utf-8"))["groups"]:
        for name in ("private", "project"):
            for subject in group[name].split("|"):
                for frame in chance.sample(group["frames"].split("|"), _FILLINGS):
                    yield Statement(frame.format(subject), name == "private", _FRAMED_WEIGHT)


def statements(histories: Path) -> Iterator[Statement]:
    for name in ("private", "project"):
        lines = Path(__file__).with_name(f"{name}.txt").read_text("utf-8").splitlines()
        yield from (Statement(line, name == "private", _HARD_WEIGHT) for line in lines)
    yield from framed()
    for message in (*corpus.real(histories), *corpus.written()):
        yield from (Statement(message.text[mark.start : mark.end], bool(mark.personal)) for mark in message.marks)
    for path in sorted((ASSETS / "capture" / "examples").glob("*.tsv")):
        for label, _, text in (line.partition("\t") for line in path.read_text("utf-8").splitlines()):
            if label == "none" or not text:
                continue
            if _OF_LIFE.search(path.stem):
                yield Statement(text, private=True)
            elif _OF_WORK.search(path.stem) and label != "preference" and not _FIRST_PERSON.search(text):
                yield Statement(text, private=False)


def with_clauses(statement: Statement) -> list[Statement]:
    """Every clause of a project's statement is harmless. Which clause makes one private is not known."""
    return [statement] if statement.private else [statement._replace(text=each) for each in readings(statement.text)]


def train(histories: Path, embedder: Embedder) -> dict[str, NDArray[Any]]:
    texts, private, weights = zip(*(each for one in statements(histories) for each in with_clauses(one)), strict=True)
    features = featurise(texts, embedder)
    sizes = np.array([len(own) for own in features.grams])
    columns, starts = np.concatenate(features.grams).astype(np.int32), np.r_[0, sizes.cumsum()].astype(np.int32)
    wording = sparse.csr_array((np.repeat(sizes**-0.5, sizes), columns, starts), (len(texts), BUCKETS))
    centre = features.vectors.mean(axis=0)
    meaning = sparse.hstack([wording, sparse.csr_array(_VECTOR_SCALE * (features.vectors - centre))], format="csr")
    arrays: dict[str, NDArray[Any]] = {"model": np.array(embedder.name)}
    for head, inputs in (("wording", wording), ("meaning", meaning)):
        fitted = LogisticRegression(C=_INVERSE_PENALTY[head], solver="liblinear").fit(inputs, private, weights)
        arrays[f"{head}_grams"] = fitted.coef_[0, :BUCKETS].round(2).astype(np.float16)
        arrays[f"{head}_bias"] = fitted.intercept_.astype(np.float32)
    arrays["vector"] = (_VECTOR_SCALE * fitted.coef_[0, BUCKETS:]).astype(np.float32)
    arrays["meaning_bias"] -= centre @ arrays["vector"]
    return arrays


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("histories", type=Path, help="a folder of labelled conversations")
    save_arrays(WEIGHTS, train(parser.parse_args().histories, load_embedder(DEFAULT_MODEL)))
