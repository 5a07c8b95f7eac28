"""An imported message, cut down to what the person typed, just as a live one is."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from memtether import limits
from memtether.formats import reasons
from memtether.formats.replies import plan_in
from memtether.models import ImportedMessage, ImportRecord
from memtether.privacy.authorship import human_text


def as_typed(records: Iterable[ImportRecord]) -> Iterator[ImportRecord]:
    """A plan that a message holds comes before it, as the assistant's."""
    for record in records:
        if isinstance(record, ImportedMessage) and isinstance(record.text, str):
            yield from plan_in(record.text, record.conversation, record.time, record.folder)
        yield _typed(record)


def _typed(record: ImportRecord) -> ImportRecord:
    """Any other record is left as it is, and so is a malformed message, for the import to refuse by its cause."""
    if not isinstance(record, ImportedMessage) or not isinstance(record.text, str):
        return record
    if not record.text.strip() or len(record.text) > limits.MESSAGE_CHARS:
        return record
    text = human_text(record.text)
    return replace(record, text=text) if text else reasons.CLIENT_TEXT
