"""Making one reply of all that an assistant said in a turn, and tying it to what it answers."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime

from memtether.formats import reasons
from memtether.models import ImportedMessage, ImportedReply, ImportRecord, Skipped
from memtether.privacy.authorship import approved_plan

_BETWEEN_PIECES = (reasons.NOT_THE_USER, reasons.SUBAGENT)
_FIRST_PIECES, _LAST_PIECES = 10, 40
_OPEN_CONVERSATIONS = 1_000  # whose rows a file may have mixed


def reply(text: object, conversation: str, time: datetime | None, folder: str | None = None) -> ImportedReply | Skipped:
    if not isinstance(text, str) or not text.strip():
        return reasons.NOT_THE_USER
    return ImportedReply(text, conversation, time, folder)


def plan_in(text: str, conversation: str, time: datetime | None, folder: str | None) -> list[ImportedReply]:
    """The plan that a message in the user's role holds, if any."""
    plan = approved_plan(text)
    return [ImportedReply(plan, conversation, time, folder, is_plan=True)] if plan else []


def with_replies_tied(records: Iterable[ImportRecord]) -> Iterator[ImportRecord]:
    """Each reply has what it `answers`. One that follows nothing the user asked for is left out."""
    asked: dict[str, ImportedMessage | ImportedReply] = {}  # by conversation, the latest last
    for record in _joined(records):
        if isinstance(record, ImportedReply) and not record.is_plan:
            answers = asked.get(record.conversation) if record.conversation else next(reversed(asked.values()), None)
            yield (
                replace(record, answers=answers, conversation=answers.conversation) if answers else reasons.NOT_THE_USER
            )
            continue
        if isinstance(record, ImportedMessage | ImportedReply):
            asked.pop(record.conversation, None)
            asked[record.conversation] = record
            if len(asked) > _OPEN_CONVERSATIONS:
                del asked[next(iter(asked))]
        yield record


def _joined(records: Iterable[ImportRecord]) -> Iterator[ImportRecord]:
    """An agent's transcript has a piece of its reply before each tool call."""
    pieces: list[ImportedReply] = []
    for record in records:
        piece = record if isinstance(record, ImportedReply) and not record.is_plan else None
        goes_on = piece.conversation == pieces[0].conversation if piece and pieces else record in _BETWEEN_PIECES
        if pieces and not goes_on:
            yield _whole(pieces)
            pieces = []
        if piece:
            pieces.append(piece)
            del pieces[_FIRST_PIECES:-_LAST_PIECES]
        else:
            yield record
    if pieces:
        yield _whole(pieces)


def _whole(pieces: list[ImportedReply]) -> ImportedReply:
    return replace(pieces[-1], text="\n\n".join(each.text for each in pieces))
