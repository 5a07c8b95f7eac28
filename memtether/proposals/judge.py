"""Two logistic regressions: does the answer accept, and does what it accepts outlive the task?"""

import functools
import itertools
import math
import zlib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from memtether.assets import ASSETS
from memtether.inference import Embedder, Vectors
from memtether.inference.arrays import load_arrays
from memtether.proposals import answers, markdown, offers, wording
from memtether.proposals.choices import PICKING_WORDS, Choice
from memtether.text import words

WEIGHTS = ASSETS / "proposals" / "weights.npz"
QUESTIONS = ("accepts", "lasts")
BUCKETS = 8192
_READ = 320  # characters of what is chosen


@dataclass(frozen=True, slots=True)
class Evidence:
    """What one regression reads: hashed words and cues, and the text to embed."""

    features: Vectors
    text: str


def evidence(choice: Choice, asked: str) -> tuple[Evidence, Evidence]:
    """The evidence for each of the `QUESTIONS`."""
    chosen = markdown.render([*choice.lines, *choice.background])[:_READ]
    return _of_accepting(choice, chosen), _of_lasting(choice, chosen, asked)


def _of_accepting(choice: Choice, chosen: str) -> Evidence:
    opening = answers.opening(choice.answer)
    first = "".join(answers.clauses(opening)[:1])
    meant = markdown.terms(opening) - offers.EMPTY_WORDS
    echoed = meant & markdown.terms(f"{chosen} {choice.offer}")
    cues = {
        choice.manner: True,
        "numbered": "numbered" in choice.traits,
        "agrees": answers.agrees(opening),
        "bare": choice.manner == "assent" and not answers.agrees(opening),
        "asks first": markdown.is_question(first),
        "asks": markdown.is_question(opening) or "?" in opening,
        "negates": answers.refuses(opening),
        "amends": bool(answers.amendment(choice.answer)),
        "steps": bool(answers.NEXT_STEP.search(first)),
        "echoes": bool(echoed),
        "remarks": choice.manner == "label" and "guessed" in choice.traits,
        "only names": choice.manner in ("label", "name") and len(meant - echoed - PICKING_WORDS) < 2,
        "guessed": choice.manner == "assent" and "guessed" in choice.traits,
        "unasked": choice.manner == "assent" and not choice.offer,
        f"new words {min(len(meant - echoed) // 2, 4)}": True,
        f"long {min(len(choice.answer) // 100, 2)}": True,
    }
    bags = {"said": _grams(["^", *words(opening), "$"]), "first": _grams(["^", *words(first)[:6], "$"])}
    return Evidence(_features(cues, bags), opening)


def _of_lasting(choice: Choice, chosen: str, asked: str) -> Evidence:
    cues = dict.fromkeys(choice.traits, True) | {
        "picked": choice.manner in ("label", "name"),
        "shown": any(line.verbatim for line in choice.lines),
        "step chosen": bool(answers.NEXT_STEP.search(chosen[:80])),
        "step offered": bool(answers.NEXT_STEP.search(choice.offer)),
        "step answered": bool(answers.NEXT_STEP.search(answers.opening(choice.answer))),
        "brief": len(markdown.terms(chosen)) < 4,
    }
    bags = {"chosen": set(words(chosen)), "offer": set(words(choice.offer))}
    return Evidence(_features(cues, bags), f"{wording.subject(choice, asked)[:100]}\n{chosen}".strip())


def _grams(tokens: list[str]) -> set[str]:
    return {*tokens[1:-1], *map(" ".join, itertools.pairwise(tokens))}


def _features(cues: dict[str, bool], bags: dict[str, set[str]]) -> Vectors:
    features = np.zeros(BUCKETS, np.float32)
    features[_buckets("cue", (cue for cue, holds in cues.items() if holds))] = 0.5
    for name, bag in bags.items():
        features[_buckets(name, bag)] += 1 / math.sqrt(len(bag) or 1)
    return features


def _buckets(kind: str, names: Iterable[str]) -> list[int]:
    return [zlib.crc32(f"{kind}:{name}".encode(errors="replace")) % BUCKETS for name in names]


@dataclass(frozen=True)
class Judge:
    """A row of weights for each question, with the intercept last. Those `by_meaning` also read `model`'s vector."""

    model: str
    by_words: Vectors
    by_meaning: Vectors

    def chances(self, read: tuple[Evidence, Evidence], embedder: Embedder | None) -> tuple[float, float]:
        """The chance of each of the `QUESTIONS`."""
        rows = np.stack([each.features for each in read])
        weights = self.by_words
        if embedder:
            rows = np.hstack([rows, embedder.embed([each.text for each in read])])
            weights = self.by_meaning
        log_odds = (rows * weights[:, :-1]).sum(axis=1) + weights[:, -1]
        accepts, lasts = 1 / (1 + np.exp(-log_odds))
        return float(accepts), float(lasts)


@functools.cache
def shipped_judge() -> Judge:
    arrays = load_arrays(WEIGHTS)
    return Judge(str(arrays["model"]), arrays["by_words"].astype(np.float32), arrays["by_meaning"].astype(np.float32))
