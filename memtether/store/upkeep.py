"""The statements of housekeeping: what is due, TTL, retention and size."""

from collections.abc import Callable

from memtether.store.documents import CORPORA
from memtether.store.erasure import blank_turns
from memtether.store.sql import Connection, Row, column, new_id, rows, scalar, set_meta

_LOGS = ("capture_log", "conflict_log", "recall_log", "q_log", "edit_log")
_LOGGED_TEXTS = (
    ("recall_log", "query"),
    ("recall_log", "block"),
    ("recall_hits", "content"),
    ("recall_messages", "content"),
    ("turns", "block"),
    ("capture_labels", "text"),
    ("forgotten_messages", "text"),
)
_CHANGES_KEPT = 10_000


def state(db: Connection) -> Row:
    """In one cheap read, all that tells whether anything needs doing."""
    names = (
        "recorded_at",
        "tidied_at",
        "tidied_with",
        "model",
        "masking",
        "generation",
        "unscrubbed",
        "dropped",
        "scrubbed_at",
    )
    return rows(
        db,
        f"""SELECT {", ".join(f"(SELECT value FROM meta WHERE name = '{name}') AS {name}" for name in names)},
            EXISTS (SELECT 1 FROM memories WHERE search_text IS NULL) AS edited,
            (SELECT min(due_at) FROM memories WHERE due_at IS NOT NULL) AS due_at,
            EXISTS (SELECT 1 FROM unindexed) AS unindexed""",
    )[0]


def edited_outside(db: Connection) -> list[Row]:
    return rows(db, "SELECT * FROM memories WHERE search_text IS NULL")


def drop_orphans(db: Connection) -> None:
    """`INSERT OR REPLACE` from outside fires no delete trigger, and leaves the former row's index entries behind."""
    for table in ("memories_fts", "memories_vectors"):
        db.execute(f"DELETE FROM {table} WHERE rowid > 0 AND rowid NOT IN (SELECT key FROM memories)")


def due(db: Connection, now: int) -> list[Row]:
    return rows(db, "SELECT * FROM memories WHERE due_at <= ?", now)


def unused_since(db: Connection, type: str, cutoff: int) -> list[str]:
    statement = """SELECT id FROM memories WHERE status = 'active' AND type = ?1 AND renewed_at <= ?2
        AND valid_from <= ?2 AND NOT pinned AND NOT disputed"""
    return column(db, statement, type, cutoff)


def lapse_suggestions(db: Connection, cutoff: int) -> None:
    """A suggestion was never a memory, so it goes whole. Its message stays, and so do the searches that found it."""
    lapsed = "SELECT id FROM memories WHERE status = 'suggested' AND renewed_at <= ?"
    db.execute(f"UPDATE capture_log SET memory = NULL WHERE memory IN ({lapsed})", (cutoff,))
    found_by = f"SELECT recall FROM recall_hits WHERE memory IN ({lapsed})"
    db.execute(f"UPDATE recall_log SET block = '' WHERE id IN ({found_by})", (cutoff,))
    db.execute(f"DELETE FROM recall_hits WHERE memory IN ({lapsed})", (cutoff,))
    db.execute(f"DELETE FROM memories WHERE id IN ({lapsed})", (cutoff,))


def every(db: Connection, table: str, *columns: str) -> list[Row]:
    return rows(db, f"SELECT {', '.join(columns)} FROM {table}")


def holds_mark(db: Connection, mark: str) -> bool:
    """Whether any stored text contains this."""
    places = (
        ("memory_versions", "content"),
        ("memories", "attributes"),
        ("messages", "text"),
        ("forgotten_messages", "text"),
    )
    return any(scalar(db, f"SELECT 1 FROM {table} WHERE instr({name}, ?)", mark) for table, name in places)


def rewrite_logs(db: Connection, rewritten: Callable[[str], str]) -> None:
    """Pass each text that a log holds through a function."""
    db.create_function("rewritten", 1, rewritten, deterministic=True)
    for table, name in _LOGGED_TEXTS:
        db.execute(f"UPDATE {table} SET {name} = rewritten({name}) WHERE {name} != '' AND rewritten({name}) != {name}")


def expire_messages(db: Connection, cutoff: int) -> None:
    """Drop live messages, and the copies of them that logged queries and blocks hold."""
    queued = "SELECT message FROM capture_queue WHERE NOT awaits_model"
    db.execute(f"DELETE FROM messages WHERE import_id IS NULL AND created_at <= ? AND id NOT IN ({queued})", (cutoff,))
    db.execute("DELETE FROM forgotten_messages WHERE import_id IS NULL AND created_at <= ?", (cutoff,))
    db.execute("UPDATE recall_log SET query = NULL WHERE at <= ? AND query IS NOT NULL", (cutoff,))
    quoting = "at <= ? AND instr(block, '- [message, ')"
    db.execute(f"UPDATE recall_log SET block = '' WHERE {quoting}", (cutoff,))
    blank_turns(db, column(db, f"SELECT id FROM turns WHERE {quoting}", cutoff))


def expire_logs(db: Connection, cutoff: int) -> None:
    for table in _LOGS:
        db.execute(f"DELETE FROM {table} WHERE at <= ?", (cutoff,))


def expire_turns(db: Connection, cutoff: int) -> None:
    """Whole conversations go together, so that none is left with half of its blocks."""
    idle = "SELECT conversation FROM turns GROUP BY conversation HAVING max(at) <= ?"
    db.execute(f"DELETE FROM turns WHERE conversation IN ({idle})", (cutoff,))
    db.execute("DELETE FROM last_words WHERE at <= ?", (cutoff,))


def trim_changes(db: Connection) -> None:
    db.execute("DELETE FROM changes WHERE number <= (SELECT max(number) FROM changes) - ?", (_CHANGES_KEPT,))


def size(db: Connection) -> tuple[int, int]:
    """The bytes of the file, and how many of them are free."""
    page = scalar(db, "PRAGMA page_size")
    return page * scalar(db, "PRAGMA page_count"), page * scalar(db, "PRAGMA freelist_count")


def log_size(db: Connection, now: int) -> None:
    """Keep one reading a day: the last."""
    db.execute("DELETE FROM size_log WHERE at / 86400000000 = ? / 86400000000", (now,))
    db.execute("INSERT INTO size_log VALUES (?, ?, ?)", (now, *size(db)))


def mark_unscrubbed(db: Connection) -> None:
    """Note that deleted text may linger in the file, so that housekeeping clears it even after a crash."""
    set_meta(db, "unscrubbed", new_id())


def mark_dropped(db: Connection) -> None:
    """As `mark_unscrubbed`, for text that goes as a matter of course, and can wait for a daily rewrite."""
    set_meta(db, "dropped", new_id())


def optimise_keywords(db: Connection) -> None:
    """Merge the keyword indexes. Until then they keep deleted words."""
    for corpus in CORPORA:
        db.execute(f"INSERT INTO {corpus}_fts ({corpus}_fts) VALUES ('optimize')")


def empty_wal(db: Connection) -> bool:
    """Move the WAL into the file and truncate it. A reader that stays open prevents that."""
    return not scalar(db, "PRAGMA wal_checkpoint(TRUNCATE)")


def vacuum(db: Connection) -> None:
    db.execute("VACUUM")


def counts(db: Connection) -> Row:
    statement = """SELECT (SELECT count(*) FROM unindexed) AS unindexed,
        (SELECT count(*) FROM conflicts WHERE resolution IS NULL) AS conflicts"""
    return rows(db, statement)[0]


def faults(db: Connection) -> list[str]:
    """What is wrong with the file or with its indexes. Needs a write transaction."""
    found = [line for line in column(db, "PRAGMA integrity_check(5)") if line != "ok"]
    db.execute("INSERT INTO memories_fts (memories_fts) VALUES ('integrity-check')")
    db.execute("INSERT INTO messages_fts (messages_fts, rank) VALUES ('integrity-check', 1)")
    documents = """SELECT key, coalesce(search_text, content) FROM memories
        UNION ALL SELECT -key, search_text FROM memory_versions WHERE search_text IS NOT NULL"""
    indexed = "SELECT rowid, text FROM memories_fts"
    for first, second in ((documents, indexed), (indexed, documents)):
        if count := scalar(db, f"SELECT count(*) FROM (SELECT * FROM ({first}) EXCEPT SELECT * FROM ({second}))"):
            found.append(f"The keyword index and the memories disagree in {count} rows.")
    return found
