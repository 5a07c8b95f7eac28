"""Telling whether a line says again, in much the same words, something that is being erased."""

import math
import re
from collections.abc import Iterable

from memtether.episodes.replies import sentences
from memtether.text import HAN, content_words, fold

_SHARE = 2 / 3
_SENTENCE_WORDS = 3  # a message's shorter sentence, such as "run the tests", would turn up by chance
_SENTENCES = 200  # of one message
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ing|ed|ies|es|ic|[esy])$")


def _stems(text: str) -> frozenset[str]:
    return frozenset(_ENDING.sub("", word) for word in content_words(text))


class Echoes:
    """A statement counts whole, and a turn sentence by sentence."""

    def __init__(self, statements: Iterable[str] = (), turns: Iterable[str] = ()) -> None:
        said = ([each for line in text.splitlines() for each in sentences(line)][:_SENTENCES] for text in turns)
        telling = (words for own in said for words in map(_stems, own) if len(words) >= _SENTENCE_WORDS)
        self._sought = {*map(_stems, statements), *telling} - {frozenset()}
        self._chinese = {word for words in self._sought for word in words if HAN.match(word)}

    def are_in(self, line: str) -> bool:
        folded = fold(line)
        present = _stems(line) | {word for word in self._chinese if word in folded}  # however it was segmented there
        return any(len(words & present) >= math.ceil(_SHARE * len(words)) for words in self._sought)

    def cut_from(self, text: str) -> str:
        """The text without the lines that are echoes."""
        lines = text.split("\n")
        kept = [line for line in lines if not self.are_in(line)]
        return text if len(kept) == len(lines) else "\n".join(kept).strip()
