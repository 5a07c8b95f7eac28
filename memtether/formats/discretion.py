"""What a transcript's writer took back, or gave in answer to a request for a password, is left out as it is live."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from memtether.capture.forgetting import is_named
from memtether.episodes.echoes import Echoes
from memtether.formats import reasons
from memtether.formats.replies import with_replies_tied
from memtether.formats.typed import as_typed
from memtether.models import ImportedMessage, ImportedReply, ImportRecord
from memtether.privacy.answers import asks_for_secret, redact_answer
from memtether.privacy.credentials import REDACTED
from memtether.privacy.discretion import off_the_record, under_request, without_private_spans
from memtether.privacy.forget_requests import read_request

_HELD_BACK = 200  # messages, within which a later request can still take one back
_HELD_BACK_UNNAMED = 8  # where no conversation is named, only the nearest are surely of the same one


def as_heard_live(records: Iterable[ImportRecord]) -> Iterator[ImportRecord]:
    """What a hook would have made of them, with each reply tied to what it answers."""
    typed = without_answers_to_secrets(with_confidences_marked(as_typed(records)))
    return without_forgotten(with_replies_tied(without_knowing_replies(typed)))


def without_answers_to_secrets(records: Iterable[ImportRecord]) -> Iterator[ImportRecord]:
    asked = False
    last: ImportedMessage | None = None
    for record in records:
        if isinstance(record, ImportedMessage):
            by_another = last and last.conversation == record.conversation and last.speaker != record.speaker
            if asked or (last and by_another and asks_for_secret(last.text)):
                record = replace(record, text=redact_answer(record.text))
            asked, last = False, record
        elif isinstance(record, ImportedReply):
            asked = asks_for_secret(record.text)
        yield record


def with_confidences_marked(records: Iterable[ImportRecord]) -> Iterator[ImportRecord]:
    """Mark the messages that an earlier one put off the record."""
    requests: dict[tuple[str, str | None], str] = {}
    for record in records:
        if isinstance(record, ImportedMessage):
            whose = record.conversation, record.speaker
            text, after = under_request(record.text, requests.pop(whose, None), "")
            if after:  # where no conversation is named, nothing tells where this one ends
                requests[whose] = after if record.conversation else "next"
            record = replace(record, text=text)
        yield record


def without_knowing_replies(records: Iterable[ImportRecord]) -> Iterator[ImportRecord]:
    """Once something is kept out of a conversation, any later reply in it may repeat that."""
    withheld: set[str] = set()
    latest = ""
    for record in records:
        if isinstance(record, ImportedMessage):
            text, latest = record.text, record.conversation
            if off_the_record(text) or without_private_spans(text) != text or REDACTED in text or read_request(text):
                withheld.add(latest)
        is_knowing = isinstance(record, ImportedReply) and (record.conversation or latest) in withheld
        yield reasons.NOT_THE_USER if is_knowing else record


def without_forgotten(records: Iterable[ImportRecord]) -> Iterator[ImportRecord]:
    held: deque[ImportRecord] = deque()
    latest: ImportRecord | None = None
    count = 0  # of the messages held
    for record in records:
        if isinstance(record, ImportedReply):
            held.append(record)
            continue
        if not isinstance(record, ImportedMessage):
            yield record
            continue
        limit = _HELD_BACK if record.conversation else _HELD_BACK_UNNAMED
        if request := read_request(record.text):
            taken_back = partial(_is_taken_back, request=record, subject=request.subject, latest=latest)
            held = deque(
                reasons.FORGOTTEN if taken_back(each) else _unsaid(each, record, request.subject) for each in held
            )
            has_more = request.rest and not off_the_record(record.text)
            record = replace(record, text=request.rest) if has_more else reasons.FORGOTTEN
        held.append(latest := record)
        count += 1
        while count > limit:
            oldest = held.popleft()
            count -= not isinstance(oldest, ImportedReply)
            yield oldest
    yield from held


def _unsaid(said: ImportRecord, request: ImportedMessage, subject: str) -> ImportRecord:
    """A reply without the lines that say what is to be forgotten."""
    if not subject or not isinstance(said, ImportedReply) or said.conversation != request.conversation:
        return said
    return replace(said, text=Echoes([subject]).cut_from(said.text))


def _is_taken_back(said: ImportRecord, request: ImportedMessage, subject: str, latest: ImportRecord | None) -> bool:
    if not isinstance(said, ImportedMessage):
        return False
    if (said.conversation, said.speaker) != (request.conversation, request.speaker):
        return False
    return is_named(subject, said.text) if subject else said is latest
