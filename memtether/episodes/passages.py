"""Which passages of a conversation answer a request."""

import heapq
from collections.abc import Callable, Iterator, Sequence

from memtether.episodes.documents import searched_texts
from memtether.episodes.recap import without_sign_off
from memtether.episodes.replies import REPLY_CHARS, passages
from memtether.episodes.terms import Term, rarity
from memtether.episodes.turns import Quotation, Remark

Masking = Callable[[str], str]

_READ_CHARS = 240_000
_PASSAGES, _PASSAGE_TURNS, _CLOSING_TURNS = 12, 5, 6
_PASSAGE_FLOOR = 0.25  # of the best one's score
_ANSWER_CHARS = 80  # a longer message is a new request


def closing_passages(turns: Sequence[Remark], masked: Masking) -> tuple[Quotation, ...]:
    """For a hand-off with no topic: how the last turns end and begin, latest first, and then their middles."""
    last = range(len(without_sign_off(turns)))[-_CLOSING_TURNS:]
    by_turn = [_passages(turns, at, masked) for at in reversed(last)]
    ends = [each for found in by_turn for each in (found[-1:] + found[:-1][:2])]
    return (*ends, *(each for found in by_turn for each in found[2:-1]))[:_PASSAGES]


def answering_passages(terms: Sequence[Term], turns: Sequence[Remark], masked: Masking) -> tuple[Quotation, ...]:
    """The passages with the request's words, then the rest of their exchanges: "yes, do B" names no topic."""
    texts = [text.lower() for text in searched_texts(turns, _READ_CHARS)]
    present = [[bool(term.count(text)) for text in texts] for term in terms]
    # A word that runs through the whole conversation does not say where to look.
    shares = [term.share * rarity(sum(row), len(turns)) for term, row in zip(terms, present, strict=True)]
    by_turn = [sum(share for share, row in zip(shares, present, strict=True) if row[at]) for at in range(len(turns))]
    lent: dict[int, float] = {}
    for score, at in heapq.nlargest(_PASSAGE_TURNS, zip(by_turn, range(len(turns)), strict=True)):
        for near, part in _exchange(turns, at):
            lent[near] = max(lent.get(near, 0), part * score)
    scores = {}
    for at, context in lent.items():
        later = 1 + 0.2 * at / len(turns)  # what was said last is what stands
        for number, passage in enumerate(_passages(turns, at, masked)):
            lower = passage.text.lower()
            own = sum(share for share, term in zip(shares, terms, strict=True) if term.count(lower))
            scores[passage] = later * (own + context * 0.9**number)
    ordered = sorted(scores, key=scores.__getitem__, reverse=True)
    best = [each for each in ordered[:_PASSAGES] if scores[each] > _PASSAGE_FLOOR * scores[ordered[0]]]
    return tuple(best) or closing_passages(turns, masked)


def _exchange(turns: Sequence[Remark], at: int) -> Iterator[tuple[int, float]]:
    """A matching turn and those that answer it, each with the part of its score that it is lent."""
    yield at, 0.4 if turns[at].role == "assistant" else 0.0
    reply = at if turns[at].role == "assistant" else at + 1
    if reply >= len(turns) or turns[reply].role != "assistant":
        return
    if reply > at:
        yield reply, 0.7
    if reply + 1 < len(turns) and turns[reply + 1].role == "user" and len(turns[reply + 1].text) <= _ANSWER_CHARS:
        yield reply + 1, 0.9
        if reply + 2 < len(turns):
            yield reply + 2, 0.4


def _passages(turns: Sequence[Remark], at: int, masked: Masking) -> list[Quotation]:
    turn = turns[at]
    texts = passages((masked(turn.text) if turn.role == "user" else turn.text)[:REPLY_CHARS])
    speaker = turn.speaker and masked(turn.speaker)
    return [Quotation(turn.role, text, turn.time, (at, number), speaker) for number, text in enumerate(texts)]
