"""Finding and deleting every trace of a text. The delete triggers take versions, vectors and index entries along."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from memtether.store import meta
from memtether.store.forgetting import MESSAGE_COLUMNS, forgotten_memories, forgotten_messages
from memtether.store.memories import every_id
from memtether.store.records import (
    MemoryRecord,
    MessageRecord,
    Wording,
)
from memtether.store.sql import (
    EACH,
    Connection,
    as_list,
    column,
    exists,
    records,
    rows,
    stream,
)

_SAID = f"(SELECT {MESSAGE_COLUMNS} FROM messages UNION ALL SELECT {MESSAGE_COLUMNS} FROM forgotten_messages)"
_SOURCES = """(SELECT memory, message FROM memory_sources
    UNION ALL SELECT value, said.id FROM forgotten_messages said, json_each(said.memories))"""

Quoting = Callable[[str, str | None], bool]  # whether a logged text, in its namespace, quotes an erased one


class Living(NamedTuple):
    """What a database holds, for telling which rows only a copy of it still has."""

    memories: set[str]
    messages: set[tuple[int, int]]  # an id can be given again after a restore, so each has its time
    tombstones: set[str]
    salt: bytes
    forgotten_memories: list[str]
    forgotten_messages: list[int]

    def has(self, message: MessageRecord) -> bool:
        return (message.id, message.created_at) in self.messages


def bury(db: Connection, digests: Iterable[str]) -> None:
    db.executemany("INSERT INTO tombstones VALUES (?) ON CONFLICT DO NOTHING", ((digest,) for digest in digests))


def unbury(db: Connection, digests: Iterable[str]) -> None:
    db.execute(f"DELETE FROM tombstones WHERE digest IN {EACH}", (as_list(digests),))


def is_buried(db: Connection, digests: Iterable[str]) -> bool:
    return exists(db, f"SELECT 1 FROM tombstones WHERE digest IN {EACH}", as_list(digests))


def tombstones(db: Connection) -> set[str]:
    return set(column(db, "SELECT digest FROM tombstones"))


def wordings(db: Connection, memories: Sequence[str]) -> list[Wording]:
    statement = f"""SELECT DISTINCT m.id, namespace, coalesce(v.content, m.content) AS text
        FROM memories m LEFT JOIN memory_versions v ON v.memory = m.id WHERE m.id IN {EACH}"""
    return records(db, Wording, statement, as_list(memories))


def said(db: Connection, messages: Sequence[int]) -> list[MessageRecord]:
    """These messages, forgotten or not."""
    return records(db, MessageRecord, f"SELECT * FROM {_SAID} WHERE id IN {EACH}", as_list(messages))


def every_message(db: Connection) -> Iterator[MessageRecord]:
    return stream(db, MessageRecord, f"SELECT * FROM {_SAID}")


def living(db: Connection) -> Living:
    messages = {(id, created_at) for id, created_at in db.execute(f"SELECT id, created_at FROM {_SAID}")}
    forgotten = [row.id for row in forgotten_memories(db, None)], column(db, "SELECT id FROM forgotten_messages")
    return Living(set(every_id(db)), messages, tombstones(db), meta.salt(db), *forgotten)


def source_messages(db: Connection, memories: Sequence[str]) -> list[int]:
    return column(db, f"SELECT DISTINCT message FROM {_SOURCES} WHERE memory IN {EACH}", as_list(memories))


def stated_only_in(db: Connection, messages: Sequence[int]) -> list[str]:
    statement = f"""SELECT memory FROM {_SOURCES}
        WHERE memory IN (SELECT memory FROM {_SOURCES} WHERE message IN (SELECT value FROM json_each(?1)))
            AND memory IN (SELECT id FROM memories)
        GROUP BY memory HAVING count(*) = count(*) FILTER (WHERE message IN (SELECT value FROM json_each(?1)))"""
    return column(db, statement, as_list(messages))


def unbelieved_from(db: Connection, messages: Sequence[int]) -> list[str]:
    """The suggestions, open or dismissed, that rest on these messages alone."""
    statement = f"SELECT id FROM memories WHERE id IN {EACH} AND status IN ('suggested', 'dismissed')"
    return column(db, statement, as_list(stated_only_in(db, messages)))


def places(db: Connection) -> list[tuple[str, str | None]]:
    """Each (namespace, conversation), and each namespace with None for all of it."""
    statement = f"""SELECT namespace, conversation FROM {_SAID} UNION SELECT namespace, NULL FROM {_SAID}
        UNION SELECT namespace, conversation FROM episodes UNION SELECT namespace, NULL FROM episodes
        UNION SELECT namespace, NULL FROM memories UNION SELECT namespace, NULL FROM recall_log"""
    return rows(db, statement)


def clear_place(db: Connection, namespace: str, conversation: str | None) -> tuple[list[str], list[int]]:
    """The messages of a conversation and the memories said nowhere else, or all of a namespace, whose logs go now."""
    statement = f"SELECT id FROM {_SAID} WHERE namespace = ? AND conversation = coalesce(?, conversation)"
    messages = column(db, statement, namespace, conversation)
    if conversation is not None:
        return stated_only_in(db, messages), messages
    for table in ("recall_log", "capture_log", "conflict_log", "capture_labels", "imports"):
        db.execute(f"DELETE FROM {table} WHERE namespace = ?", (namespace,))
    return column(db, "SELECT id FROM memories WHERE namespace = ?", namespace), messages


def replies_in_place(db: Connection, namespace: str, conversation: str | None) -> list[int]:
    statement = """SELECT r.id FROM replies r JOIN episodes e ON e.id = r.episode
        WHERE namespace = ? AND conversation = coalesce(?, conversation)"""
    return column(db, statement, namespace, conversation)


def from_import(db: Connection, id: str) -> tuple[list[str], list[int]]:
    """An import's messages, and its memories but for those that have since been said elsewhere, reworded or pinned."""
    elsewhere = "SELECT memory FROM memory_sources JOIN messages s ON s.id = message WHERE s.import_id IS NOT ?1"
    untouched = """NOT pinned AND standing_reason IS NOT 'user'
        AND NOT EXISTS (SELECT 1 FROM memory_versions v WHERE v.memory = m.id AND v.content != m.content)"""
    return (
        column(db, f"SELECT id FROM memories m WHERE import_id = ?1 AND id NOT IN ({elsewhere}) AND {untouched}", id),
        column(db, f"SELECT id FROM {_SAID} WHERE import_id = ?", id),
    )


def forget_import(db: Connection, id: str) -> None:
    db.execute("DELETE FROM replies WHERE import_id = ?", (id,))
    db.execute("DELETE FROM seen WHERE import_id = ?", (id,))
    db.execute("DELETE FROM imports WHERE id = ?", (id,))


def delete(db: Connection, memories: Sequence[str], messages: Sequence[int]) -> None:
    delete_from_reach(db, memories, messages)
    db.execute(f"DELETE FROM forgotten_messages WHERE id IN {EACH}", (as_list(messages),))


def delete_from_reach(db: Connection, memories: Sequence[str], messages: Sequence[int]) -> None:
    """As `delete`, but a message's forgotten copy stays."""
    memory_ids, message_ids = (as_list(memories),), (as_list(messages),)
    db.execute(f"DELETE FROM memories WHERE id IN {EACH}", memory_ids)
    db.execute(f"UPDATE memories SET superseded_by = NULL WHERE superseded_by IN {EACH}", memory_ids)
    db.execute(f"DELETE FROM conflict_log WHERE old IN {EACH} OR new IN {EACH}", memory_ids * 2)
    db.execute(f"DELETE FROM capture_labels WHERE message IN {EACH}", message_ids)
    db.execute(
        f"DELETE FROM capture_labels WHERE capture IN (SELECT id FROM capture_log WHERE memory IN {EACH})", memory_ids
    )
    db.execute(f"DELETE FROM capture_log WHERE memory IN {EACH} OR message IN {EACH}", memory_ids + message_ids)
    db.execute(f"DELETE FROM recall_log WHERE id IN (SELECT recall FROM turns WHERE message IN {EACH})", message_ids)
    db.execute(f"DELETE FROM messages WHERE id IN {EACH}", message_ids)


def memories_with(db: Connection, phrase: str) -> list[MemoryRecord]:
    """Those whose indexed words include a phrase."""
    statement = f"SELECT * FROM memories WHERE key IN {EACH} ORDER BY key"
    return records(db, MemoryRecord, statement, as_list(db.keys_with("memories", phrase)))


def messages_with(db: Connection, phrase: str) -> list[MessageRecord]:
    """Those whose indexed words include a phrase, and any forgotten one, since those are not indexed."""
    statement = f"SELECT * FROM messages WHERE id IN {EACH} ORDER BY id"
    return records(db, MessageRecord, statement, as_list(db.keys_with("messages", phrase))) + forgotten_messages(db)


def delete_quotes(db: Connection, quotes: Quoting) -> None:
    """Delete the logged queries, labels and blocks that quote an erased text."""
    blank_blocks(db, [], quotes)
    recalls = _quoting(db, "SELECT id, namespace, query, block FROM recall_log", quotes)
    db.execute(f"DELETE FROM recall_log WHERE id IN {EACH}", (as_list(recalls),))
    labels = _quoting(db, "SELECT capture, namespace, text FROM capture_labels", quotes)
    db.execute(f"DELETE FROM capture_labels WHERE capture IN {EACH}", (as_list(labels),))


def _quoting(db: Connection, statement: str, quotes: Quoting) -> list[Any]:
    """The ids of the rows, each an id, a namespace and texts, that quote an erased text."""
    return [id for id, namespace, *texts in db.stream(statement) if any(quotes(namespace, text) for text in texts)]


def blank_blocks(db: Connection, memories: Sequence[str], quotes: Quoting) -> None:
    """Empty the blocks that would replay one of these memories, or a quoted text, to a model."""
    blank_turns(db, column(db, f"SELECT turn FROM turn_memories WHERE memory IN {EACH}", as_list(memories)))
    blank_turns(db, _quoting(db, "SELECT id, namespace, block FROM turns WHERE block != ''", quotes))


def delete_copies(db: Connection, memory: str) -> None:
    """Delete the copies of a memory's text that logs, labels and blocks hold, and keep the memory."""
    db.execute("DELETE FROM recall_log WHERE id IN (SELECT recall FROM recall_hits WHERE memory = ?)", (memory,))
    said_in = "SELECT message FROM memory_sources WHERE memory = ?"
    db.execute(f"DELETE FROM recall_log WHERE id IN (SELECT recall FROM turns WHERE message IN ({said_in}))", (memory,))
    db.execute(f"DELETE FROM capture_labels WHERE message IN ({said_in})", (memory,))
    blank_turns(db, column(db, "SELECT turn FROM turn_memories WHERE memory = ?", memory))


def blank_turns(db: Connection, ids: Sequence[int]) -> None:
    turns = (as_list(ids),)
    db.execute(f"DELETE FROM turn_memories WHERE turn IN {EACH}", turns)
    db.execute(f"UPDATE turns SET block = '', tokens = 0, erased = TRUE WHERE id IN {EACH}", turns)
