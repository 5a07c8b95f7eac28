"""A request, as the channels need it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from memtether.inference import Embedder, Vectors
from memtether.recall.associations import Leaning
from memtether.recall.background import Background
from memtether.recall.retrospects import Retrospect
from memtether.text import HAN, content_words, search_text, words

MAX_CHARS = 4_000
_MAX_PHRASES = 48
_FOLLOW_UP_WORDS = 6
_SMALL_TALK_AND_SUMS = """
hi hello hey thanks thank thx ok okay yes yeah yep sure good great nice cool morning evening bye ping test continue go
times plus minus divided multiplied squared x equals equal percent calculate
你好 您好 谢谢 多谢 好 好的 行 早 早上好 晚安 再见 继续 在吗 加 减 乘 乘以 除以 等于 几 算 计算
"""
_NO_TOPIC = frozenset(_SMALL_TALK_AND_SUMS.split())
_ROLES = frozenset(("user", "human", "me", "用户"))  # what some files write for a speaker, and no name
_FOLLOW_UP = re.compile(
    r"^\W*(?:and|also|but|so|then|what about|how about|what else|same)\b|\b(?:it|its|that|those|them|there|they)\b"
    r"|^那|^还有|^然后|呢\W*$|它|这个|那个",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    phrases: list[str]
    vector: Vectors | None
    now: int
    background: Background | None = None
    period: tuple[int, int] | None = None
    speakers: frozenset[str] = frozenset()  # those whom it asks about
    model: str | None = None  # the one that made `vector`; the configured one can change in mid-search
    leaning: Leaning | None = None  # towards the memories that such a request tends to call for
    retrospect: Retrospect = ""  # whether it asks about `period`
    mid_task: bool = False  # it is a later turn of a conversation in a project


def clipped(text: str) -> str:
    """A long message says what it wants at its start or its end."""
    return text if len(text) <= MAX_CHARS else f"{text[: MAX_CHARS // 2]} … {text[-MAX_CHARS // 2 :]}"


def phrases_of(text: str) -> list[str]:
    """What to look up in the keyword index. Stop words count only when there is nothing else."""
    found = content_words(text) or list(dict.fromkeys(words(text)))
    if len(found) > _MAX_PHRASES:
        found = found[: _MAX_PHRASES // 2] + found[-_MAX_PHRASES // 2 :]
    return [search_text(word) for word in found]


def has_topic(text: str) -> bool:
    """A greeting or a sum has none, though a model finds it close to any text as short or as full of digits."""
    return any(word not in _NO_TOPIC and not word.isdecimal() for word in content_words(text[:200]))


def in_first_person(text: str, speakers: Collection[str]) -> tuple[str, frozenset[str]]:
    """The text with each speaker that it names turned into "I", and those speakers.

    People seldom say their own name, so left in it would find what others said to them.
    """
    lower = text.lower()
    known = {name.lower(): name for name in speakers if len(name) > 1}
    present = {key: name for key, name in known.items() if key in lower and key not in _ROLES}
    if not present:
        return text, frozenset()
    names = "|".join(map(re.escape, sorted(present.values(), key=len, reverse=True)))
    pattern = re.compile(rf"(?<![A-Za-z])({names})(?![A-Za-z])(['’]s)?", re.IGNORECASE if text.islower() else 0)
    named = frozenset(present.get(match[1].lower(), "") for match in pattern.finditer(text))
    return pattern.sub(lambda match: "我" if HAN.search(text) else "my" if match[2] else "I", text), named


def follows_up(text: str) -> bool:
    """Whether a message is short and leans on the turns before it, as "and the refunds?" does."""
    return len(text) < 200 and len(content_words(text)) <= _FOLLOW_UP_WORDS and bool(_FOLLOW_UP.search(text))


def read_after(query: Query, earlier: Sequence[str], embedder: Embedder | None) -> Query:
    """A follow-up together with the last turn that named a subject."""
    subject = next((text for text in reversed(earlier) if not follows_up(text)), None)
    if subject is None:
        return query
    vector = query.vector
    if embedder and embedder.name == query.model and vector is not None:
        vector = vector + 0.5 * embedder.embed([clipped(subject)])[0]
        vector /= np.linalg.norm(vector)
    return replace(query, vector=vector, phrases=query.phrases or phrases_of(clipped(subject)))
