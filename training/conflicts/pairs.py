"""The model-labelled examples that the judge is trained on.

A group is a few lines of statements parted by "|". Those after "=" say the same thing, each after ">" replaces them,
and each after "+" coexists with both. A "~" line is one person's statements, all of which coexist.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations, product
from pathlib import Path

_EXAMPLES = Path(__file__).with_name("examples")


@dataclass(frozen=True, slots=True)
class Group:
    same: list[str]
    replacing: list[str]
    coexisting: list[str]
    life: list[str]

    def pairs(self) -> Iterator[tuple[str, str, str]]:
        """Each earlier statement, later statement and relation."""
        yield from ((old, new, "same") for old, new in permutations(self.same, 2))
        yield from ((old, new, "replaces") for old, new in product(self.same, self.replacing))
        yield from ((old, new, "coexists") for old, new in product(self.same, self.coexisting))
        yield from ((old, new, "coexists") for old, new in product(self.coexisting, self.same[:1]))
        # Without these, the later statement alone would give a replacement away.
        yield from ((old, new, "coexists") for old, new in product(self.coexisting[:1], self.replacing))
        yield from ((old, new, "coexists") for old, new in permutations(self.life, 2))


def load_groups() -> list[Group]:
    groups = []
    for file in sorted(_EXAMPLES.glob("*.txt")):
        for block in file.read_text("utf-8").strip().split("\n\n"):
            lines = {line[0]: line[2:].split(" | ") for line in block.splitlines()}
            groups.append(Group(*(lines.get(sign, []) for sign in "=>+~")))
    return groups
