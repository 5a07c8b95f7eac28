"""The words in which two statements differ."""

import difflib

from memtether.text import pieces

_COMPARED_TOKENS = 600  # the comparison is quadratic

Runs = list[tuple[str, bool]]


def mark_differences(first: str, second: str) -> tuple[Runs, Runs]:
    """Each text as runs of (text, whether the other lacks it). The runs join to the text itself."""
    left, right = pieces(first), pieces(second)
    a, b = ([token.casefold() for token in side[:_COMPARED_TOKENS]] for side in (left, right))
    shared = difflib.SequenceMatcher(str.isspace, a, b, autojunk=False).get_matching_blocks()
    shared = [block for block in shared if "".join(left[block.a : block.a + block.size]).strip()]
    return _runs(left, [(each.a, each.size) for each in shared]), _runs(right, [(each.b, each.size) for each in shared])


def _runs(tokens: list[str], shared: list[tuple[int, int]]) -> Runs:
    runs, done = [], 0
    for start, size in [*shared, (len(tokens), 0)]:
        runs += [("".join(tokens[done:start]), True), ("".join(tokens[start : start + size]), False)]
        done = start + size
    return [run for run in runs if run[0]]
