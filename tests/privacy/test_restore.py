import contextlib
import shutil
import sqlite3
from pathlib import Path

import pytest

from memtether import Hub

SAID = "Remember that my parrot is called Quetzalcoatl."
FORMAT_1 = Path(__file__).parent.parent / "fixtures" / "format-1.db"


def erase_the_memory(hub):
    hub.erase(hub.search("parrot", "pets")[0].memory.id)


def erase_what_was_forgotten(hub):
    hub.observe("forget that", "pets", conversation="chat")
    hub.erase_forgotten()


ERASES = [
    erase_the_memory,
    erase_what_was_forgotten,
    lambda hub: hub.erase_conversation("chat", "pets"),
    lambda hub: hub.erase_namespace("pets"),
]


@pytest.fixture
def backup(keyword_hub, tmp_path):
    keyword_hub.observe("Remember that the kettle is copper.")
    keyword_hub.observe(SAID, "pets", conversation="chat")
    keyword_hub.turn("What is my parrot called?", key="1", namespace="pets")
    keyword_hub.capture_pending()
    return keyword_hub.backup(tmp_path / "backup.db")


@pytest.mark.parametrize("erase", ERASES)
def test_erased_stays_erased_through_a_restore(keyword_hub, home, backup, holders, erase):
    erase(keyword_hub)
    for _ in range(2):
        Hub.restore_backup(backup, home)
        assert (keyword_hub.memories("pets"), holders("Quetzalcoatl")) == ([], [])
    assert keyword_hub.observe(SAID, "pets") == []
    assert (len(keyword_hub.memories()), keyword_hub.check()) == (1, [])


@pytest.mark.parametrize("erase", ERASES)
def test_erase_cleans_the_backup_that_a_restore_took(keyword_hub, home, backup, holders, erase):
    previous = Hub.restore_backup(backup, home)
    erase(keyword_hub)
    assert holders("Quetzalcoatl") == []
    Hub.restore_backup(previous, home)
    assert (len(keyword_hub.memories()), keyword_hub.check()) == (1, [])


@pytest.mark.sqlite_only
def test_it_stays_erased_when_the_live_file_is_lost(keyword_hub, home, clock, backup, holders):
    erase_the_memory(keyword_hub)
    keyword_hub.close()
    (home / "memory.db").write_bytes(b"not a database" * 1000)
    Hub.restore_backup(backup, home)
    with Hub.open(home, clock) as hub:
        assert (hub.observe(SAID, "pets"), len(hub.memories()), holders("Quetzalcoatl")) == ([], 1, [])


def test_what_was_stored_again_after_the_erase_is_restored(keyword_hub, home, backup, tmp_path):
    keyword_hub.erase_namespace("pets")
    again = keyword_hub.remember("my parrot is called Quetzalcoatl.", namespace="pets")
    Hub.restore_backup(keyword_hub.backup(tmp_path / "later.db"), home)
    assert keyword_hub.memories("pets") == [again]


def test_a_memory_that_outlived_an_erased_conversation_is_restored(keyword_hub, home, tmp_path):
    for conversation in ("private", "public"):
        keyword_hub.observe(SAID, conversation=conversation)
    backup = keyword_hub.backup(tmp_path / "backup.db")
    keyword_hub.erase_conversation("private")
    Hub.restore_backup(backup, home)
    (memory,) = keyword_hub.memories()
    assert [message.conversation for message in keyword_hub.sources(memory.id)] == ["public"]


def test_a_message_that_only_the_backup_still_has_goes_too(keyword_hub, home, clock, holders, tmp_path):
    keyword_hub.observe("Is it odd that my parrot is called Quetzalcoatl?")
    memory = keyword_hub.remember("My parrot is called Quetzalcoatl", pinned=True)
    backup = keyword_hub.backup(tmp_path / "backup.db")
    clock.advance(days=200)
    assert keyword_hub.erase(memory.id).messages == 0
    Hub.restore_backup(backup, home)
    assert holders("Quetzalcoatl") == []


@pytest.mark.sqlite_only
def test_erase_cleans_the_backup_of_a_migration_and_keeps_its_format(home, holders):
    home.mkdir()
    shutil.copy(FORMAT_1, home / "memory.db")
    with Hub.open(home, model="off") as hub:
        model = hub.as_client()  # it needs no key
        memory = next(each for each in model.memories(hub.namespaces()) if model.sources(each.id))
        assert "memory-format-1.db" in holders(memory.content)
        assert "format-1" not in str(hub.erase(memory.id).still_held_by)
        assert holders(memory.content) == []
    with contextlib.closing(sqlite3.connect(home / "backups" / "memory-format-1.db")) as db:
        assert db.execute("SELECT user_version, count(*) > 0 FROM pragma_user_version, memories").fetchone() == (1, 1)


def test_a_backup_that_cannot_be_cleaned_is_named(keyword_hub, home, backup):
    (home / "backups").mkdir()
    (damaged := home / "backups" / "memory-before-restore-abcdef.db").write_bytes(b"not a database" * 1000)
    assert f"{damaged}, which could not be cleaned" in str(keyword_hub.erase_namespace("pets").still_held_by)


def test_forgotten_stays_forgotten_through_a_restore(keyword_hub, home, backup):
    keyword_hub.observe("forget that", "pets", conversation="chat")
    forgotten = keyword_hub.forgotten()
    Hub.restore_backup(backup, home)
    model = keyword_hub.as_client()
    assert "Quetzalcoatl" not in str([model.search("parrot", "pets"), model.search_messages("parrot", "pets")])
    assert "Quetzalcoatl" not in keyword_hub.replay(["1"], "pets")[0].text
    assert keyword_hub.forgotten().messages == forgotten.messages
    assert [memory.id for memory in keyword_hub.forgotten().memories] == [forgotten.memories[0].id]
