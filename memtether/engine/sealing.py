"""Redacting, sealing and indexing stored text again, once more of it has become secret."""

from collections.abc import Mapping

from memtether.engine.ledger import Writer
from memtether.engine.masking import Masking
from memtether.privacy import Guard
from memtether.store import episodes, erasure, memories, messages, meta, replies, upkeep
from memtether.store.records import MemoryRecord, MessageRecord


def reseal_all(writer: Writer, masking: Masking) -> bool:
    """Apply changed privacy settings to what is already stored, and say whether there was anything."""
    db = writer.db
    known, said = memories.every_id(db), messages.every(db)
    for message in said:
        _reseal_message(writer, masking.guard, message, {})
    for id in known:
        reseal_memory(writer, masking.guard, writer.get(id))
    upkeep.rewrite_logs(db, masking.masked)
    episodes.rewrite_all(db)
    meta.put(db, "masking", masking.version)
    holds_text = bool(known or said) or episodes.any_exists(db)
    if holds_text:
        meta.mark_unscrubbed(db)
    return holds_text


def reseal_memory(writer: Writer, guard: Guard, row: MemoryRecord) -> bool:
    """Seal a memory's secrets in its attributes, its every wording and its messages. True if any was still plain."""
    changed = writer.rewrite(row.id, lambda content: guard.seal(content, row.attributes)[0])
    if row.attributes:
        sealed = guard.seal("", row.attributes)[1]
        if sealed != row.attributes:
            writer.change(row.id, None, attributes=sealed)
            changed = True
        for message in messages.sources_of(writer.db, row.id):
            _reseal_message(writer, guard, message, row.attributes)
    if changed:
        erasure.delete_copies(writer.db, row.id)
        meta.mark_unscrubbed(writer.db)
    return changed


def _reseal_message(writer: Writer, guard: Guard, message: MessageRecord, attributes: Mapping[str, str]) -> None:
    stored = guard.protect(message.text, attributes)[0]
    messages.reword(writer.db, message.id, stored, writer.index_text(stored))
    if stored != message.text:  # a reply may repeat the secret without its label
        replies.delete(writer.db, [row.id for row in replies.following(writer.db, [message.id])])
        episodes.note_removal(writer.db, episodes.of_messages(writer.db, [message.id]).values())
