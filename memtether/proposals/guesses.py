"""The passage that a yes most likely means, in a reply whose layout does not say."""

from collections import Counter
from collections.abc import Sequence

from memtether.proposals import offers
from memtether.proposals.markdown import Line, render, terms

_RECOMMENDED, _LATEST = 0.6, 0.5  # beside an echoed word, which counts 1 if no other passage has it
_LEAST_TERMS = 4
_MOST_LINES = 6


def likeliest_passage(lines: Sequence[Line], meant: frozenset[str]) -> tuple[int, tuple[Line, ...]] | None:
    """Its start and its lines: the one that has the answer's rarest words, else a late one that recommends."""
    passages = {start: passage for start in range(len(lines)) if (passage := _passage_at(lines, start))}
    own = {start: terms(render(passage)) for start, passage in passages.items()}
    holders = Counter(term for line in lines for term in terms(line.text) & meant)

    def score(start: int) -> float:
        echoed = sum(1 / max(holders[term], 1) for term in own[start] & meant)
        recommends = bool(offers.RECOMMENDING.search(lines[start].text))
        return echoed + _RECOMMENDED * recommends + _LATEST * start / len(lines)

    best = max((start for start in passages if len(own[start]) >= _LEAST_TERMS), key=score, default=None)
    return None if best is None else (best, passages[best])


def _passage_at(lines: Sequence[Line], start: int) -> tuple[Line, ...]:
    """A paragraph or a list item, with what hangs from it."""
    first = lines[start]
    if first.verbatim or first.continues:
        return ()
    end = start + 1
    while end < len(lines) and _hangs_from(first, lines[end], is_next=end == start + 1):
        end += 1
    return tuple(offers.statements(lines[start : min(end, start + _MOST_LINES)]))


def _hangs_from(first: Line, line: Line, *, is_next: bool) -> bool:
    is_introduced = is_next and offers.introduces(first) and line.kind != "heading" and line.depth >= first.depth
    return is_introduced or line.continues or line.verbatim or line.depth > first.depth
