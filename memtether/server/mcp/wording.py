"""Memories, messages and conflicts as a model reads them: escaped, inside a block that is marked as data."""

import sys
from collections.abc import Iterable, Sequence

from memtether.episodes.quoting import Brief, block_item
from memtether.episodes.replies import REPLY_CHARS
from memtether.episodes.turns import Quotation
from memtether.models import Conflict, Episode, EpisodeTurn, Memory, Message
from memtether.recall import block
from memtether.text import count_tokens, shorten

_MESSAGE_CHARS = 1500
_PAGE_TOKENS = 4000


def as_block(lines: Iterable[str]) -> str:
    return block.render(lines, sys.maxsize)


def memory_line(memory: Memory, *notes: str) -> str:
    facts = [f"id {memory.id}", f"version {memory.version}", f"from {memory.source}"]
    facts += [f"said by {memory.author}"] if memory.author else []
    facts += ["only suggested: the user said this once, and it may not last"] if memory.status == "suggested" else []
    facts += [f"standing: {memory.standing_reason}"] if memory.standing and memory.status == "active" else []
    facts += [f"{name}: {value}" for name, value in memory.attributes.items()]
    facts += [f"until {memory.valid_to:%Y-%m-%d}"] if memory.valid_to else []
    return block.line(memory.type, memory.valid_from, f"{memory.content} ({'; '.join([*facts, *notes])})")


def version_line(version: Memory) -> str:
    withdrawn = f", withdrawn {version.recorded_to:%Y-%m-%d}" if version.recorded_to else ""
    return memory_line(version, f"recorded {version.recorded_from:%Y-%m-%d}{withdrawn}")


def message_line(message: Message) -> str:
    speaker = f"{message.speaker}: " if message.speaker else ""
    kind = "message" if message.role == "user" else "assistant's reply, quoted"
    return block.line(kind, message.time, speaker + shorten(message.text, _MESSAGE_CHARS))


def episode_item(episode: Episode, turns: Sequence[EpisodeTurn] = ()) -> str:
    """An episode's recap, and whole turns of it."""
    passages = [
        Quotation(turn.role, turn.text[:REPLY_CHARS], turn.time, (at, 0), turn.speaker) for at, turn in enumerate(turns)
    ]
    return block_item(
        Brief(episode.id, episode.title, episode.text, episode.source, episode.ended, passages), sys.maxsize
    )


def pages(turns: Sequence[EpisodeTurn]) -> list[list[EpisodeTurn]]:
    """A conversation in pages that a model can take in one go, the last page first."""
    found: list[list[EpisodeTurn]] = []
    room = 0
    for turn in reversed(turns):
        size = count_tokens(turn.text[:REPLY_CHARS])
        if size > room:
            found.append([])
            room = _PAGE_TOKENS
        found[-1].insert(0, turn)
        room -= size
    return found


def conflict_line(conflict: Conflict) -> str:
    if conflict.retire_at:
        return memory_line(conflict.old, f"conflict {conflict.id} with a request to retire it, which keep_new grants")
    old = conflict.old
    earlier = f'conflict {conflict.id} with the older "{old.content}" from {old.author or old.source}'
    return memory_line(conflict.new, earlier, *(["both may be true"] if conflict.doubtful else []))


def ask_the_user(conflicts: Iterable[Conflict]) -> str:
    advice = "The user has yet to decide these. Ask them which holds; once they answer, call resolve_conflict."
    return f"{advice}\n{as_block(map(conflict_line, conflicts))}"
