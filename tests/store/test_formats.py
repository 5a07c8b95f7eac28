"""A database of every released format opens whole. The files come from tests/fixtures/make_database.py."""

import contextlib
import shutil
import sqlite3
from datetime import UTC, datetime
from pathlib import Path

import pytest

from memtether import Hub
from memtether.errors import Forbidden
from memtether.store.sqlite.migrate import MIGRATIONS

FIXTURES = Path(__file__).parent.parent / "fixtures"


@pytest.fixture(params=sorted(path.name for path in FIXTURES.glob("format-*.db")))
def released(request):
    return FIXTURES / request.param


@pytest.fixture
def hub(released, home, embedder):
    home.mkdir()
    shutil.copyfile(released, home / "memory.db")
    (home / "config.yaml").write_text("privacy: {secret_field_keys: [salary]}\n", encoding="utf-8")
    (home / "secret.key").write_text("5a" * 64, encoding="utf-8")
    with Hub.open(home, clock=lambda: datetime(2026, 9, 19, tzinfo=UTC)) as hub:
        yield hub


def query(path, statement):
    with contextlib.closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as db:
        return db.execute(statement).fetchall()


def test_the_file_is_sound_and_no_table_has_lost_a_row(hub, released, home):
    assert hub.check() == []
    for (table,) in query(released, "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE '%fts_%'"):
        count = f"SELECT count(*) FROM {table}"
        assert query(home / "memory.db", count) >= query(released, count), table


def test_a_released_migration_is_never_edited(released, tmp_path):
    ((format,),) = query(released, "PRAGMA user_version")
    with contextlib.closing(sqlite3.connect(fresh := tmp_path / "fresh.db")) as db:
        db.executescript(";".join(path.read_text(encoding="utf-8") for path in MIGRATIONS[:format]))
    schema = "SELECT name, sql FROM sqlite_master ORDER BY name"
    assert query(fresh, schema) == query(released, schema), "Change the schema by adding a migration."


def test_memories_keep_their_state(hub):
    known = {memory.content: memory for memory in hub.memories(include_archived=True)}
    assert {content: memory.status for content, memory in known.items()} == {
        "My new job is at the harbour office": "active",
        "I like short answers": "active",
        "The kayak is in the shed": "archived",
        "My editor is Vim": "active",
        "My editor is now Zed": "active",
        "the ferry leaves at noon": "active",
    }
    assert known["My new job is at the harbour office"].attributes == {"salary": "52,000"}
    assert (known["I like short answers"].type, known["I like short answers"].pinned) == ("preference", True)
    (key,) = hub.memories("work")
    assert (key.version, key.tags, key.q_value) == (2, ["sms"], pytest.approx(0.505))


def test_both_clocks_answer(hub):
    def found(**times):
        return [(hit.memory.content, hit.memory.valid_to) for hit in hub.search("SMS key", "work", **times)]

    assert found(valid_at="2026-09-16") == [("The SMS key has expired", None)]
    assert found(valid_at="2026-09-16", known_at="2026-09-16") == [("The SMS key is valid", None)]
    assert found(valid_at="2026-09-14") == [("The SMS key is valid", datetime(2026, 9, 15, tzinfo=UTC))]


def test_the_stored_vectors_are_used_as_they_are(hub):
    assert hub.catch_up() == 0
    assert hub.search("渡轮几点开")[0].memory.content == "the ferry leaves at noon"


def test_the_conflict_can_still_be_decided(hub):
    (conflict,) = hub.conflicts()
    assert (conflict.old.content, conflict.new.content) == ("My editor is Vim", "My editor is now Zed")
    assert hub.resolve(conflict.id, "keep_new").old.superseded_by == conflict.new.id


def test_the_import_is_found_known_and_undone(hub):
    (allergy,) = hub.memories("family")
    (hit,) = hub.search_messages("花生", "family")
    assert hub.sources(allergy.id) == [hit.message]
    assert (hit.message.ref, hit.message.speaker, hit.message.text) == ("m1", "Mei", "记住，我对花生过敏")
    assert hub.import_messages([{"id": "m1", "session": "trip", "text": hit.message.text}], "family").already_known == 1
    (imported,) = hub.imports()
    assert hub.undo_import(imported.id).memories == 1


def test_the_turn_replays(hub):
    assert "I like short answers" in hub.replay(["turn-1"])[0].text


def test_what_was_erased_stays_out(hub):
    assert hub.observe("I am allergic to walnuts") == []
    assert hub.observe("I am allergic to shellfish")


def test_the_token_keeps_its_rights(hub):
    reader = hub.authenticate("mt_sk_fictional")
    assert [memory.namespace for memory in reader.memories()] == ["work"]
    with pytest.raises(Forbidden):
        reader.remember("The gate code has changed")


def test_a_migration_changes_no_text_status_or_standing(hub, released, home):
    statement = "SELECT id, content, status, standing, version FROM memories ORDER BY key"
    assert query(home / "memory.db", statement) == query(released, statement)
