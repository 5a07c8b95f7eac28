"""Rules that hold whatever the network says, and the reason given for a verdict."""

import math

from memtether import reasons
from memtether.conflicts.features import Alignment, Side

_LOOSE_WORDS = 5  # unmatched words that a pair may have at no cost
_CLOSE = 0.4
_PLAIN_ODDS = 12.0  # the networks hedge on names that they have not met
_RIVALRY = ("rival_numbers", "rival_names", "substitution", "same_subject_other_value", "shared_single", "swapped")


def _stage(side: Side) -> str | None:
    return next((stage for stage in ("ongoing", "done", "plan", "start") if stage in side.reading.marks), None)


def why_not_same(pair: Alignment) -> str | None:
    """What the lexicon knows against merging two statements that are freely reworded."""
    sides = pair.old, pair.new
    if all(any(term.name for term in side.own) for side in sides):
        return reasons.say("other_name")
    if {_stage(side) for side in sides} in ({"ongoing", "done"}, {"plan", "done"}, {"start", "done"}):
        return reasons.say("other_stage")
    return None


def why_unrelated(pair: Alignment) -> str | None:
    """Why neither statement can replace the other, if there is a reason."""
    return reasons.say("other_label") if pair.other_label else None


def _plain_swap(pair: Alignment, features: dict[str, float]) -> bool:
    """One word differs, and it is the value of what holds one at a time: a home, an employer, a favourite."""
    old, new = pair.old.reading, pair.new.reading
    if not len(old.wording) == len(new.wording) == sum(map(len, pair.frame)) + 1 or not features["one_for_one"]:
        return False
    if old.negative or old.marks & {"addition", "plan", "past"} or features["rival_subjects"]:
        return False
    values, names = features["rival_values"], features["rival_names"] and not pair.rivals
    return bool(values or names) if features["shared_single"] else bool(values) and "prefer" in old.marks


def plausibility(pair: Alignment, features: dict[str, float]) -> float:
    """A factor on the odds of a replacement, for the kinds of pair that a real store has far more of than the examples.

    Two long remarks that share a word or two are chat on one topic. Two that share nothing need another link. And a
    change that is not announced needs some sign of two values competing. A plain swap, though, is nearly always one.
    """
    if _plain_swap(pair, features):
        return _PLAIN_ODDS
    loose = max(len(pair.old.own) + len(pair.new.own) - _LOOSE_WORDS, 0)
    linked = features["rival_values"] or features["old_value_of_theirs"] or features["new_value_of_theirs"]
    distance = 0.0 if pair.old.shared or linked else max(_CLOSE - features["closeness"], 0)
    penalty = loose * (1.4 if features["unannounced"] else 0.7) + 11 * distance
    if features["unannounced"] and not linked and not any(features[sign] for sign in _RIVALRY):
        penalty += 1.8
    return math.exp(-penalty)


def why_replaced(pair: Alignment, features: dict[str, float]) -> str:
    if features["moved_on"]:
        return reasons.say("next_state")
    if features["new_ending"]:
        return reasons.say("has_ended")
    if features["opposite"] or pair.swapped:
        return reasons.say("opposite")
    if features["announces"] and features["nothing_shared"]:
        return reasons.say("change_in_other_words")
    if features["announces"]:
        return reasons.say("change_announced")
    if features["rival_numbers"]:
        return reasons.say("number_changed")
    return reasons.say("value_changed")


def why_coexisting(features: dict[str, float]) -> str:
    if features["nothing_shared"]:
        return reasons.say("other_things")
    if features["rival_subjects"] or features["old_own_person_subject"] or features["new_own_person_subject"]:
        return reasons.say("other_subject")
    return reasons.say("both_hold")
