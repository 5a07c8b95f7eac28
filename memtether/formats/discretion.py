"""What a transcript's writer took back, or gave in answer to a request for a password, is left out as it is live."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from memtether.capture.forgetting import is_named
from memtether.formats import reasons
from memtether.models import ImportedMessage, ImportRecord, Skipped
from memtether.privacy.answers import asks_for_secret, redact_answer
from memtether.privacy.discretion import off_the_record
from memtether.privacy.forget_requests import read_request

_HELD_BACK = 200  # messages, within which a later request can still take one back
_HELD_BACK_UNNAMED = 8  # where no conversation is named, only the nearest are surely of the same one


def without_answers_to_secrets(records: Iterable[ImportRecord]) -> Iterator[ImportRecord]:
    asked = False
    last: ImportedMessage | None = None
    for record in records:
        if isinstance(record, ImportedMessage):
            by_another = last and last.conversation == record.conversation and last.speaker != record.speaker
            if asked or (last and by_another and asks_for_secret(last.text)):
                record = replace(record, text=redact_answer(record.text))
            asked, last = False, record
        elif isinstance(record, Skipped) and record.asks_for_secret is not None:
            asked = record.asks_for_secret
        yield record


def without_forgotten(records: Iterable[ImportRecord]) -> Iterator[ImportRecord]:
    held: deque[ImportRecord] = deque()
    latest: ImportRecord | None = None
    for record in records:
        if not isinstance(record, ImportedMessage):
            yield record
            continue
        limit = _HELD_BACK if record.conversation else _HELD_BACK_UNNAMED
        if request := read_request(record.text):
            taken_back = partial(_is_taken_back, request=record, subject=request.subject, latest=latest)
            held = deque(reasons.FORGOTTEN if taken_back(each) else each for each in held)
            has_more = request.rest and not off_the_record(record.text)
            record = replace(record, text=request.rest) if has_more else reasons.FORGOTTEN
        held.append(latest := record)
        while len(held) > limit:
            yield held.popleft()
    yield from held


def _is_taken_back(said: ImportRecord, request: ImportedMessage, subject: str, latest: ImportRecord | None) -> bool:
    if not isinstance(said, ImportedMessage):
        return False
    if (said.conversation, said.speaker) != (request.conversation, request.speaker):
        return False
    return is_named(subject, said.text) if subject else said is latest
