"""The pair reader's inputs. It is an embedder adapted to read two statements together."""

from collections.abc import Sequence

from memtether.inference.adapters import FIRST_POSITION
from memtether.inference.tokenising import Inputs

_MAX_TOKENS = 62  # of each statement


def bare(statement: str) -> str:
    """A final stop says nothing of how two statements relate."""
    return statement.rstrip(" \n.。!！")


def pair_inputs(earlier: Sequence[int], later: Sequence[int]) -> Inputs:
    """From each statement's own tokens, marks of start and end included. Each is counted from the first position.

    A token's role says whether it is in the later statement, and whether it is in the other one too.
    """
    sides = [[*ids[:-1][: _MAX_TOKENS - 1], ids[-1]] for ids in (earlier, later)]
    shared = set(sides[0][1:-1]) & set(sides[1][1:-1])
    return {
        "input_ids": sides[0] + sides[1],
        "token_type_ids": [2 * side + (token in shared) for side, ids in enumerate(sides) for token in ids],
        "position_ids": [FIRST_POSITION + place for ids in sides for place in range(len(ids))],
        "attention_mask": [1] * sum(map(len, sides)),
    }
