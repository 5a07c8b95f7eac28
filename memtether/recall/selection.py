"""Choosing what to inject: a pure function of the ranked candidates and the settings."""

from collections.abc import Sequence
from typing import NamedTuple

from memtether import reasons
from memtether.recall.block import FRAME_TOKENS
from memtether.recall.ranking import Ranked
from memtether.settings import Settings


class Selection(NamedTuple):
    standing: list[Ranked]
    briefing: list[Ranked]
    topical: list[Ranked]  # some may be in the other two as well
    reason: str
    left_out: int  # standing memories that did not fit

    @property
    def chosen(self) -> list[Ranked]:
        """What is relevant first."""
        return list({each.candidate.id: each for each in self.topical + self.standing + self.briefing}.values())

    @property
    def opening(self) -> list[Ranked]:
        """What a conversation in a project is told whatever it asks. It is empty where there is no briefing."""
        return self.standing + self.briefing if self.briefing else []

    @property
    def rest(self) -> list[Ranked]:
        told = {each.candidate.id for each in self.opening}
        return [each for each in self.chosen if each.candidate.id not in told]


def token_budget(settings: Settings, max_tokens: int | None) -> int:
    """The configured size of a block, or the caller's cap if that is lower."""
    configured = settings.memory.max_inject_tokens
    return configured if max_tokens is None else min(configured, max_tokens)


def standing_budget(settings: Settings, max_tokens: int | None = None) -> int:
    return max(int((token_budget(settings, max_tokens) - FRAME_TOKENS) * settings.recall.standing_share), 0)


def select(ranked: Sequence[Ranked], settings: Settings, max_tokens: int | None = None, reserved: int = 0) -> Selection:
    """Standing memories and a briefing up to their shares, then those past the gate and what was said with them.

    The latter leave `reserved` tokens for an episode, but always have a third of the room that is left.
    """
    budget = token_budget(settings, max_tokens) - FRAME_TOKENS
    free = [each for each in ranked if not each.candidate.held_back]
    relevant = [each for each in free if each.candidate.relevance >= settings.recall.relevance_gate]
    relevant = relevant[: settings.recall.max_topical]
    said_in = {each.candidate.said_in for each in relevant} - {0}
    wanted = relevant + [each for each in free if each.candidate.said_in in said_in and each not in relevant]

    offered = sorted((each for each in free if each.candidate.standing), key=lambda each: each.candidate.standing)
    known = sorted((each for each in free if each.candidate.briefing), key=lambda each: each.candidate.briefing)
    standing = _fitting(offered, standing_budget(settings, max_tokens))
    briefing = _fitting(known, int(budget * settings.recall.briefing_share) - _size(standing))
    if not briefing:  # with no opening to keep the same, a relevant rule leaves its room to another
        offered = [each for each in offered if each not in wanted]
        standing = _fitting(offered, standing_budget(settings, max_tokens))
    told = standing + briefing
    left = budget - _size(told)
    added = _fitting([each for each in wanted if each not in told], max(left - reserved, left // 3))
    topical = [each for each in wanted if each in told or each in added]

    said = [_about_topic(ranked, len(relevant), len(wanted), len(topical), settings.recall.relevance_gate)]
    if left_out := len([each for each in offered if each not in standing and each not in added]):
        said.append(reasons.say("standing_over_budget", count=left_out, total=len(offered)))
    if briefing:
        said.append(reasons.say("briefed", count=len(briefing)))
    return Selection(standing, briefing, topical, " ".join(said), left_out)


def _about_topic(ranked: Sequence[Ranked], relevant: int, wanted: int, given: int, gate: float) -> str:
    if given < wanted:
        return reasons.say("over_budget", count=wanted - given, total=wanted)
    if given:
        return reasons.say("passed_gate", count=relevant, gate=gate)
    if not ranked:
        return reasons.say("no_memory_matched")
    best = max(each.candidate.relevance for each in ranked)
    return reasons.say("held_back") if best >= gate else reasons.say("none_passed_gate", gate=gate, best=best)


def _size(chosen: Sequence[Ranked]) -> int:
    return sum(each.candidate.tokens for each in chosen)


def _fitting(wanted: Sequence[Ranked], budget: int) -> list[Ranked]:
    kept = []
    for each in wanted:
        if each.candidate.tokens <= budget:
            kept.append(each)
            budget -= each.candidate.tokens
    return kept
