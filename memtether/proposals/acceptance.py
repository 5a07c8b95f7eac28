"""From a reply and its answer to a graded decision."""

import re
import string
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from memtether import reasons
from memtether.inference import Embedder
from memtether.models import MemoryType
from memtether.proposals import answers, offers, wording
from memtether.proposals.choices import Choice, find_choices, only_accepts
from memtether.proposals.judge import Judge, evidence, shipped_judge
from memtether.proposals.markdown import render
from memtether.settings import MemorySettings
from memtether.text import HAN

LOOKED_BACK = 3  # exchanges
SUGGESTED, ACTIVE = MemorySettings().suggestion_threshold, MemorySettings().confidence_threshold
# The judge's chances that earn those two grades. training/README.md says how they were chosen.
_BY_MEANING = (0.3, 0.75)
_BY_WORDS = (0.3, 0.8)
_CHINESE = 0.4  # of the lower chance: with few designs in Chinese to learn from, the judge underrates them
_DOUBTFUL = ACTIVE - 0.05  # the most for what may be suggested, but never made active
_BARE_YES = 0.85  # under what a briefing asks: which lines were meant is our reading, not the user's word
_ASKED_FOR = 0.95
_ASSENTS, _PICKS = 0.5, 0.3  # the least chance of accepting; naming an option is evidence by itself
_HOPELESS = 0.02  # by words alone; not worth embedding
_PLAIN_ANSWER = 160  # characters
_HALF_WIDTH = {ord(sign) + 0xFEE0: sign for sign in string.ascii_letters + string.digits}  # as Chinese keyboards type
_REASONS = {
    "label": "proposal_picked",
    "name": "proposal_picked",
    "assent": "proposal_accepted",
    "own_words": "proposal_answered",
}


class Exchange(NamedTuple):
    """What the user asked, and the assistant's reply."""

    asked: str
    reply: str


@dataclass(frozen=True, slots=True)
class Acceptance:
    text: str
    type: MemoryType
    confidence: float
    reason: str
    is_requested: bool  # the user said "remember this"


def resolve(answer: str, before: Sequence[Exchange], embedder: Embedder | None) -> Acceptance | None:
    """The lasting choice that `answer` accepts, if there is one. `before` has the latest exchange first."""
    return decide(*chosen_in(answer, before), shipped_judge(), embedder)


def chosen_in(answer: str, before: Sequence[Exchange]) -> tuple[list[Choice], str]:
    """What an answer would choose, and the request that led to it. "Option B" may be from a few replies back."""
    answer = answer.strip().translate(_HALF_WIDTH)
    if not before or not answers.may_accept(answer):
        return [], ""
    found = find_choices(before[0].reply, answer, before[0].asked)
    if answers.names_a_label(answer) and not any(choice.manner != "assent" for choice in found):
        for asked, reply in before[1:]:
            if picked := [
                each for each in find_choices(reply, answer, asked) if each.manner == "label" and each.rivals
            ]:
                return [replace(each, traits=(*each.traits, "earlier")) for each in picked], asked
    return found, before[0].asked


def decide(choices: list[Choice], asked: str, judge: Judge, embedder: Embedder | None) -> Acceptance | None:
    if embedder and embedder.name != judge.model:
        embedder = None  # the weights mean nothing to another model's vectors
    scored = [(choice, _confidence(choice, asked, judge, embedder)) for choice in choices]
    kept = [choice for choice, confidence in scored if confidence >= SUGGESTED]
    if not kept:
        return None
    confidence = min(confidence for _, confidence in scored if confidence >= SUGGESTED)
    first = kept[0]
    kind: MemoryType = "fact" if first.only_noted else "decision"
    text, is_requested = wording.write(kept, asked), first.manner == "remember"
    return Acceptance(text, kind, round(confidence, 3), _reason(first, confidence), is_requested)


def _confidence(choice: Choice, asked: str, judge: Judge, embedder: Embedder | None) -> float:
    if choice.manner == "remember":
        return _ASKED_FOR
    read = evidence(choice, asked)
    accepts, lasts = judge.chances(read, None)
    scale = _BY_WORDS
    if embedder and accepts * lasts >= _HOPELESS:
        accepts, lasts = judge.chances(read, embedder)
        scale = _BY_MEANING
    if accepts < (_PICKS if choice.manner in ("label", "name") else _ASSENTS):
        return 0.0  # however lasting the proposal, it is not the user's
    least = scale[0] * (_CHINESE if HAN.search(choice.answer) else 1)
    confidence = float(np.interp(accepts * lasts, (0, least, scale[1], 1), (0, SUGGESTED, ACTIVE, 1)))
    if not _is_plain(choice):
        return min(confidence, _DOUBTFUL)
    return min(confidence, _BARE_YES) if choice.manner == "assent" and not choice.rivals else confidence


def _is_plain(choice: Choice) -> bool:
    """Whether there is no doubt about what was said yes to."""
    is_unsure = {"guessed", "earlier"} & set(choice.traits)
    if is_unsure or len(choice.answer) > _PLAIN_ANSWER or re.search("[?？]", choice.answer):
        return False
    if choice.manner == "assent":
        is_prose = not any(line.verbatim for line in choice.lines)
        first = "".join(answers.clauses(choice.answer)[:1])  # "sounds pricey" only opens like a yes
        says_yes = answers.agrees(choice.answer) and only_accepts(first, f"{render(choice.lines)} {choice.offer}")
        leans_on_more = choice.background or offers.DANGLING.match(choice.lines[0].text)
        return says_yes and not leans_on_more and not ("shown" in choice.traits and is_prose)
    return choice.manner != "own_words"


def _reason(choice: Choice, confidence: float) -> str:
    if choice.manner == "remember":
        return reasons.say("proposal_remembered")
    code = "proposal_answered" if "numbered" in choice.traits else _REASONS[choice.manner]
    return f"{reasons.say(code)} {reasons.say('proposal_lasts', chance=confidence)}"
