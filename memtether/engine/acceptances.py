"""Proposals that a message accepts, as candidates beside its own statements."""

from collections.abc import Sequence
from dataclasses import replace

from memtether.capture import Candidate
from memtether.engine.call import Call
from memtether.inference import Embedder
from memtether.models import PROPOSED_BY
from memtether.proposals import LOOKED_BACK, Exchange, may_accept, only_accepts, resolve
from memtether.store import Connection, memories, messages, replies
from memtether.store.records import MemoryRecord, MessageRecord, ReplyRecord
from memtether.text import content_words


def exchanges_before(call: Call, db: Connection, message: MessageRecord) -> list[Exchange]:
    """What a message may be answering, latest first. Most messages cannot be an answer, and cost no lookup."""
    told = _replies_before(db, message.id) if may_accept(message.text) else []
    asked = {id: row.text for id, row in messages.by_ids(db, (reply.message for reply in told)).items()}
    return [Exchange(call.masking.masked(asked.get(row.message or 0, "")), row.with_code or row.text) for row in told]


def with_accepted(
    call: Call, message: MessageRecord, own: list[Candidate], before: Sequence[Exchange], embedder: Embedder | None
) -> list[Candidate]:
    """The accepted proposal takes the place of the words that accept it, unless they are the surer and say as much."""
    found = resolve(call.masking.masked(message.text), before, embedder) if before else None
    if found is None:
        return own
    end = min([len(message.text), *(each.end for each in own[:1])])
    accepted = Candidate(found.text, 0, end, found.type, found.confidence, found.reason, None, None, False)

    def is_replaced(each: Candidate) -> bool:
        if found.is_requested:
            return each.start < end
        return only_accepts(each.text) or (each.confidence <= found.confidence and only_accepts(each.text, found.text))

    return [replace(accepted, proposed=True), *(each for each in own if not is_replaced(each))]


def proposing_reply(db: Connection, message: int, decision: str) -> ReplyRecord | None:
    """The reply that a decision was taken from, if it is still kept."""
    wanted = set(content_words(decision))
    told = _replies_before(db, message)
    return max(told, key=lambda reply: len(wanted.intersection(content_words(reply.text))), default=None)


def accepted_from(db: Connection, told: Sequence[int]) -> list[MemoryRecord]:
    """The memories and suggestions in the words of these replies."""
    stated = {row.id: row for message in replies.answers_to(db, told) for row in memories.from_message(db, message)}
    return [row for row in stated.values() if PROPOSED_BY in row.attributes]


def _replies_before(db: Connection, message: int) -> list[ReplyRecord]:
    told: list[ReplyRecord] = []
    answer: int | None = message
    while answer and len(told) < LOOKED_BACK and (reply := replies.before(db, answer)):
        told.append(reply)
        answer = reply.message
    return told
