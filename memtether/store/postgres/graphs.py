"""HNSW indexes. Each large namespace has its own, so that writes to the others do not pay for one."""

import hashlib
from collections.abc import Sequence

from psycopg import sql as quoting

from memtether.store.postgres.connection import PostgresConnection
from memtether.store.postgres.migrate import WRITE_LOCK
from memtether.store.sql import EACH, as_json, as_list, rows, scalar

LARGE = 150_000  # documents. A namespace keeps its index until it has half as many.

_BUILD_LOCK = WRITE_LOCK + 1
_MOST_DIMENSIONS = 4000  # that pgvector indexes
_LINK_BYTES = 700  # of each vector, while the index is built
_BUILD_MEGABYTES = 64, 2000


def exists(db: PostgresConnection, corpus: str, namespace: str, model: str) -> bool:
    statement = "SELECT indisvalid FROM pg_index WHERE indexrelid = to_regclass(?)"
    return bool(scalar(db, statement, _name(corpus, namespace, model)))


def nearest(
    db: PostgresConnection, corpus: str, namespace: str, model: str, vector: bytes, count: int
) -> list[tuple[int, float]]:
    db.execute("SELECT set_config('hnsw.ef_search', ?, TRUE), set_config('enable_sort', 'off', TRUE)", [str(count)])
    distance = f"vector::HALFVEC({len(vector) // 2}) <#> ?1"
    statement = f"""SELECT key, -({distance}) FROM {corpus}_vectors
        WHERE shard = ?2 AND model = ?3 ORDER BY {distance} LIMIT ?4"""
    # Only a plan that knows the namespace can use its index.
    return db.execute(statement, (vector, namespace, model, count), plan_anew=True).fetchall()


def cosines(
    db: PostgresConnection, corpus: str, model: str, vector: bytes, keys: Sequence[int]
) -> list[tuple[int, float]]:
    statement = f"SELECT key, -(vector <#> ?) FROM {corpus}_vectors WHERE model = ? AND key IN {EACH}"
    return rows(db, statement, vector, model, as_list(keys))


def build(db: PostgresConnection, model: str) -> bool:
    """Add the indexes that are due, drop the others, and say whether any changed. Reads and writes go on meanwhile.

    `db` is outside any transaction, and is closed afterwards. One service builds at a time.
    """
    if not scalar(db, "SELECT pg_try_advisory_lock(?)", _BUILD_LOCK):
        return False
    statement = """SELECT indexrelid::REGCLASS::TEXT, indisvalid FROM pg_index
        WHERE indexrelid::REGCLASS::TEXT LIKE 'graph%'"""
    built = dict(rows(db, statement))
    statement = "SELECT corpus, namespace, count(*) FROM documents_fts GROUP BY 1, 2 HAVING count(*) >= ?"
    sizable = {_name(each[0], each[1], model): each for each in rows(db, statement, LARGE // 2)}
    stale = [name for name, is_valid in built.items() if not is_valid or name not in sizable]
    for name in stale:
        db.execute(f"DROP INDEX CONCURRENTLY {name}")
    due = [each for name, each in sizable.items() if each[2] >= LARGE and not built.get(name)]
    added = [_add(db, corpus, namespace, model, count) for corpus, namespace, count in due]
    return bool(stale) or any(added)


def _add(db: PostgresConnection, corpus: str, namespace: str, model: str, count: int) -> bool:
    own = quoting.SQL("shard = {} AND model = {}").format(namespace, model).as_string(db.raw)
    found = db.raw.execute(f"SELECT vector_dims(vector) FROM {corpus}_vectors WHERE {own} LIMIT 1").fetchone()
    if not found or (dimensions := found[0]) > _MOST_DIMENSIONS:
        return False
    least, most = _BUILD_MEGABYTES
    megabytes = min(least + count * (2 * dimensions + _LINK_BYTES) // 2**20, most)
    db.raw.execute(f"SET maintenance_work_mem = '{megabytes}MB'")
    db.raw.execute(
        f"""CREATE INDEX CONCURRENTLY {_name(corpus, namespace, model)} ON {corpus}_vectors
        USING hnsw ((vector::HALFVEC({dimensions})) halfvec_ip_ops) WHERE {own}"""
    )
    return True


def _name(corpus: str, namespace: str, model: str) -> str:
    return f"graph_{corpus}_{hashlib.sha256(as_json([namespace, model]).encode()).hexdigest()[:16]}"
