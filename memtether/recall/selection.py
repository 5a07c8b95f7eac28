"""Choosing what to inject: a pure function of the ranked candidates and the settings."""

from collections.abc import Sequence
from typing import NamedTuple

from memtether import reasons
from memtether.recall.block import FRAME_TOKENS
from memtether.recall.ranking import Ranked
from memtether.settings import Settings


class Selection(NamedTuple):
    standing: list[Ranked]
    topical: list[Ranked]
    reason: str
    left_out: int  # standing memories that did not fit

    @property
    def chosen(self) -> list[Ranked]:
        return self.topical + self.standing


def token_budget(settings: Settings, max_tokens: int | None) -> int:
    """The configured size of a block, or the caller's cap if that is lower."""
    configured = settings.memory.max_inject_tokens
    return configured if max_tokens is None else min(configured, max_tokens)


def standing_budget(settings: Settings, max_tokens: int | None = None) -> int:
    return max(int((token_budget(settings, max_tokens) - FRAME_TOKENS) * settings.recall.standing_share), 0)


def select(ranked: Sequence[Ranked], settings: Settings, max_tokens: int | None = None) -> Selection:
    """Standing memories up to their share of the budget, then those past the gate, each with what was said with it."""
    budget = token_budget(settings, max_tokens) - FRAME_TOKENS
    gate = settings.recall.relevance_gate
    free = [each for each in ranked if not each.candidate.held_back]
    relevant = [each for each in free if each.candidate.relevance >= gate][: settings.recall.max_topical]
    said_in = {each.candidate.said_in for each in relevant} - {0}
    wanted = relevant + [each for each in free if each.candidate.said_in in said_in and each not in relevant]

    offered = sorted((each for each in free if each.candidate.standing), key=lambda each: each.candidate.standing)
    offered = [each for each in offered if each not in wanted]
    standing = _fitting(offered, standing_budget(settings, max_tokens))
    topical = _fitting(wanted, budget - sum(each.candidate.tokens for each in standing))

    if len(topical) < len(wanted):
        reason = reasons.say("over_budget", count=len(wanted) - len(topical), total=len(wanted))
    elif topical:
        reason = reasons.say("passed_gate", count=len(relevant), gate=gate)
    elif any(each.candidate.relevance >= gate for each in ranked):
        reason = reasons.say("held_back")
    elif ranked:
        best = max(each.candidate.relevance for each in ranked)
        reason = reasons.say("none_passed_gate", gate=gate, best=best)
    else:
        reason = reasons.say("no_memory_matched")
    if left_out := len(offered) - len(standing):
        reason += " " + reasons.say("standing_over_budget", count=left_out, total=len(offered))
    return Selection(standing, topical, reason, left_out)


def _fitting(wanted: Sequence[Ranked], budget: int) -> list[Ranked]:
    kept = []
    for each in wanted:
        if each.candidate.tokens <= budget:
            kept.append(each)
            budget -= each.candidate.tokens
    return kept
