"""Telling whether a text quotes one that is being erased."""

import html
from collections.abc import Iterable

from memtether.text import search_text

QUOTE_WORDS = 3  # each Chinese character counts as one; a shorter text turns up in others by chance
_LONG_ENOUGH = 6  # characters, for a text of fewer words to count inside another
_OPENING = 200  # characters; a log may hold a long text cut short


def _words(text: str) -> tuple[str, ...]:
    return tuple(search_text(html.unescape(text)).split() or text.split())


class Quotes:
    """Finds any of some texts inside another, whatever its case, spacing, punctuation and escapes.

    They are filed by their first words, so a search does not slow down with their number.
    """

    def __init__(self, texts: Iterable[str]) -> None:
        self._whole: set[tuple[str, ...]] = set()
        self._by_start: dict[tuple[str, ...], set[tuple[str, ...]]] = {}
        for text in texts:
            words = _words(text) if len(text) <= _OPENING else _words(text[:_OPENING])[:-1] or _words(text)
            if len(words) >= QUOTE_WORDS or len(" ".join(words)) >= _LONG_ENOUGH:
                self._by_start.setdefault(words[:QUOTE_WORDS], set()).add(words)
            elif words:
                self._whole.add(words)

    def are_in(self, text: str) -> bool:
        words = _words(text)
        return words in self._whole or any(
            words[start : start + len(quote)] == quote
            for start in range(len(words))
            for length in range(1, QUOTE_WORDS + 1)
            for quote in self._by_start.get(words[start : start + length], ())
        )
