"""The small tables: tokens, imports, projections, labels and changes of settings."""

from collections.abc import Mapping, Sequence

from memtether.store.sql import Connection, Row, as_list, column, insert, one, rows


def tokens(db: Connection) -> list[Row]:
    return rows(db, "SELECT * FROM tokens ORDER BY created_at, name")


def token_by_digest(db: Connection, digest: str) -> Row | None:
    return one(db, "SELECT * FROM tokens WHERE digest = ? AND revoked_at IS NULL", digest)


def is_revoked(db: Connection, name: str) -> bool:
    return one(db, "SELECT 1 FROM tokens WHERE name = ? AND revoked_at IS NOT NULL", name) is not None


def free_token_name(db: Connection, name: str) -> bool:
    """Clear a revoked token out of the way, and say whether the name is free."""
    db.execute("DELETE FROM tokens WHERE name = ? AND revoked_at IS NOT NULL", (name,))
    return one(db, "SELECT 1 FROM tokens WHERE name = ?", name) is None


def replace_token(db: Connection, token: Row) -> None:
    db.execute("DELETE FROM tokens WHERE name = ?", (token["name"],))
    insert(db, "tokens", dict(token))


def revoke_token(db: Connection, name: str, now: int) -> bool:
    return bool(
        db.execute("UPDATE tokens SET revoked_at = coalesce(revoked_at, ?) WHERE name = ?", (now, name)).rowcount
    )


def imports(db: Connection) -> list[Row]:
    return rows(db, "SELECT * FROM imports ORDER BY started_at DESC, rowid DESC")


def unfinished_import(db: Connection, label: str, namespace: str, source: str) -> Row | None:
    statement = "SELECT * FROM imports WHERE label = ? AND namespace = ? AND source = ? AND finished_at IS NULL"
    return one(db, statement, label, namespace, source)


def ready_made_by(db: Connection, import_id: str) -> list[str]:
    """An import's memories that came from no message."""
    statement = "SELECT id FROM memories WHERE import_id = ? AND id NOT IN (SELECT memory FROM memory_sources)"
    return column(db, statement, import_id)


def open_import(db: Connection, entry: Mapping[str, object]) -> None:
    if not one(db, "SELECT 1 FROM imports WHERE id = ?", entry["id"]):
        insert(db, "imports", entry)


def close_import(db: Connection, id: str, now: int) -> None:
    """An import that added nothing leaves no record."""
    db.execute("UPDATE imports SET finished_at = ? WHERE id = ?", (now, id))
    db.execute("DELETE FROM imports WHERE id = ? AND messages + memories = 0", (id,))


def count_imported(db: Connection, id: str, messages: int, memories: int) -> None:
    db.execute(
        "UPDATE imports SET messages = messages + ?, memories = memories + ? WHERE id = ?", (messages, memories, id)
    )


def projections(db: Connection) -> list[Row]:
    return rows(db, "SELECT * FROM projections ORDER BY path")


def save_projection(db: Connection, path: str, namespaces: Sequence[str], max_tokens: int) -> None:
    db.execute("REPLACE INTO projections VALUES (?, ?, ?)", (path, as_list(namespaces), max_tokens))


def delete_projection(db: Connection, path: str) -> bool:
    return bool(db.execute("DELETE FROM projections WHERE path = ?", (path,)).rowcount)


def capture(db: Connection, id: int) -> Row | None:
    """A logged capture decision, if its message is still kept."""
    return one(db, "SELECT c.* FROM capture_log c JOIN messages m ON m.id = c.message WHERE c.id = ?", id)


def last_capture_of(db: Connection, memory: str) -> Row | None:
    return one(db, "SELECT * FROM capture_log WHERE memory = ? ORDER BY id DESC LIMIT 1", memory)


def kept_spans(db: Connection, message: int) -> list[Row]:
    """The (start, end) of each statement of a message that has already given a memory, other than a suggestion."""
    statement = """SELECT span_start, span_end FROM capture_log c LEFT JOIN memories m ON m.id = c.memory
        WHERE message = ? AND c.memory IS NOT NULL AND m.status IS NOT 'suggested'"""
    return rows(db, statement, message)


def drop_unkept_captures(db: Connection, message: int) -> None:
    """Make way for a second judgement of a message."""
    statement = """DELETE FROM capture_log WHERE message = ? AND id NOT IN (SELECT capture FROM capture_labels)
        AND (memory IS NULL OR memory IN (SELECT id FROM memories WHERE status = 'suggested'))"""
    db.execute(statement, (message,))


def labels(db: Connection) -> list[Row]:
    return rows(db, "SELECT * FROM capture_labels ORDER BY at, capture")


def labels_stamp(db: Connection) -> tuple[object, ...]:
    """Changes whenever the labels do."""
    return tuple(rows(db, "SELECT count(*), total(capture * length(label)), max(at) FROM capture_labels")[0])


def save_label(db: Connection, logged: Row, at: int, text: str, label: str) -> None:
    delete_label(db, logged["id"])
    entry = {name: logged[name] for name in ("namespace", "message", "confidence")}
    insert(db, "capture_labels", entry | {"capture": logged["id"], "at": at, "text": text, "label": label})


def delete_label(db: Connection, capture: int) -> None:
    db.execute("DELETE FROM capture_labels WHERE capture = ?", (capture,))


def config_change(db: Connection, id: int | None) -> Row | None:
    """A logged change of settings; the last one if `id` is None."""
    return one(db, "SELECT * FROM config_log WHERE id = coalesce(?, id) ORDER BY id DESC LIMIT 1", id)
