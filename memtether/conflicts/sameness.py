"""Whether each of two statements says all that the other does. No score can merge a pair that these rules keep apart.

Statements that share their wording are where a score goes wrong, so there every word must be accounted for, in its
role. Where each has words of its own, numbers, names, people, denials, limits and the order of roles must still agree,
and only the remaining words are left to the score.
"""

import unicodedata
from collections.abc import Sequence
from itertools import takewhile

from memtether import reasons
from memtether.conflicts.claims import CASE_MATTERS, PREPOSITIONS, Part, entry_of
from memtether.conflicts.lexicon import stem
from memtether.conflicts.matching import ClaimPair, ClaimSide
from memtether.conflicts.roles import keeps_roles, reverses_roles

_ROOT_LETTERS = 5
_DIRECTED = frozenset({"pay", "paid", "get", "got", "take", "took", "make", "made", "cost", "交", "拿", "花"})
_NEGATIVE = frozenset({"not", "forbidden", "unable", "without", "~dislike"})
# A rewording often gains or loses one of these.
_IDIOMATIC_LIST = (
    "all always must should can by from via inside then first done_by passive compared than before after if was and"
)
_IDIOMATIC = frozenset(_IDIOMATIC_LIST.split())


def is_worded_alike(earlier: str, later: str) -> bool:
    """Alike but for spacing, a final stop, and case where that does not matter as it does in `-v` and `-V`."""
    old, new = (unicodedata.normalize("NFKC", text).rstrip(" \n.。!").split() for text in (earlier, later))
    return len(old) == len(new) and all(map(_is_same_word, old, new))


def _is_same_word(one: str, other: str) -> bool:
    exact = CASE_MATTERS.search(one) or CASE_MATTERS.search(other)
    return one == other if exact else one.casefold() == other.casefold()


def is_word_for_word(pair: ClaimPair) -> bool:
    """Only small words, synonyms and notation differ."""
    return pair.in_order and bool(pair.places) and not pair.own and difference(pair) is None


def is_accounted_for(pair: ClaimPair) -> bool:
    """Whether every word that only one side has is known to add nothing."""
    return not any(_unexplained(*sides) for sides in pair.both_ways)


def difference(pair: ClaimPair) -> str | None:
    """Why two statements must not be merged, if there is a reason."""
    reworded = all(any(not part.scoping for part in side.own) for side in pair.sides)
    if any(part.figure for part in pair.own):
        return reasons.say("other_number")
    if pair.other_voice or any(part.person for part in pair.own):
        return reasons.say("other_people")
    if any(part.name for part in pair.own):
        return reasons.say("other_name")
    if _kinds(pair.earlier.own) & _kinds(pair.later.own):
        return reasons.say("other_value")
    if _other_scope(pair) if reworded else any(part.scoping for part in pair.own):
        return reasons.say("denies_or_limits")
    if reverses_roles(pair) if reworded and not is_accounted_for(pair) else not keeps_roles(pair):
        return reasons.say("other_roles")
    if _substitutes(pair):
        return reasons.say("other_word")
    if not is_accounted_for(pair) and (not reworded or _says_more(pair)):
        return reasons.say("says_more")
    return None


def _kinds(parts: Sequence[Part]) -> set[str]:
    return {kind for part in parts for kind in entry_of(part).kinds}


def _other_scope(pair: ClaimPair) -> bool:
    denials = [sum(bool(part.keys & _NEGATIVE) for part in side.parts) for side in pair.sides]
    limits = [[part for part in side.own if part.scoping and not part.keys & _NEGATIVE] for side in pair.sides]
    if bool(denials[0]) != bool(denials[1]) or all(limits):
        return True
    return any(not part.keys & _IDIOMATIC for side in limits for part in side)


def _substitutes(pair: ClaimPair) -> bool:
    """One sentence, with something else filled in. Even words that only carry it can be opposed: pay and get."""
    if all(any(stem(part.word) in _DIRECTED for part in side.own) for side in pair.sides):
        return True
    if not pair.in_order:
        return False
    if pair.chinese[0] != pair.chinese[1] and all(part.carrier for part in pair.own):
        return False
    before, after = pair.earlier.gaps(), pair.later.gaps()
    if len(pair.earlier.own) == len(pair.later.own) == 1 and all(_unexplained(*sides) for sides in pair.both_ways):
        return [slot[0] for slot in before] == [slot[0] for slot in after]  # whatever small words link it
    common = before.keys() & after.keys()
    one_for_one = any(_size(before[slot]) == _size(after[slot]) == 1 for slot in common)
    return bool(common) and before.keys() == after.keys() and (one_for_one or _size(pair.earlier.common) > 1)


def _says_more(pair: ClaimPair) -> bool:
    """Whether the words left over are more than two wordings of one thing."""
    if any(part.figure for part in pair.earlier.common):
        return True  # a shared number makes a pair look alike, whatever it is the number of
    left = [_unexplained(*sides) for sides in pair.both_ways]
    sizes = [_size([side.parts[place] for place in places]) for side, places in zip(pair.sides, left, strict=True)]
    if abs(sizes[0] - sizes[1]) > 2:
        return True
    narrowed = any(_narrows(side, place) for side, places in zip(pair.sides, left, strict=True) for place in places)
    return narrowed and not all(sizes)


def _narrows(side: ClaimSide, place: int) -> bool:
    """Whether a word qualifies a shared one ("severe asthma"), or adds a place, time or purpose ("in production")."""
    part = side.parts[place]
    if part.link & (PREPOSITIONS | {"break"}) or any(
        part.within and part.within == each.within for each in side.common
    ):
        return True
    if place + 1 not in side.shared:
        return False
    link = side.parts[place + 1].link
    return "owner" in link or (not link and (bool(part.link) or place - 1 not in side.shared))


def _size(parts: Sequence[Part]) -> int:
    """In words."""
    return len({part.within or part.word for part in parts})


def _unexplained(side: ClaimSide, other: ClaimSide) -> list[int]:
    """The places of a side's own parts that nothing accounts for."""
    values = _kinds(other.parts) if other.own else set()

    def is_explained(place: int, part: Part) -> bool:
        names_their_value = not entry_of(part).kinds and bool(entry_of(part).senses & values)
        derived = any(_is_derived(part, each) for each in other.own)
        return part.scoping or part.carrier or side.names_a_slot(place) or names_their_value or derived

    return [
        place for place, part in enumerate(side.parts) if place not in side.shared and not is_explained(place, part)
    ]


def _is_derived(one: Part, other: Part) -> bool:
    """Conversion and converting."""
    common = sum(takewhile(bool, map(str.__eq__, one.word, other.word)))
    return common >= max(_ROOT_LETTERS, min(len(one.word), len(other.word)) - 4)
