"""The span reader's inputs. It is an embedder adapted to read a whole message, and to score parts of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from memtether.inference.adapters import FIRST_POSITION
from memtether.inference.protocols import Vectors
from memtether.inference.tokenising import Inputs, Tokenise

OUTPUTS = 8
_WINDOW, _SPAN, _GAP = 128, 72, 16  # the most tokens read together, of one span, and of the text between two
_CHARS_PER_TOKEN = 8


@dataclass(frozen=True, slots=True)
class Passage:
    """A text and the spans to score, which may overlap. The model is told whether it is `flagged`."""

    text: str
    spans: Sequence[tuple[int, int]]
    flagged: bool = False


@dataclass(frozen=True, slots=True)
class Layout:
    """`places` gives each span's tokens, counted through all of the windows."""

    windows: list[Inputs]
    places: list[list[int]]

    def pooled(self, by_window: Sequence[Vectors]) -> Vectors:
        """A row for each span: the mean of its tokens' rows."""
        tokens = np.concatenate(by_window)
        return np.array([tokens[own].mean(axis=0) for own in self.places])


def lay_out(passage: Passage, tokenise: Tokenise) -> Layout:
    """Cut a passage into windows between its spans. A token's role says whether it is in a span, and is flagged."""
    opening, closing = tokenise([""])["input_ids"]
    cuts = sorted({0, len(passage.text), *(edge for span in passage.spans for edge in span)})
    windows: list[list[tuple[int, bool]]] = [[]]
    places: list[list[int]] = [[] for _ in passage.spans]
    before = 0  # tokens in the windows that are full
    for start, end in pairwise(cuts):
        within = [own for own, (first, last) in zip(places, passage.spans, strict=True) if first <= start < last]
        tokens = _tokens(passage.text[start:end], _SPAN if within else _GAP, tokenise)
        if len(windows[-1]) + len(tokens) > _WINDOW:
            before += len(windows[-1]) + 2
            windows.append([])
        offset = before + 1 + len(windows[-1])
        for own in within:
            own.extend(range(offset, offset + len(tokens)))
        windows[-1] += [(token, bool(within)) for token in tokens]
    inputs = [_inputs([(opening, False), *window, (closing, False)], passage.flagged) for window in windows]
    return Layout(inputs, [own or [0] for own in places])


def _tokens(text: str, limit: int, tokenise: Tokenise) -> list[int]:
    """Of a long text, its start and its end. A line break would be lost, and tells a list from a sentence."""
    reach = limit * _CHARS_PER_TOKEN // 2
    ends = text if len(text) <= 2 * reach else f"{text[:reach]} {text[-reach:]}"
    tokens = list(tokenise([ends.replace("\n", " | ")])["input_ids"][1:-1])
    return tokens if len(tokens) <= limit else tokens[: limit // 2] + tokens[-limit // 2 :]


def _inputs(tokens: list[tuple[int, bool]], flagged: bool) -> Inputs:
    return {
        "input_ids": [token for token, _ in tokens],
        "token_type_ids": [2 * flagged + in_span for _, in_span in tokens],
        "position_ids": range(FIRST_POSITION, FIRST_POSITION + len(tokens)),
        "attention_mask": [1] * len(tokens),
    }
