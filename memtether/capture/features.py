"""What the scorer sees of a statement: its embedding, its cues and its hashed n-grams."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from memtether.capture.cues import CUES, find_cues
from memtether.inference import Embedder, Vectors
from memtether.text import fold

BUCKETS = 2**16
_MAX_CHARS = 1_000
_SEALED = re.compile("⟦[^⟦⟧]*+⟧")
_TOKEN = re.compile(r"[a-z]+|\d+|[^\s.。'’]")


@dataclass(frozen=True, slots=True)
class Features:
    """One row a statement. Without an embedder, `vectors` has no columns."""

    vectors: Vectors
    cues: Vectors
    grams: list[NDArray[np.intp]]


def _grams(text: str, cues: Sequence[bool]) -> NDArray[np.intp]:
    tokens = ["^", *("0" if token.isdigit() else token for token in _TOKEN.findall(fold(text))), "$"]
    grams = [*tokens[1:], *map(" ".join, pairwise(tokens)), " ".join(tokens[:3])]
    grams += [f"{token[:4]}~" for token in tokens if len(token) > 4]
    grams += [f"~{token[-2:]}@{place}" for place, token in enumerate(tokens[:4]) if len(token) > 4]
    grams.append(f"length {len(tokens).bit_length()}")
    shown = [index for index, present in enumerate(cues) if present]
    grams += [f"cues {first} {second}" for first in shown for second in shown if first <= second]
    return np.array(sorted({zlib.crc32(gram.encode(errors="replace")) % BUCKETS for gram in grams}), dtype=np.intp)


def unsealed(text: str) -> str:
    """A copy of equal length without the ciphertext of sealed values, which is noise to a model."""
    return _SEALED.sub(lambda found: "[sealed]".ljust(len(found[0]))[: len(found[0])], text)


def featurise(texts: Sequence[str], embedder: Embedder | None) -> Features:
    """The features of some statements, with a single call to the embedder."""
    rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
    distinct = embedder.embed(list(rows)) if embedder and texts else np.empty((len(rows), 0), np.float32)
    vectors = distinct[[rows[text] for text in texts]]
    heads = [_SEALED.sub("[sealed]", text)[:_MAX_CHARS] for text in texts]
    cues = [find_cues(head) for head in heads]
    grams = [_grams(head, shown) for head, shown in zip(heads, cues, strict=True)]
    return Features(vectors, np.array(cues, dtype=np.float32).reshape(len(texts), len(CUES)), grams)
