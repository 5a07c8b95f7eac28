"""Reading memories, now and as of another time."""

from collections.abc import Iterable, Sequence

from memtether.namespaces import PROJECT_PREFIX
from memtether.store.records import (
    MemoryRecord,
)
from memtether.store.scope import Scope
from memtether.store.sql import (
    EACH,
    NO_LIMIT,
    Connection,
    as_list,
    column,
    exists,
    record,
    records,
    scalar,
)

_PRESENT = "SELECT m.* FROM memories m"
_JOINED = "memories m JOIN memory_versions v ON v.memory = m.id"
# A name that occurs twice in a row gives its first column, so the version's values hide the present ones.
_VERSIONS = f"SELECT v.version, v.content, v.valid_from, v.valid_to, v.recorded_from, v.recorded_to, m.* FROM {_JOINED}"
_AS_OF = """status NOT IN ('suggested', 'dismissed')
    AND v.valid_from <= ? AND (v.valid_to IS NULL OR v.valid_to > ?)
    AND v.recorded_from <= ? AND (v.recorded_to IS NULL OR v.recorded_to > ?)"""
_IS_STANDING = "(standing OR standing_reason IS NOT 'cleared')"  # of a row that is standing or pinned
# What the user said outranks a rule file, which keeps its own order.
_IMPORTANCE = """pinned DESC, iif(standing_reason = 'rule_file', key, 0), type = 'constraint' DESC, q_value DESC,
    stated_at DESC, key DESC"""


def _at_most(limit: int | None) -> int:
    return NO_LIMIT if limit is None else limit


def get(db: Connection, id: str) -> MemoryRecord | None:
    return record(db, MemoryRecord, f"{_PRESENT} WHERE id = ?", id)


def require(db: Connection, id: str) -> MemoryRecord:
    """A memory that this transaction has just seen."""
    return records(db, MemoryRecord, f"{_PRESENT} WHERE id = ?", id)[0]


def by_keys(db: Connection, keys: Iterable[int]) -> dict[int, MemoryRecord]:
    found = records(db, MemoryRecord, f"{_PRESENT} WHERE key IN {EACH} ORDER BY key", as_list(keys))
    return {row.key: row for row in found}


def listed(
    db: Connection, scope: Scope, statuses: Sequence[str], limit: int | None, offset: int = 0
) -> list[MemoryRecord]:
    """Newest first."""
    where, parameters = scope.where()
    statement = f"{_PRESENT} WHERE {where} AND status IN {EACH} ORDER BY key DESC LIMIT ? OFFSET ?"
    return records(db, MemoryRecord, statement, *parameters, as_list(statuses), _at_most(limit), offset)


def shared_in(db: Connection, namespace: str) -> list[MemoryRecord]:
    """Those that are not personal, whatever their status."""
    return records(db, MemoryRecord, f"{_PRESENT} WHERE namespace = ? AND NOT personal", namespace)


def shared_in_projects(db: Connection, last_key: int) -> list[MemoryRecord]:
    statement = f"{_PRESENT} WHERE key <= ? AND instr(namespace, ?) = 1 AND NOT personal"
    return records(db, MemoryRecord, statement, last_key, PROJECT_PREFIX)


def history(db: Connection, id: str) -> list[MemoryRecord]:
    return records(db, MemoryRecord, f"{_VERSIONS} WHERE m.id = ? ORDER BY v.key", id)


def as_of(
    db: Connection, scope: Scope, valid_at: int, known_at: int, limit: int | None, offset: int
) -> list[MemoryRecord]:
    where, parameters = scope.where()
    times = (valid_at, valid_at, known_at, known_at)
    statement = f"{_VERSIONS} WHERE {where} AND {_AS_OF} ORDER BY m.key DESC LIMIT ? OFFSET ?"
    return records(db, MemoryRecord, statement, *parameters, *times, _at_most(limit), offset)


def documents_as_of(db: Connection, scope: Scope, valid_at: int, known_at: int) -> dict[int, int]:
    """The key of each document that held then, with its version row's."""
    where, parameters = scope.where()
    statement = f"""SELECT iif(v.search_text IS NULL, m.key, -v.key), v.key
        FROM {_JOINED} WHERE {where} AND {_AS_OF}"""
    return dict(db.execute(statement, (*parameters, valid_at, valid_at, known_at, known_at)).fetchall())


def versions_by_key(db: Connection, version_keys: Iterable[int]) -> dict[int, MemoryRecord]:
    keys = as_list(version_keys)
    in_order = column(db, f"SELECT v.key FROM {_JOINED} WHERE v.key IN {EACH} ORDER BY v.key", keys)
    found = records(db, MemoryRecord, f"{_VERSIONS} WHERE v.key IN {EACH} ORDER BY v.key", keys)
    return dict(zip(in_order, found, strict=True))


def _givable(db: Connection, scope: Scope, now: int, tail: str, *more: object, index: str = "") -> list[MemoryRecord]:
    where, parameters = scope.where()
    statement = f"{_PRESENT} {index} WHERE {where} AND status = 'active' AND NOT challenged AND valid_from <= ? {tail}"
    return records(db, MemoryRecord, statement, *parameters, now, *more)


def standing(db: Connection, scope: Scope, person: str | None, now: int, limit: int | None) -> list[MemoryRecord]:
    """What any conversation of a person's is given, the most important first: their own, then what they adopted."""
    order, whose = f"ORDER BY {_IMPORTANCE} LIMIT ?", (person or "", _at_most(limit))
    tail = f"AND (standing OR pinned) AND {_IS_STANDING} AND coalesce(owner, '') = ? {order}"
    own = _givable(db, scope, now, tail, *whose, index="INDEXED BY memories_standing")
    if not exists(db, "SELECT 1 FROM adopted_rules WHERE person = ?", person or ""):
        return own
    tail = f"AND (id, version) IN (SELECT memory, version FROM adopted_rules WHERE person = ?) {order}"
    return own + _givable(db, scope, now, tail, *whose)


def well_founded(
    db: Connection, scope: Scope, now: int, type: str, confidence: tuple[float, float], least_q: float, limit: int
) -> list[MemoryRecord]:
    """The latest of a type that are not standing, and were found useful or are that sure: said once, or again."""
    tail = """AND type = ? AND NOT standing AND NOT pinned AND standing_reason IS NOT 'cleared' AND q_value >= ?
        AND (confidence >= ? OR q_value > 0.5 OR confidence >= ? AND (
            SELECT count(DISTINCT said.conversation) FROM memory_sources s JOIN messages said ON said.id = s.message
            WHERE s.memory = m.id
        ) > 1)
        ORDER BY stated_at DESC, key DESC LIMIT ?"""
    return _givable(db, scope, now, tail, type, least_q, *confidence, limit, index="INDEXED BY memories_by_namespace")


def namespaces_with_standing(db: Connection) -> set[str]:
    statement = """SELECT namespace FROM memories WHERE status = 'active' AND (standing OR pinned)
        UNION SELECT namespace FROM memories WHERE id IN (SELECT memory FROM adopted_rules)"""
    return set(column(db, statement))


def most_useful(db: Connection, scope: Scope, now: int, limit: int) -> list[MemoryRecord]:
    return _givable(db, scope, now, f"ORDER BY pinned DESC, standing DESC, {_IMPORTANCE} LIMIT ?", limit)


def latest_work(db: Connection, scope: Scope, now: int, limit: int) -> list[MemoryRecord]:
    tail = "AND type IN ('progress', 'decision') ORDER BY stated_at DESC, key DESC LIMIT ?"
    return _givable(db, scope, now, tail, limit)


def suggested(db: Connection, scope: Scope) -> list[MemoryRecord]:
    """Best first."""
    where, parameters = scope.where()
    statement = f"{_PRESENT} WHERE {where} AND status = 'suggested' ORDER BY confidence DESC, key DESC"
    return records(db, MemoryRecord, statement, *parameters)


def dismissed(db: Connection, scope: Scope) -> list[MemoryRecord]:
    """The last to be dismissed first."""
    where, parameters = scope.where()
    statement = f"{_PRESENT} WHERE {where} AND status = 'dismissed' ORDER BY renewed_at DESC, key DESC"
    return records(db, MemoryRecord, statement, *parameters)


def rests_on_approval(db: Connection, id: str) -> bool:
    """Whether a memory was approved, and has been neither said again nor edited since."""
    statement = """SELECT action = 'approved' FROM edit_log
        WHERE memory = ? AND action NOT IN ('superseded', 'dismissed', 'restored') ORDER BY id DESC LIMIT 1"""
    return bool(scalar(db, statement, id))


def captured(db: Connection, scope: Scope) -> list[MemoryRecord]:
    """The active memories that rest on capture's word alone: nobody has stored, edited, pinned or approved them."""
    where, parameters = scope.where()
    statement = f"""{_PRESENT} WHERE {where} AND status = 'active' AND NOT pinned AND confidence < 1
        AND coalesce(standing_reason, '') NOT IN ('user', 'rule_file')
        AND EXISTS (SELECT 1 FROM memory_sources WHERE memory = m.id)
        AND NOT EXISTS (SELECT 1 FROM memory_versions WHERE memory = m.id AND content != m.content)
        AND NOT EXISTS (SELECT 1 FROM capture_labels l JOIN capture_log c ON c.id = l.capture
            WHERE c.memory = m.id AND label != 'none')
        ORDER BY key"""
    return records(db, MemoryRecord, statement, *parameters)


def absorb(db: Connection, id: str, into: str) -> None:
    """Delete a suggestion that a memory turns out to hold already, and give that memory its sources."""
    for table, other in (("memory_sources", "message"), ("recall_hits", "recall")):
        held = f"SELECT {other} FROM {table} WHERE memory = ?1"
        db.execute(f"UPDATE {table} SET memory = ?1 WHERE memory = ?2 AND {other} NOT IN ({held})", (into, id))
    db.execute("UPDATE capture_log SET memory = ? WHERE memory = ?", (into, id))
    db.execute("DELETE FROM recall_hits WHERE memory = ?", (id,))  # or the trigger takes those recalls along
    db.execute("DELETE FROM memories WHERE id = ?", (id,))


def drop_suggestions_from(db: Connection, message: int) -> None:
    """Delete the suggestions that rest on one message alone, and keep the searches that found them."""
    statement = """SELECT memory FROM memory_sources JOIN memories m ON m.id = memory
        WHERE status = 'suggested' AND memory IN (SELECT memory FROM memory_sources WHERE message = ?)
        GROUP BY memory HAVING count(*) = 1"""
    ids = as_list(column(db, statement, message))
    db.execute(f"DELETE FROM recall_hits WHERE memory IN {EACH}", (ids,))
    db.execute(f"DELETE FROM memories WHERE id IN {EACH}", (ids,))


def last_sources(db: Connection, ids: Iterable[str]) -> dict[str, int]:
    """The last message that stated each memory."""
    statement = f"SELECT memory, max(message) FROM memory_sources WHERE memory IN {EACH} GROUP BY memory"
    return dict(db.execute(statement, (as_list(ids),)).fetchall())


def said_in(db: Connection, scope: Scope, now: int, message: int, limit: int) -> list[MemoryRecord]:
    tail = "AND id IN (SELECT memory FROM memory_sources WHERE message = ?) ORDER BY key LIMIT ?"
    return _givable(db, scope, now, tail, message, limit, index="INDEXED BY sqlite_autoindex_memories_1")


def believed_since(db: Connection, conversation: str, since: int) -> list[str]:
    """The ids of the active memories that a conversation, given by its digest, last stated, if they are that new."""
    statement = """SELECT id FROM memories m WHERE conversation = ? AND status = 'active'
        AND (SELECT min(recorded_from) FROM memory_versions WHERE memory = m.id) >= ? ORDER BY key"""
    return column(db, statement, conversation, since)


def from_message(db: Connection, message: int) -> list[MemoryRecord]:
    return records(
        db,
        MemoryRecord,
        f"{_PRESENT} WHERE id IN (SELECT memory FROM memory_sources WHERE message = ?) ORDER BY key",
        message,
    )


def every_id(db: Connection) -> list[str]:
    return column(db, "SELECT id FROM memories")


def last_key(db: Connection) -> int:
    return int(scalar(db, "SELECT coalesce(max(key), 0) FROM memories"))


def any_added(db: Connection, after_key: int, namespaces: Iterable[str]) -> bool:
    statement = f"SELECT 1 FROM memories WHERE key > ? AND +namespace IN {EACH}"
    return exists(db, statement, after_key, as_list(namespaces))


def namespaces(db: Connection) -> list[str]:
    """Every namespace in use, found by hopping along the indexes."""
    hop = """{0}_in(name) AS (SELECT min(namespace) FROM {0} UNION ALL
        SELECT (SELECT min(namespace) FROM {0} WHERE namespace > name) FROM {0}_in WHERE name IS NOT NULL)"""
    return column(
        db,
        f"""WITH RECURSIVE {hop.format("memories")}, {hop.format("messages")}, {hop.format("episodes")}
        SELECT name FROM (SELECT name FROM memories_in UNION SELECT name FROM messages_in
            UNION SELECT name FROM episodes_in)
        WHERE name IS NOT NULL ORDER BY name""",
    )
