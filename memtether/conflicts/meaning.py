"""Closeness of sentences and of words, on one scale whichever embedder is used."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from memtether.assets import ASSETS
from memtether.conflicts.lexicon import TABLES
from memtether.inference import Embedder, Vectors
from memtether.inference.arrays import load_arrays, save_arrays
from memtether.text import HAN

SHIPPED = ASSETS / "conflicts" / "weights"
_PROBES = 80


@dataclass(frozen=True, slots=True)
class Scale:
    """Centres vectors and stretches their cosines, so that unrelated texts score 0 and synonyms typically 1."""

    centres: Vectors  # one for English and one for Chinese, which takes the language out of a vector
    synonymous: Vectors

    @classmethod
    def measure(cls, embedder: Embedder, english: Sequence[str], chinese: Sequence[str]) -> Self:
        """From texts and their translations."""
        vectors = np.array([embedder.embed(english), embedder.embed(chinese)])
        scale = cls(vectors.mean(axis=1), np.ones((), np.float32))
        cosines = [scale.place(one, False) @ scale.place(other, True) for one, other in zip(*vectors, strict=True)]
        # A model that knows one language finds no translation close, and must not have its noise magnified.
        return cls(scale.centres, np.maximum(np.median(cosines), 0.6).astype(np.float32))

    def place(self, vector: Vectors, chinese: bool) -> Vectors:
        """A vector whose dot product with another placed one is their closeness."""
        centred = vector - self.centres[int(chinese)]
        placed: Vectors = centred / max(float(np.linalg.norm(centred) * np.sqrt(self.synonymous)), 1e-6)
        return placed

    def place_all(self, texts: Sequence[str], vectors: Iterable[Vectors]) -> Vectors:
        return np.array([self.place(each, bool(HAN.search(text))) for text, each in zip(texts, vectors, strict=True)])


def _translations(groups: Sequence[Sequence[str]]) -> tuple[list[str], list[str]]:
    ends = [(group[0], group[-1]) for group in groups if group]
    pairs = [(first, last) for first, last in ends if first.isascii() and not last.isascii()]
    chosen = pairs[:: max(len(pairs) // _PROBES, 1)]
    return [english for english, _ in chosen], [chinese for _, chinese in chosen]


def scales_file(embedder: Embedder) -> str:
    return f"scales-{hashlib.sha256(embedder.name.encode()).hexdigest()[:12]}.npz"


def measure_scales(embedder: Embedder, folder: Path) -> None:
    """Embed a few hundred short texts, which is all that a new embedder needs."""
    aliases = " ".join([*TABLES["synonyms"].values(), *TABLES["values"].values()]).split()
    words = Scale.measure(embedder, *_translations([group.replace("_", " ").split("/") for group in aliases]))
    lines = (ASSETS / "conflicts" / "translations.tsv").read_text("utf-8").splitlines()
    sentences = Scale.measure(embedder, *zip(*(line.split("\t") for line in lines), strict=True))
    arrays = {"word_centres": words.centres, "word_synonymous": words.synonymous}
    arrays |= {"sentence_centres": sentences.centres, "sentence_synonymous": sentences.synonymous}
    save_arrays(folder / scales_file(embedder), arrays)


class Meaning:
    def __init__(self, embedder: Embedder, cache: Path) -> None:
        name = scales_file(embedder)
        folder = SHIPPED if (SHIPPED / name).exists() else cache
        if not (folder / name).exists():
            measure_scales(embedder, folder)
        arrays = load_arrays(folder / name)
        self._embedder = embedder
        self._words = Scale(arrays["word_centres"], arrays["word_synonymous"])
        self._sentences = Scale(arrays["sentence_centres"], arrays["sentence_synonymous"])

    def words(self, words: Sequence[str]) -> Vectors:
        return self._words.place_all(words, self._embedder.embed(words))

    def sentences(self, texts: Sequence[str], vectors: Sequence[Vectors | None] = ()) -> Vectors:
        """`vectors` has those that are known already."""
        known = {text: vector for text, vector in zip(texts, vectors, strict=False) if vector is not None}
        missing = [text for text in dict.fromkeys(texts) if text not in known]
        known |= zip(missing, self._embedder.embed(missing) if missing else (), strict=True)
        return self._sentences.place_all(texts, [known[text] for text in texts])
