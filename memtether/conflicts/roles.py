"""Whether the words that two statements share play the same roles in both: who does what to whom, and in what order."""

import re
from dataclasses import replace

from memtether.conflicts.claims import PREPOSITIONS, Part, entry_of
from memtether.conflicts.matching import ClaimPair, ClaimSide, Parts, clash

_INFLECTION = re.compile(r"(?:(?<=([a-z]))\1)?ing$|(?:ies|es|s|e|y)$")
_TIMES = frozenset({"weekday", "frequency"})
_DENIALS = frozenset({"not", "forbidden"})
_VERBS = frozenset({"be", "have", "use"})
_TELLING = PREPOSITIONS - {"as", "of"}


def keeps_roles(pair: ClaimPair) -> bool:
    """The test for statements that use the same words."""
    harmless = _order_is_harmless(pair) or _order_is_harmless(_without_the_time(pair))
    return harmless and all(_keeps_role(pair, place) for place in range(len(pair.places)))


def reverses_roles(pair: ClaimPair) -> bool:
    """The test for a free rewording, which may well change the order: two parties trade places, or a tense changes."""
    old, new = pair.earlier.common, pair.later.common
    if any(_other_tense(part, new[target]) for part, target in zip(old, pair.places, strict=True)):
        return True
    parties = [target for part, target in zip(old, pair.places, strict=True) if _is_party(part) or part.speaker]
    ordered = any(part.scoping for part in old) and _moved_blocks(pair.places) is None
    return parties != sorted(parties) or (not pair.in_order and ordered) or _turns_about(pair)


def _without_the_time(pair: ClaimPair) -> ClaimPair:
    """When something happens may be said anywhere in a clause, if it is the only time and nothing limits it."""
    old = pair.earlier.common
    times = [at for at, part in enumerate(old) if _is_when([part]) or entry_of(part).kinds & _TIMES]
    limited = any("break" in part.link or (part.scoping and not part.keys & _DENIALS) for part in old)
    if len(times) != 1 or limited:
        return pair
    at, target = times[0], pair.places[times[0]]
    earlier = replace(pair.earlier, shared=pair.earlier.shared[:at] + pair.earlier.shared[at + 1 :])
    later = replace(pair.later, shared=pair.later.shared[:target] + pair.later.shared[target + 1 :])
    places = [each - (each > target) for each in pair.places if each != target]
    return replace(pair, earlier=earlier, later=later, places=places)


def _turns_about(pair: ClaimPair) -> bool:
    """Whether three shared parts come in reverse, as in "A calls B" and "B calls A"."""
    places = pair.places
    return any(max(places[:at]) > places[at] > min(places[at + 1 :]) for at in range(1, len(places) - 1))


def _moved_blocks(places: list[int]) -> tuple[int, int, int] | None:
    """The start, the cut and the end, if all that happened is that two neighbouring runs changed places."""
    moved = [place for place, target in enumerate(places) if place != target]
    if not moved:
        return None
    start, end = moved[0], moved[-1] + 1
    cut = places.index(start)
    return (start, cut, end) if places[cut:end] + places[start:cut] == list(range(start, end)) else None


def _order_is_harmless(pair: ClaimPair) -> bool:
    """One phrase may move past its neighbour. Roles change hands when more moves, or when the two keep their link."""
    if (blocks := _moved_blocks(pair.places)) is None:
        return pair.in_order
    (start, cut, end), old, new = blocks, pair.earlier.common, pair.later.common
    first, second, new_cut = old[start:cut], old[cut:end], start + end - cut
    if _tears(old, start, cut, end) or _tears(new, start, new_cut, end):
        return False
    if _is_when(first) or _is_when(second):
        return True
    if any(map(_is_party, first)) and any(map(_is_party, second)):
        return False
    if pair.chinese[0] != pair.chinese[1] and _passes_a_party(first, second):
        return False  # no link can be compared across two languages
    if pair.chinese[0] and any("to" in part.link for part in (old[cut], new[new_cut])):
        return False  # 向 and 给 name the receiver, who has now changed
    before, after = old[cut].link - {"own"}, new[new_cut].link - {"own"}
    if before != after or before == {"be"} or any(_is_recast(old[at], new[pair.places[at]]) for at in (start, cut)):
        return True
    # Chinese puts a topic or a place first, with no word to mark the move.
    longer = len({part.within or part.word for part in old[start:end]}) > 2
    return any(pair.chinese) and not before and (longer or "at" in old[start].link | new[start].link)


def _is_recast(one: Part, other: Part) -> bool:
    """A verb that has become a noun moves with it: I teach maths, I am a maths teacher."""
    return f"{one.word}er" == other.word or f"{other.word}er" == one.word


def _is_party(part: Part) -> bool:
    return (part.name or part.person or part.figure) and not _is_when([part])


def _passes_a_party(first: Parts, second: Parts) -> bool:
    both_ways = (first, second), (second, first)
    return any(any(part.speaker for part in one) and any(map(_is_party, other)) for one, other in both_ways)


def _is_when(parts: Parts) -> bool:
    return all(part.word.startswith(("⟦time", "⟦date", "每", "every_", "一个月")) for part in parts)


def _tears(parts: Parts, *places: int) -> bool:
    """Whether cutting at these places crosses clauses, or parts a word from what it owns, denies, limits or counts."""
    several_clauses = any("break" in part.link for part in parts)
    return several_clauses or any(_is_bound(parts[at - 1], parts[at]) for at in places if 0 < at < len(parts))


def _is_bound(left: Part, right: Part) -> bool:
    counts = left.word.isdigit() and not right.link
    return left.scoping or counts or (bool(right.link & {"owner", "of"}) and not right.slot)


def _keeps_role(pair: ClaimPair, place: int) -> bool:
    target = pair.places[place]
    old, new = pair.earlier.common[place], pair.later.common[target]
    led_by = _previous(pair.earlier, place), _previous(pair.later, target)
    prepositions = old.link & _TELLING, new.link & _TELLING
    if _owned_apart(old, new) and any(part and (part.name or part.person or part.chinese) for part in led_by):
        return False
    if pair.chinese[0] != pair.chinese[1]:
        return not clash(*prepositions)
    if _other_tense(old, new) or _other_derivation(old, new):
        return False
    if pair.earlier.done != pair.later.done and ("at" in old.link, "at" in new.link) == (
        pair.later.done,
        pair.earlier.done,
    ):
        return False  # 在部署 is under way, and 已经部署 is done
    one, other = led_by
    if not (one and other):
        return bool(one or other) or not _other_relation(old, new)
    if one.word != other.word and not _same_root(one, other):  # another verb takes another preposition
        return not clash(*prepositions) or "at" in prepositions[0] | prepositions[1]
    if old.chinese:
        return not (clash(*prepositions) or _other_relation(old, new))
    if one.word != other.word and ("be" in old.link) != ("be" in new.link):
        return True  # "is limited to 5" and "the limit is 5"
    same_voice = old.passive == new.passive or not _same_root(old, new)
    return same_voice and prepositions[0] == prepositions[1] and not _other_relation(old, new)


def _previous(side: ClaimSide, shared: int) -> Part | None:
    place = side.shared[shared]
    return side.parts[place - 1] if place else None


def _same_root(one: Part, other: Part) -> bool:
    return one.root == other.root


def _owned_apart(one: Part, other: Part) -> bool:
    """Marco's boss, against Marco is my boss."""
    return any("owner" in a.link and "owner" not in b.link and b.link - {"of"} for a, b in ((one, other), (other, one)))


def _other_tense(one: Part, other: Part) -> bool:
    """I live there, against I lived there."""
    past, present = (one, other) if one.participle else (other, one)
    if past.participle and present.word.endswith("ing") and "be" in present.link and _same_root(past, present):
        return True
    simple_past = past.participle and past.link.isdisjoint({"be", "have"})
    plain_form = not present.participle and not present.word.endswith(("ing", "ion", "ment", "ence"))
    return simple_past and plain_form and _same_root(past, present)


def _other_derivation(one: Part, other: Part) -> bool:
    """Animals and animation share a stem, and in one slot they are two things."""
    if _is_recast(one, other) and "have" in one.link | other.link:  # a garden, and a gardener
        return True
    if one.link != other.link or one.participle or other.participle or (one.listed and other.listed):
        return False
    bases = [_INFLECTION.sub("", part.word) for part in (one, other)]
    return _same_root(one, other) and bases[0] != bases[1]


def _other_relation(one: Part, other: Part) -> bool:
    """I am a doctor, against I have a doctor. I have a cat, against I have cats."""
    if one.word.removesuffix("s") != other.word.removesuffix("s"):
        return False
    if one.word != other.word and "have" in one.link & other.link:
        return True
    verbs = one.link & _VERBS, other.link & _VERBS
    return clash(*verbs) and "have" in verbs[0] | verbs[1] and not (one.participle or one.figure)
