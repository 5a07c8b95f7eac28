"""Rebuild memtether/assets/episodes/requests.npz: `python -m training.episodes HISTORIES`.

Each file in examples/ holds model-written requests of one kind. The histories are real conversations with coding
agents, in the plain message format; what was typed in mid-conversation teaches what an ordinary task looks like.
Their words also fill the frames, so that the weights follow how a thing is asked and not its subject.
"""

import argparse
import json
import random
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from memtether.episodes.requests import BUCKETS, DAMPING, KINDS, WEIGHTS, grams
from memtether.inference import Embedder, load_embedder
from memtether.inference.arrays import save_arrays
from memtether.settings import DEFAULT_MODEL
from memtether.text import HAN, content_words, words

EXAMPLES = Path(__file__).with_name("examples")
EVERYDAY = Path(__file__).parents[2] / "memtether" / "assets" / "recall" / "examples"
_SAMPLED = {"task": 1_500, "general": 1_000}
_SAMPLED_WEIGHT = 0.3  # nobody checked their kind
_TYPED_CHARS = range(12, 300)  # shorter ones are often a bare "continue"
_FILLINGS = 8  # of each frame
_VECTOR_SCALE = 1.5
_INVERSE_PENALTY = 10


def written(kind: str) -> list[str]:
    return (EXAMPLES / f"{kind}.txt").read_text("utf-8").splitlines()


def follow_ups(histories: Sequence[Path]) -> Iterator[str]:
    for path in histories:
        begun = set()
        for row in map(json.loads, path.read_text("utf-8").splitlines()):
            if row["role"] == "user" and row["session"] in begun and len(row["text"]) in _TYPED_CHARS:
                yield row["text"]
            begun.add(row["session"])


def everyday_prompts() -> list[str]:
    lines = [line for path in sorted(EVERYDAY.glob("*.tsv")) for line in path.read_text("utf-8").splitlines()]
    return [request for line in lines for request in line.rpartition("\t")[2].split(" | ")]


def filled(frame: str, messages: Sequence[str], chance: random.Random) -> str:
    def filling(slot: re.Match[str]) -> str:
        message = chance.choice(messages)
        if slot[1] == "message":
            return re.split(r"[.?!]\s|[。？！\n]", message)[0][: 30 if HAN.search(frame) else 100]
        subject = content_words(message) or words(message)
        start = chance.randrange(max(len(subject) - 2, 1))
        return ("" if HAN.search(frame) else " ").join(subject[start : start + chance.randint(1, 5)])

    return re.sub(r"\{(\w+)\}", filling, frame)


def framed(kind: str, messages: Sequence[str]) -> Iterator[str]:
    chance = random.Random(0)
    chinese = [text for text in messages if HAN.search(text)]
    english = [text for text in messages if text.isascii()]
    for frame in written(f"{kind}-frames"):
        for _ in range(_FILLINGS):
            yield filled(frame, chinese if HAN.search(frame) else english, chance)


def examples(histories: Sequence[Path]) -> list[tuple[str, int, float]]:
    """Each text, with its kind and weight."""
    found = [(text, KINDS.index(kind), 1.0) for kind in KINDS for text in written(kind)]
    known = {text.lower() for text, _, _ in found}
    typed = sorted(set(follow_ups(histories)))
    for kind in ("topic", "implied", "task"):
        found += [(text, KINDS.index(kind), _SAMPLED_WEIGHT) for text in framed(kind, typed)]
    for kind, texts in (("task", typed), ("general", everyday_prompts())):
        pool = sorted({text for text in texts if text.lower() not in known})
        random.Random(0).shuffle(pool)
        found += [(text, KINDS.index(kind), _SAMPLED_WEIGHT) for text in pool[: _SAMPLED[kind]]]
    return found


def gram_matrix(texts: Sequence[str]) -> sparse.csr_array:
    rows = [grams(text) for text in texts]
    sizes = np.array([len(row) for row in rows])
    starts = np.r_[0, sizes.cumsum()].astype(np.int32)
    columns = np.concatenate(rows).astype(np.int32)
    return sparse.csr_array((np.repeat(sizes**-DAMPING, sizes), columns, starts), (len(rows), BUCKETS))


def train(histories: Sequence[Path], embedder: Embedder) -> dict[str, NDArray[Any]]:
    texts, kinds, weights = zip(*examples(histories), strict=True)
    wording = gram_matrix(texts)
    both = sparse.hstack([wording, sparse.csr_array(_VECTOR_SCALE * embedder.embed(texts))], format="csr")
    frame = {word for kind in ("latest", "bare") for text in written(kind) for word in content_words(text)}
    arrays: dict[str, NDArray[Any]] = {"model": np.array(embedder.name), "frame_words": np.array(sorted(frame))}
    for head, features in (("wording", wording), ("both", both)):
        fitted = LogisticRegression(C=_INVERSE_PENALTY, max_iter=500).fit(features, kinds, sample_weight=weights)
        arrays[f"{head}_grams"] = fitted.coef_.T[:BUCKETS].round(2).astype(np.float16)
        arrays[f"{head}_bias"] = fitted.intercept_.astype(np.float32)
    arrays["both_vector"] = (_VECTOR_SCALE * fitted.coef_.T[BUCKETS:]).astype(np.float32)
    return arrays


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("histories", type=Path)
    paths = sorted(path for path in parser.parse_args().histories.glob("*.jsonl") if len(path.suffixes) == 1)
    save_arrays(WEIGHTS, train(paths, load_embedder(DEFAULT_MODEL)))
