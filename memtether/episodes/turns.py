"""What was said in a conversation."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

Role = Literal["user", "assistant"]


@dataclass(frozen=True, slots=True)
class Remark:
    """A message, or a reply as `replies.as_evidence` left it."""

    role: Role
    text: str
    time: datetime
    speaker: str | None = None  # in a chat of several people


@dataclass(frozen=True, slots=True)
class Quotation:
    role: Role
    text: str
    time: datetime
    place: tuple[int, int]  # which turn, and which of its passages; imported turns may all have one time
    speaker: str | None = None
