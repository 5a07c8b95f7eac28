"""The logs of captures, comparisons, recalls, rewards, edits and settings, and the user's labels on captures."""

from collections.abc import Sequence

from memtether.clock import DAY
from memtether.store.records import (
    CaptureRecord,
    ComparisonRecord,
    ConfigRecord,
    EditRecord,
    LabelRecord,
    RecallRecord,
    Returned,
    RewardRecord,
)
from memtether.store.sql import EACH, Connection, add, as_list, record, records, rows, scalar, update

_TABLES = {
    CaptureRecord: "capture_log",
    ComparisonRecord: "conflict_log",
    ConfigRecord: "config_log",
    EditRecord: "edit_log",
    RewardRecord: "q_log",
}


def append(db: Connection, entry: CaptureRecord | ComparisonRecord | ConfigRecord | EditRecord | RewardRecord) -> None:
    add(db, _TABLES[type(entry)], entry)


def append_recall(db: Connection, entry: RecallRecord, hits: Sequence[Returned], messages: Sequence[Returned]) -> None:
    """Log a recall with the memories and messages that it gave, unless one of them has been erased in the meantime."""
    # Counted on the memory too, since the log is pruned and erased from.
    db.execute(f"UPDATE memories SET uses = uses + 1 WHERE id IN {EACH}", (as_list(each.id for each in hits),))
    if not (_exist(db, "memories", hits) and _exist(db, "messages", messages)):
        return
    add(db, "recall_log", entry)
    for table, given in (("recall_hits", hits), ("recall_messages", messages)):
        ranked = [(entry.id, each.id, rank, each.score, each.content) for rank, each in enumerate(given, 1)]
        db.executemany(f"INSERT INTO {table} VALUES (?, ?, ?, ?, ?)", ranked)


def _exist(db: Connection, table: str, given: Sequence[Returned]) -> bool:
    found: int = scalar(db, f"SELECT count(*) FROM {table} WHERE id IN {EACH}", as_list(each.id for each in given))
    return found == len(given)


def renew(db: Connection, ids: Sequence[str], now: int) -> None:
    """Restart these memories' TTL. Once an hour is often enough."""
    if ids:
        statement = f"UPDATE memories SET renewed_at = ? WHERE id IN {EACH} AND renewed_at < ?"
        db.execute(statement, (now, as_list(ids), now - DAY // 24))


def config_change(db: Connection, id: int | None) -> ConfigRecord | None:
    """A logged change of settings; the last one if `id` is None."""
    return record(db, ConfigRecord, "SELECT * FROM config_log WHERE id = coalesce(?, id) ORDER BY id DESC LIMIT 1", id)


def capture(db: Connection, id: int) -> CaptureRecord | None:
    """A logged capture decision, if its message is still kept."""
    statement = "SELECT c.* FROM capture_log c JOIN messages m ON m.id = c.message WHERE c.id = ?"
    return record(db, CaptureRecord, statement, id)


def last_capture_of(db: Connection, memory: str) -> CaptureRecord | None:
    return record(db, CaptureRecord, "SELECT * FROM capture_log WHERE memory = ? ORDER BY id DESC LIMIT 1", memory)


def note_rescued(db: Connection, capture: int, memory: str) -> None:
    update(db, "capture_log", capture, {"memory": memory})


def kept_captures(db: Connection, message: int) -> list[CaptureRecord]:
    """The statements of a message that have already given a memory, other than a suggestion."""
    statement = """SELECT c.* FROM capture_log c LEFT JOIN memories m ON m.id = c.memory
        WHERE message = ? AND c.memory IS NOT NULL AND m.status IS NOT 'suggested'"""
    return records(db, CaptureRecord, statement, message)


def drop_unkept_captures(db: Connection, message: int) -> None:
    """Make way for a second judgement of a message."""
    statement = """DELETE FROM capture_log WHERE message = ? AND id NOT IN (SELECT capture FROM capture_labels)
        AND (memory IS NULL OR memory IN (SELECT id FROM memories WHERE status = 'suggested'))"""
    db.execute(statement, (message,))


def labels(db: Connection) -> list[LabelRecord]:
    return records(db, LabelRecord, "SELECT * FROM capture_labels ORDER BY at, capture")


def labels_stamp(db: Connection) -> tuple[object, ...]:
    """Changes whenever the labels do."""
    return tuple(rows(db, "SELECT count(*), sum(capture * length(label)), max(at) FROM capture_labels")[0])


def save_label(db: Connection, label: LabelRecord) -> None:
    delete_label(db, label.capture)
    add(db, "capture_labels", label)


def delete_label(db: Connection, capture: int) -> None:
    db.execute("DELETE FROM capture_labels WHERE capture = ?", (capture,))
