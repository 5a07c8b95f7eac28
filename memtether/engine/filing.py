"""Filing messages and replies under episodes, inside the transaction that stores them."""

from memtether.clock import DAY
from memtether.engine.call import Call
from memtether.episodes.replies import as_evidence, with_code
from memtether.privacy import SEALED_MARK
from memtether.privacy.abridging import abridged
from memtether.privacy.credentials import REDACTED
from memtether.proposals import shows_a_design
from memtether.store import Connection, episodes, replies
from memtether.store.records import EpisodeRecord, MessageRecord, ReplyRecord, Thread

EPISODE_MESSAGES = 500  # a longer conversation goes on in another episode, so that no recap takes long to write
_BREAK = DAY // 24  # where messages name no conversation, a longer silence ends one
_REPLIES_TO_A_MESSAGE = 8  # an agent may speak at each of hundreds of steps


def thread_of(call: Call, namespace: str, conversation: str) -> Thread:
    return Thread(namespace, call.caller.name, call.caller.owner, conversation, call.is_private)


def episode_for(db: Connection, thread: Thread, time: int) -> int:
    """The episode that a thread's next turn belongs to, which is begun if need be."""
    last = episodes.last_of(db, thread)
    is_near = last and (thread.conversation or last.started - _BREAK <= time <= last.ended + _BREAK)
    return with_room(db, last if is_near else None, thread, time)


def with_room(db: Connection, episode: EpisodeRecord | None, thread: Thread, time: int) -> int:
    """That episode, or a new one if it cannot take another of this thread's messages."""
    if episode and episode.thread == thread and episodes.message_count(db, episode.id) < EPISODE_MESSAGES:
        return episode.id
    return episodes.begin(db, thread, time)


def file_message(db: Connection, episode: int, message: int, time: int, reply: int | None = None) -> None:
    """`reply` is the one that the message answers."""
    episodes.file_message(db, episode, message, reply)
    episodes.note_turn(db, episode, time)


def file_earlier(db: Connection, unfiled: list[MessageRecord]) -> None:
    """File messages that were stored before there were episodes. They come latest first, and none is the end."""
    for row in unfiled:
        file_message(db, episode_for(db, row.thread, row.time), row.id, row.time)
    episodes.note_unfiled_below(db, unfiled[-1].id if unfiled else None)


def evidence_in(call: Call, reply: str) -> str:
    """What may be kept of a reply. It is only ever there for models to read, so it is stored masked."""
    return as_evidence(call.masking.guard.masked(abridged(reply))) if call.keeps_replies else ""


def design_in(call: Call, reply: str) -> str | None:
    """The evidence with its code, if that is a design that the user may accept next."""
    shown = with_code(reply := abridged(reply))
    if not shown or not shows_a_design(shown):
        return None
    return with_code(call.masking.guard.masked(reply)) or None


def hides_a_secret(stored: str) -> bool:
    """Whether a reply to this message is unsafe to keep: repeated without its label, a password is any word."""
    return REDACTED in stored or SEALED_MARK in stored


def file_reply(db: Connection, reply: ReplyRecord) -> int:
    """Store a reply, once. After too many to one message, each takes the place of the one before it."""
    earlier = (
        replies.following(db, [reply.message])
        if reply.message
        else [row for row in replies.in_episode(db, reply.episode) if row.message is None]
    )
    if same := next((row for row in earlier if row.text == reply.text), None):
        return same.id
    episodes.note_turn(db, reply.episode, reply.time)
    if len(earlier) < _REPLIES_TO_A_MESSAGE:
        return replies.insert(db, reply)
    replies.reword(db, earlier[-1].id, reply.text, reply.with_code)
    return earlier[-1].id


def last_message_in(db: Connection, episode: int) -> int | None:
    return max(episodes.message_ids(db, episode), default=None)
