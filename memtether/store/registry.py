"""The small tables: tokens, imports and projections."""

from memtether.store.records import ImportLogRecord, ProjectionRecord, TokenRecord
from memtether.store.sql import Connection, add, column, exists, record, records


def tokens(db: Connection) -> list[TokenRecord]:
    return records(db, TokenRecord, "SELECT * FROM tokens ORDER BY created_at, name")


def token(db: Connection, name: str) -> TokenRecord | None:
    return record(db, TokenRecord, "SELECT * FROM tokens WHERE name = ?", name)


def token_by_digest(db: Connection, digest: str) -> TokenRecord | None:
    statement = "SELECT * FROM tokens WHERE digest = ? AND revoked_at IS NULL AND kind != 'invitation'"
    return record(db, TokenRecord, statement, digest)


def invitation_by_digest(db: Connection, digest: str) -> TokenRecord | None:
    return record(db, TokenRecord, "SELECT * FROM tokens WHERE digest = ? AND kind = 'invitation'", digest)


def note_token_used(db: Connection, name: str, now: int) -> None:
    db.execute("UPDATE tokens SET used_at = ? WHERE name = ?", (now, name))


def is_revoked(db: Connection, name: str) -> bool:
    return exists(db, "SELECT 1 FROM tokens WHERE name = ? AND revoked_at IS NOT NULL", name)


def is_in_use(db: Connection, name: str) -> bool:
    return exists(db, "SELECT 1 FROM tokens WHERE name = ? AND revoked_at IS NULL", name)


def save_token(db: Connection, token: TokenRecord) -> None:
    db.execute("DELETE FROM tokens WHERE name = ?", (token.name,))
    add(db, "tokens", token)


def revoke_token(db: Connection, name: str, now: int) -> bool:
    statement = "UPDATE tokens SET revoked_at = coalesce(revoked_at, ?) WHERE name = ?"
    return bool(db.execute(statement, (now, name)).rowcount)


def revoke_tokens_of(db: Connection, owner: str, now: int) -> None:
    db.execute("UPDATE tokens SET revoked_at = ? WHERE owner = ? AND revoked_at IS NULL", (now, owner))


def imports(db: Connection) -> list[ImportLogRecord]:
    return records(db, ImportLogRecord, "SELECT * FROM imports ORDER BY started_at DESC, rowid DESC")


def unfinished_import(db: Connection, label: str, namespace: str, source: str) -> ImportLogRecord | None:
    statement = "SELECT * FROM imports WHERE label = ? AND namespace = ? AND source = ? AND finished_at IS NULL"
    return record(db, ImportLogRecord, statement, label, namespace, source)


def was_imported_from(db: Connection, digest: str, label: str) -> bool:
    return exists(
        db, "SELECT 1 FROM seen JOIN imports i ON i.id = import_id WHERE digest = ? AND label = ?", digest, label
    )


def ready_made_by(db: Connection, import_id: str) -> list[str]:
    """An import's memories that came from no message."""
    statement = "SELECT id FROM memories WHERE import_id = ? AND id NOT IN (SELECT memory FROM memory_sources)"
    return column(db, statement, import_id)


def open_import(db: Connection, entry: ImportLogRecord) -> None:
    if not exists(db, "SELECT 1 FROM imports WHERE id = ?", entry.id):
        add(db, "imports", entry)


def close_import(db: Connection, id: str, now: int) -> None:
    """An import that added nothing leaves no record."""
    db.execute("UPDATE imports SET finished_at = ? WHERE id = ?", (now, id))
    added_replies = "EXISTS (SELECT 1 FROM replies WHERE import_id = imports.id)"
    db.execute(f"DELETE FROM imports WHERE id = ? AND messages + memories = 0 AND NOT {added_replies}", (id,))


def count_imported(db: Connection, id: str, *, messages: int = 0, memories: int = 0) -> None:
    statement = "UPDATE imports SET messages = messages + ?, memories = memories + ? WHERE id = ?"
    db.execute(statement, (messages, memories, id))


def projections(db: Connection) -> list[ProjectionRecord]:
    return records(db, ProjectionRecord, "SELECT * FROM projections ORDER BY path")


def save_projection(db: Connection, projection: ProjectionRecord) -> None:
    delete_projection(db, projection.path)
    add(db, "projections", projection)


def delete_projection(db: Connection, path: str) -> bool:
    return bool(db.execute("DELETE FROM projections WHERE path = ?", (path,)).rowcount)
