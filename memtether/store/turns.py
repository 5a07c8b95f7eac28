"""What each turn of a conversation was given.

A mark ties a reply to the turn that it answered. It is a row with no block, whose `parent` is that turn.
"""

from collections.abc import Callable, Iterable, Sequence

from memtether.store.sql import EACH, Connection, Row, as_list, insert, one, rows, scalar


def along(db: Connection, keys: Sequence[str], mark_of: Callable[[int], str | None] | None = None) -> list[Row | None]:
    """The turn stored for each key of one history.

    Two chats can open alike, so a key can have several. It is then the one that the next turn followed, else the one
    that the reply answered (`mark_of` gives its mark, by position), else the newest.
    """
    newest = _newest(db, keys)
    found: list[Row | None] = []
    parent = None
    for position, key in reversed(list(enumerate(keys))):
        turn = newest.get(key)
        if turn and turn["id"] != parent:
            followed = one(db, "SELECT * FROM turns WHERE id = ? AND key = ?", parent, key)
            mark = None if followed or mark_of is None else mark_of(position)
            turn = followed or (answered(db, mark) if mark else None) or turn
        parent = turn["parent"] if turn else parent
        found.append(turn)
    return found[::-1]


def _newest(db: Connection, keys: Iterable[str]) -> dict[str, Row]:
    ids = "SELECT (SELECT max(id) FROM turns WHERE key = each.value) FROM json_each(?) each"
    return {row["key"]: row for row in rows(db, f"SELECT * FROM turns WHERE id IN ({ids})", as_list(keys))}


def with_block(db: Connection, key: str, block: str) -> Row | None:
    return one(db, "SELECT * FROM turns WHERE key = ? AND block = ? ORDER BY id DESC LIMIT 1", key, block)


def answered(db: Connection, mark: str) -> Row | None:
    """The turn that the reply with this mark answered."""
    newest = "SELECT parent FROM turns WHERE key = ? ORDER BY id DESC LIMIT 1"
    return one(db, f"SELECT * FROM turns WHERE id = ({newest})", mark)


def add_mark(db: Connection, mark: str, turn: Row, now: int) -> None:
    values = {"key": mark, "parent": turn["id"], "conversation": f"marks:{turn['conversation']}", "at": now}
    insert(db, "turns", values | {"namespace": turn["namespace"], "client": turn["client"], "block": "", "tokens": 0})


def leading_to(db: Connection, turn: int, limit: int = -1) -> list[Row]:
    """A turn and those before it, oldest first."""
    statement = """WITH RECURSIVE chain(id) AS (SELECT ? UNION SELECT parent FROM turns JOIN chain USING (id) LIMIT ?)
        SELECT * FROM turns WHERE id IN chain ORDER BY id"""
    return rows(db, statement, turn, limit)


def in_conversation(db: Connection, conversation: str) -> list[Row]:
    return rows(db, "SELECT * FROM turns WHERE conversation = ? AND NOT forgotten ORDER BY at, id", conversation)


def latest(db: Connection, conversation: str) -> Row | None:
    return one(db, "SELECT * FROM turns WHERE conversation = ? ORDER BY at DESC, id DESC LIMIT 1", conversation)


def given(db: Connection, turn_ids: Iterable[int]) -> list[Row]:
    return rows(db, f"SELECT * FROM turn_memories WHERE turn IN {EACH}", as_list(turn_ids))


def mark_rewarded(db: Connection, turn: int, memory: str) -> bool:
    statement = "UPDATE turn_memories SET rewarded = 1 WHERE turn = ? AND memory = ? AND NOT rewarded"
    return bool(db.execute(statement, (turn, memory)).rowcount)


def forget(db: Connection, conversation: str) -> None:
    db.execute("UPDATE turns SET forgotten = 1 WHERE conversation = ?", (conversation,))


def forget_turn(db: Connection, key: str) -> None:
    db.execute("UPDATE turns SET forgotten = 1 WHERE key = ?", (key,))


def last_heard(db: Connection, client: str) -> int | None:
    """When the user last typed a message in a client, if any is on record."""
    statement = """SELECT max(at) FROM (
        SELECT max(at) AS at FROM turns WHERE client = ?1 AND conversation NOT LIKE 'marks:%'
        UNION ALL SELECT max(created_at) FROM messages WHERE source = ?1 AND import_id IS NULL)"""
    heard: int | None = scalar(db, statement, client)
    return heard
