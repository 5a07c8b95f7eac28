"""A change to SQLite's migrations needs its twin in store/postgres/migrations."""

import contextlib
import hashlib
import sqlite3

import psycopg
import pytest

from memtether.store.postgres import migrate as postgres
from memtether.store.sqlite import migrate as sqlite

# Changing SQLite's triggers fails the test below until their twins are written, and this is brought up to date.
TRIGGERS_WITH_TWINS = "4faf617a08a2"
COLUMNS = """SELECT table_name, column_name, is_nullable = 'NO', column_default FROM information_schema.columns
    WHERE table_schema = current_schema"""


@pytest.fixture
def file(keyword_hub):
    with contextlib.closing(sqlite3.connect(keyword_hub.home / "memory.db")) as db:
        yield db


def tables(hub):
    with hub._engine.database.read() as db:
        return db.tables()


def plain(default):
    """A constant as both would write it, or `computed`."""
    if default is None:
        return None
    value = default.removesuffix("::text")
    value = {"false": "0", "true": "1", "'psql'": "'sqlite'"}.get(value.lower(), value)
    return "computed" if "(" in value else value.removesuffix(".0")


def test_both_have_the_same_format():
    assert max(postgres.MIGRATIONS) == len(sqlite.MIGRATIONS)


def test_both_have_the_same_tables_and_columns_in_the_same_order(keyword_hub, open_home, store):
    def listed(hub):
        return {
            table: [(name, kind.replace("BOOLEAN", "INTEGER")) for name, kind in columns.items()]
            for table, columns in tables(hub).items()
        }

    assert listed(open_home("shared", store)) == listed(keyword_hub)


def test_both_have_the_same_defaults_and_indexes(keyword_hub, file, store):
    with psycopg.connect(store) as db:
        theirs = {(table, name): (required, plain(default)) for table, name, required, default in db.execute(COLUMNS)}
        indexes = {name for (name,) in db.execute("SELECT indexname FROM pg_indexes")}
    ours = {
        (table, name): (bool(required or is_key), plain(default))
        for table in tables(keyword_hub)
        for _, name, _, required, default, is_key in file.execute(f"PRAGMA table_info({table})")
    }
    assert {column: theirs.get(column) for column in ours} == ours
    made = file.execute("SELECT name FROM sqlite_master WHERE type = 'index' AND sql IS NOT NULL")
    assert {name for (name,) in made} - indexes == set()


def test_each_of_sqlites_triggers_has_a_twin(file):
    written = file.execute("SELECT sql FROM sqlite_master WHERE type = 'trigger' ORDER BY name")
    words = " ".join(word for (trigger,) in written for word in trigger.split())
    assert hashlib.sha256(words.encode()).hexdigest()[:12] == TRIGGERS_WITH_TWINS
