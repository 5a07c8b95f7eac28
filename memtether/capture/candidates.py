"""What capture takes and gives, and the rule that grades a statement."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from memtether.models import MEMORY_TYPES, MemoryType
from memtether.settings import MemorySettings

Grade = Literal["active", "suggested", "rejected"]
Label = MemoryType | Literal["none"]
LABELS: tuple[Label, ...] = ("none", *MEMORY_TYPES)


@dataclass(frozen=True, slots=True)
class Candidate:
    """A statement found in a message, whether or not it is worth keeping."""

    text: str  # without the request and the trigger words around it
    start: int
    end: int
    type: MemoryType
    confidence: float
    reason: str  # never quotes the message, so a log may keep it
    veto: str | None  # why it is rejected whatever the threshold
    valid_from: datetime | None
    personal: bool  # about the person, and not about the project at hand
    rule: float = 0.0  # the chance that it is meant for every conversation from now on
    proposed: bool = False  # the words are an assistant's, and the message accepts them


@dataclass(frozen=True, slots=True)
class Utterance:
    """A message in its setting."""

    text: str
    said_at: datetime
    at_work: bool = False  # typed to an agent in a folder


@dataclass(frozen=True, slots=True)
class Traits:
    """What kind of statement one is, given that it is worth keeping. The fields are as in `Candidate`."""

    type: MemoryType
    personal: bool
    rule: float


@dataclass(frozen=True, slots=True)
class Example:
    """A statement with its type, or `none` if it is not worth keeping."""

    text: str
    label: Label


def vetoed(text: str, start: int, end: int, why: str) -> Candidate:
    return Candidate(text, start, end, "fact", 0.0, why, why, None, False)


def grade(confidence: float, veto: str | None, settings: MemorySettings) -> Grade:
    """What becomes of a judged statement."""
    if veto is None and confidence >= settings.confidence_threshold:
        return "active"
    return "suggested" if veto is None and confidence >= settings.suggestion_threshold else "rejected"
