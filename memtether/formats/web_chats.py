"""Our block as it goes into a web chat's message box, and a chat as its page shows it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from memtether.privacy.authorship import human_text
from memtether.recall.block import TAG

# A site may render a message as HTML and so drop the tags. These two lines then still mark the block.
_BEGINS, _ENDS = "[MemTether: begin]", "[MemTether: end]"
_FRAMED = re.compile(
    rf"(?:<{TAG}[^<>]{{0,40}}>\s*+)?{re.escape(_BEGINS)}.*?(?:{re.escape(_ENDS)}(?:\s*+</{TAG}>)?|\Z)", re.S
)
_OWN_MARKS = re.compile(rf"</?{TAG}>|{re.escape(_BEGINS)}|{re.escape(_ENDS)}")


@dataclass(frozen=True)
class ShownTurn:
    role: Literal["user", "assistant"]
    text: str


@dataclass(frozen=True)
class Exchange:
    message: str
    replies: list[str] = field(default_factory=list)


def framed(text: str, kind: Literal["notes", "hand-off"]) -> str:
    """The extension replaces an earlier block that has the same first line."""
    body = _OWN_MARKS.sub(lambda mark: "" if mark[0].startswith("<") else f"({mark[0][1:-1]})", text).strip()
    return f'<{TAG} kind="{kind}">\n{_BEGINS}\n{body}\n{_ENDS}\n</{TAG}>' if body else ""


def unframed(text: str) -> str:
    return _FRAMED.sub("", text).strip()


def exchanges(turns: Iterable[ShownTurn]) -> list[Exchange]:
    """A message with no words of the person's, such as a picture or a bare hand-off, leaves its reply to the last."""
    found: list[Exchange] = []
    for turn in turns:
        text = unframed(turn.text)
        if turn.role == "user" and human_text(text):
            found.append(Exchange(text))
        elif turn.role == "assistant" and text and found:
            found[-1].replies.append(text)
    return found
