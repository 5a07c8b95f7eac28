"""Showing once, in a block, what two memories both say. They may be in two namespaces, or too doubtful to merge."""

from collections.abc import Callable, Mapping, Sequence

from memtether.conflicts import Judge
from memtether.recall.ranking import Ranked
from memtether.recall.selection import Selection
from memtether.store.records import MemoryRecord

_COMPARED = 100  # earlier lines; without a bound, a long rule file would take quadratic time
_MAX_ROUNDS = 3  # each frees room for lines that may have twins of their own


def without_twins(
    ranked: Sequence[Ranked],
    rows: Mapping[str, MemoryRecord],
    choose: Callable[[Sequence[Ranked]], Selection],
    judge: Judge,
    masked: Callable[[str], str],
) -> tuple[list[Ranked], Selection]:
    """The candidates with each repeat held back, and what is chosen from the rest."""
    ranked, selection = list(ranked), choose(ranked)
    told = [rows[each.candidate.id] for each in ranked if each.candidate.held_back == "given"]
    for _ in range(_MAX_ROUNDS):
        in_order = selection.opening + selection.rest  # so that no request changes which twin a briefing keeps
        chosen = sorted((rows[each.candidate.id] for each in in_order), key=lambda row: row.by_model)
        if not (hidden := repeats(told, chosen, judge, masked)):
            break
        ranked = [_held_back(each) if each.candidate.id in hidden else each for each in ranked]
        selection = choose(ranked)
    return ranked, selection


def _held_back(each: Ranked) -> Ranked:
    return each._replace(candidate=each.candidate._replace(held_back="twin"))


def repeats(
    told: list[MemoryRecord], chosen: list[MemoryRecord], judge: Judge, masked: Callable[[str], str]
) -> set[str]:
    """The chosen memories that say what the same person's earlier or better one does."""
    if not chosen or len(told) + len(chosen) < 2:
        return set()
    texts = {row.id: masked(row.content) for row in (*told, *chosen)}
    shown, hidden = list(told), set()
    for row in chosen:
        peers = [each for each in shown[-_COMPARED:] if (each.owner, each.speaker) == (row.owner, row.speaker)]
        if not row.disputed and any(judge.are_twins(texts[each.id], texts[row.id]) for each in peers):
            hidden.add(row.id)
        else:
            shown.append(row)
    return hidden
