import contextlib
import sqlite3

import pytest

from memtether import Hub
from memtether.errors import StorageError
from memtether.store.sqlite import migrate


def scalar(path, statement):
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as db:
        return (db.execute(statement).fetchone() or [None])[0]


@pytest.fixture
def add_migration(tmp_path, monkeypatch):
    def add(script):
        path = tmp_path / f"{len(migrate.MIGRATIONS) + 1:03}_next.sql"
        path.write_text(script, encoding="utf-8")
        monkeypatch.setattr(migrate, "MIGRATIONS", [*migrate.MIGRATIONS, path])

    return add


@pytest.fixture
def used_home(keyword_hub, home):
    keyword_hub.remember("The ferry leaves at noon")
    keyword_hub.close()
    return home


def test_migrations_are_numbered_without_gaps():
    assert [int(path.name[:3]) for path in migrate.MIGRATIONS] == list(range(1, len(migrate.MIGRATIONS) + 1))


def test_a_backup_is_taken_before_each_migration(used_home, add_migration):
    first = len(migrate.MIGRATIONS)
    add_migration("ALTER TABLE memories ADD COLUMN colour TEXT")
    add_migration("ALTER TABLE memories ADD COLUMN size TEXT")
    with Hub.open(used_home) as hub:
        assert len(hub.memories()) == 1
    for format in (first, first + 1):
        backup = used_home / "backups" / f"memory-format-{format}.db"
        assert scalar(backup, "PRAGMA user_version") == format
        assert scalar(backup, "SELECT content FROM memories") == "The ferry leaves at noon"


def test_a_migration_that_fails_changes_nothing(used_home, add_migration):
    format = len(migrate.MIGRATIONS)
    add_migration("DELETE FROM memories; SELECT nonsense")
    with pytest.raises(sqlite3.OperationalError):
        Hub.open(used_home)
    assert scalar(used_home / "memory.db", "PRAGMA user_version") == format
    assert scalar(used_home / "memory.db", "SELECT count(*) FROM memories") == 1


def test_an_older_backup_is_migrated_as_it_is_restored(keyword_hub, home, add_migration):
    keyword_hub.remember("The ferry leaves at noon")
    backup = keyword_hub.backup()
    keyword_hub.close()
    add_migration("ALTER TABLE memories ADD COLUMN colour TEXT DEFAULT 'red'")
    Hub.restore_backup(backup, home)
    assert scalar(home / "memory.db", "SELECT colour FROM memories") == "red"


def test_a_file_from_a_newer_version_is_refused_untouched(used_home):
    scalar(used_home / "memory.db", "PRAGMA user_version = 99")
    before = (used_home / "memory.db").read_bytes()
    with pytest.raises(StorageError, match=r"newer MemTether.*Upgrade"):
        Hub.open(used_home)
    assert (used_home / "memory.db").read_bytes() == before


def test_a_running_process_stops_writing_once_a_newer_one_has_migrated(keyword_hub, home):
    keyword_hub.remember("The ferry leaves at noon")
    scalar(home / "memory.db", "PRAGMA user_version = 99")
    with pytest.raises(StorageError, match="newer MemTether"):
        keyword_hub.remember("The bridge closes at dusk")


def test_another_programs_database_is_left_alone(home):
    home.mkdir()
    scalar(home / "memory.db", "CREATE TABLE recipes (name TEXT)")
    with pytest.raises(StorageError, match="another program"):
        Hub.open(home)
    assert scalar(home / "memory.db", "SELECT count(*) FROM sqlite_master") == 1


def test_a_missing_column_is_named_and_never_filled_from_the_next(keyword_hub, home):
    keyword_hub.remember("The kettle is copper")
    with contextlib.closing(sqlite3.connect(home / "memory.db", isolation_level=None)) as db:
        db.execute("ALTER TABLE memories RENAME COLUMN standing_reason TO why")
    with pytest.raises(StorageError, match="no column 'standing_reason'"):
        keyword_hub.memories()
