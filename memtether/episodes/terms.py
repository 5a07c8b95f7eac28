"""The words of a request, as they are looked for in turns."""

import math
import re
from collections.abc import Callable
from typing import NamedTuple

from memtether.text import HAN

_ENDING = re.compile(r"(?<=[a-z]{3})(?:ations?|ions?|ments?|ings?|ed|ie[sd]|es|(?<!s)s|e|y)$")
_DOUBLED = re.compile(r"(?<=[a-z]{2}([bdgmnprt]))\1$")


class Term(NamedTuple):
    share: float  # of the request's weight; rarer words have more
    count: Callable[[str], int]  # in lower-case text


def rarity(holders: int, episodes: int) -> float:
    """Smoothed, so that a word still counts in a project whose only conversation has it."""
    return math.log((episodes + 2) / (max(holders, 1) + 0.5))


def counter(word: str) -> Callable[[str], int]:
    """Counts a word by its stem, without tokenising: whole conversations are read while the user waits."""
    if HAN.match(word):
        return lambda text: text.count(word)
    stem = _DOUBLED.sub("", _ENDING.sub("", word))
    if len(stem) > 4:
        return lambda text: text.count(stem)
    literal = re.escape(stem)  # it comes first, which lets the regex engine skip ahead to it
    pattern = re.compile(rf"{literal}(?<![a-z0-9]{literal})(?:[a-z]?(?:ed|ing|ions?|es)|[esy])?(?![a-z0-9])")
    return lambda text: len(pattern.findall(text)) if stem in text else 0
