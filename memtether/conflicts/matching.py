"""Pairing each part of one claim with the part of another that says the same."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise

from memtether.conflicts.claims import PREPOSITIONS, Claim, Part, characters, claim_of, entry_of, implied_attributes
from memtether.conflicts.features import WordVectors

_TRANSLATION = 0.88  # on a scale where a word and its translation typically score 1
_MAX_TRANSLATED = 4
_UNIT_UNSAID = re.compile(r"⟦(?:(?:age|dollar|euro|pound|yuan) )?([\d.]+)⟧")

Parts = Sequence[Part]
Slot = tuple[int, frozenset[str], frozenset[str]]  # after how many shared parts, and between which links


@dataclass(frozen=True)
class ClaimSide:
    parts: Parts
    shared: list[int]  # the places of the parts that the other side has too
    done: bool

    @cached_property
    def common(self) -> Parts:
        return [self.parts[place] for place in self.shared]

    @cached_property
    def own(self) -> Parts:
        shared = set(self.shared)
        return [part for place, part in enumerate(self.parts) if place not in shared]

    def gaps(self) -> dict[Slot, Parts]:
        """Each run of its own parts, by where it stands."""
        edges = enumerate(pairwise([-1, *self.shared, len(self.parts)]))
        links = [*(part.link - {"own"} for part in self.parts), frozenset()]
        runs = [(at, left + 1, right) for at, (left, right) in edges if right > left + 1]
        return {(at, links[start], links[end]): self.parts[start:end] for at, start, end in runs}

    def names_a_slot(self, place: int) -> bool:
        """Whether a word such as "date" or "work" heads its phrase, and so narrows no other word."""
        part = self.parts[place]
        after = next((each for each in self.parts[place + 1 :] if not part.within or each.within != part.within), None)
        heads = after is None or bool(after.link) or after.figure or after.carrier
        return part.slot and heads and not part.link & (PREPOSITIONS - {"of", "as"})


@dataclass(frozen=True)
class ClaimPair:
    """Two statements, lined up part by part."""

    earlier: ClaimSide
    later: ClaimSide
    places: list[int]  # where each shared part of the earlier stands among those of the later
    other_voice: bool
    chinese: tuple[bool, bool]

    @property
    def sides(self) -> tuple[ClaimSide, ClaimSide]:
        return self.earlier, self.later

    @property
    def both_ways(self) -> list[tuple[ClaimSide, ClaimSide]]:
        return [(self.earlier, self.later), (self.later, self.earlier)]

    @property
    def own(self) -> Parts:
        return [*self.earlier.own, *self.later.own]

    @property
    def in_order(self) -> bool:
        return self.places == sorted(self.places)


def clash(one: frozenset[str], other: frozenset[str]) -> bool:
    return bool(one and other and one.isdisjoint(other))


def _bare(figure: Part) -> str:
    """An age or a price without its unit, which is often left unsaid."""
    return _UNIT_UNSAID.sub(r"\1", figure.word)


def _alike(one: Part, other: Part) -> bool:
    if not one.keys.isdisjoint(other.keys):
        return True
    if one.figure or other.figure:
        return any(a.word.isdigit() and a.word == _bare(b) for a, b in ((one, other), (other, one)))
    if one.chinese == other.chinese or one.person or other.person or one.within or other.within:
        return False
    return any(sense.startswith("=") for sense in entry_of(one).senses & entry_of(other).senses)


def _match(old: Parts, new: Parts) -> dict[int, int]:
    """Pairs each part with the first free one that says the same."""
    found: dict[int, int] = {}
    free = dict(enumerate(new))
    for place, part in enumerate(old):
        if (at := next((at for at, other in free.items() if _alike(part, other)), None)) is not None:
            found[place] = at
            del free[at]
    return found


def _translate(old: Parts, new: Parts, found: dict[int, int], word_vectors: WordVectors) -> dict[int, int]:
    """Pairs what is left with its translation. Within one language, opposites are as close as synonyms."""
    rows = [at for at, part in enumerate(old) if at not in found and _is_translatable(part)]
    columns = [at for at, part in enumerate(new) if at not in found.values() and _is_translatable(part)]
    if not (rows and columns) or max(len(rows), len(columns)) > _MAX_TRANSLATED:
        return {}
    vectors = word_vectors([*(old[at].word for at in rows), *(new[at].word for at in columns)])
    closeness = vectors[: len(rows)] @ vectors[len(rows) :].T
    pairs = {}
    for down, across in enumerate(closeness.argmax(axis=1).tolist()):
        one, other = old[rows[down]], new[columns[across]]
        mutual = closeness[:, across].argmax() == down and closeness[down, across] >= _TRANSLATION
        if mutual and one.chinese != other.chinese and not (one.listed and other.listed):
            pairs[rows[down]] = columns[across]
    return pairs


def _is_translatable(part: Part) -> bool:
    return not (part.figure or part.scoping or part.person or part.speaker)


def _needed(claim: Claim, other: Claim) -> list[Part]:
    """Its parts, less those that the other may leave unsaid: who speaks, and that Vim is an editor."""
    kept: list[Part] = []
    implied = implied_attributes(other)
    carried: frozenset[str] = frozenset()
    for part in claim.parts:
        subject = part.speaker and part.word not in ("me", "us") and not part.link & PREPOSITIONS
        optional = subject or (entry_of(part).senses & implied and not entry_of(part).kinds)
        if optional and not any(_alike(part, each) for each in other.parts):
            carried |= part.link & {"break"}
        else:
            kept.append(replace(part, link=part.link | carried) if carried else part)
            carried = frozenset()
    return kept


def _in_characters(parts: Parts, matched: Collection[int]) -> list[Part]:
    result: list[Part] = []
    carried: frozenset[str] = frozenset()
    for place, part in enumerate(parts):
        linked = replace(part, link=part.link | carried)
        whole = place in matched or not part.chinese or part.scoping or part.person or part.speaker or part.listed
        pieces, carried = ([linked], frozenset()) if whole else characters(linked)
        result += pieces
    return result


@lru_cache(maxsize=4096)
def _keys(text: str) -> list[frozenset[str]]:
    parts = (part for part in claim_of(text).parts if not part.speaker)
    return [part.keys | (frozenset(part.word) if part.chinese else frozenset()) for part in parts]


def overlap(one: str, other: str) -> bool:
    """A quick test of whether half of the longer statement is in the shorter."""
    shorter, longer = sorted((_keys(one), _keys(other)), key=len)
    known = frozenset().union(*shorter)
    return 2 * sum(not known.isdisjoint(keys) for keys in longer) >= len(longer)


def line_up(earlier: str, later: str, word_vectors: WordVectors | None = None) -> ClaimPair:
    one, other = claim_of(earlier), claim_of(later)
    old, new = _needed(one, other), _needed(other, one)
    found = _match(old, new)
    if one.chinese and other.chinese:
        old, new = _in_characters(old, found.keys()), _in_characters(new, found.values())
        found = _match(old, new)
    elif word_vectors and one.chinese != other.chinese:
        found |= _translate(old, new, found, word_vectors)
    for at, other_at in found.items():  # a name that opens one statement is known for one by its capital in the other
        name = old[at].name or new[other_at].name
        old[at], new[other_at] = replace(old[at], name=name), replace(new[other_at], name=name)
    taken = sorted(found.values())
    places = [taken.index(found[at]) for at in sorted(found)]
    sides = ClaimSide(old, sorted(found), one.done), ClaimSide(new, taken, other.done)
    return ClaimPair(*sides, places, clash(one.voices, other.voices), (one.chinese, other.chinese))
