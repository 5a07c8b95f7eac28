import os
import sys
import tempfile
import threading
from pathlib import Path

import pytest

from memtether import Hub
from memtether.errors import InvalidInput, StorageError, Unauthorized


def contents(hub):
    return sorted(memory.content for memory in hub.memories(hub.namespaces()))


def test_a_full_disk_gives_a_clear_error_loses_nothing_and_recovers(start, keyword_home):
    report = start("disk_full", keyword_home).receive()
    assert report["error"].startswith("StorageError") and "space" in report["error"]
    assert report["backup"].startswith("StorageError")
    assert (report["found"], bool(report["problems"]), report["afterwards"]) == (1, True, ["ok", 1, True])
    with Hub.open(keyword_home) as hub:
        assert set(report["stored"]) < set(contents(hub))
        assert (len(contents(hub)), hub.check()) == (len(report["stored"]) + 2, [])
    assert list((keyword_home / "backups").iterdir()) == []


def test_a_read_only_folder_gives_a_clear_error_and_recovers(start):
    with tempfile.TemporaryDirectory() as folder:  # not under pytest's own, which only its owner can enter
        Path(folder, "config.yaml").write_text("embedding: {model: null}\n", encoding="utf-8")
        child = start("read_only", folder)
        existing, new = child.receive(), child.receive()
        assert child.wait() == 0
        assert existing.startswith("StorageError") and "writable" in existing
        assert new.startswith("StorageError") and "Permission denied" in new
        with Hub.open(folder) as hub:
            hub.remember("The lamp is brass")
            assert contents(hub) == ["The kettle is copper", "The lamp is brass"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"not a database" * 100 + data[1400:],
        lambda data: data[: len(data) // 2],
        lambda data: data[:4096] + b"\xff" * 8192 + data[12288:],
    ],
    ids=["header", "cut short", "pages"],
)
def test_a_damaged_file_is_named_and_a_backup_brings_it_back(keyword_hub, home, clock, damage):
    keyword_hub.remember("The kettle is copper")
    backup = keyword_hub.backup()
    keyword_hub.close()
    (home / "memory.db").write_bytes(damage((home / "memory.db").read_bytes()))

    with pytest.raises(StorageError, match=r"damaged.*memtether restore"), Hub.open(home, clock=clock) as hub:
        hub.memories()
    assert Hub.restore_backup(backup, home).exists()
    with Hub.open(home, clock=clock) as hub:
        assert (contents(hub), hub.check()) == (["The kettle is copper"], [])


def test_a_backup_taken_during_writes_is_whole(keyword_hub, tmp_path):
    stored, stop = [keyword_hub.remember("Crate 0 is full").id], threading.Event()

    def write():
        while not stop.is_set():
            stored.append(keyword_hub.remember("The crate is full", namespace=str(len(stored))).id)

    writer = threading.Thread(target=write)
    writer.start()
    try:
        backups = [(list(stored), keyword_hub.backup()) for _ in range(4)]
    finally:
        stop.set()
        writer.join()
    acknowledged, backup = backups[-1]
    Hub.restore_backup(backup, tmp_path / "second")
    with Hub.open(tmp_path / "second", model="off") as hub:
        assert all(hub.get(id) for id in acknowledged)
        assert hub.check() == []
    assert os.name != "posix" or backup.stat().st_mode & 0o077 == 0


def test_a_running_hub_follows_a_restore_which_can_itself_be_taken_back(keyword_hub, home):
    keyword_hub.remember("The kettle is copper")
    backup = keyword_hub.backup()
    keyword_hub.remember("The lamp is brass")
    assert keyword_hub.search("lamp")

    previous = Hub.restore_backup(backup, home)
    keyword_hub.remember("The rug is wool")
    assert [len(keyword_hub.search(word)) for word in ("kettle", "lamp", "rug")] == [1, 0, 1]

    Hub.restore_backup(previous, home)
    assert [len(keyword_hub.search(word)) for word in ("kettle", "lamp", "rug")] == [1, 1, 0]


def test_a_restore_keeps_todays_tokens(keyword_hub, home):
    _, stolen = keyword_hub.create_token("laptop")
    backup = keyword_hub.backup()
    keyword_hub.revoke_token("laptop")
    _, fresh = keyword_hub.create_token("desktop")
    Hub.restore_backup(backup, home)
    assert keyword_hub.authenticate(fresh).caller.name == "desktop"
    with pytest.raises(Unauthorized):
        keyword_hub.authenticate(stolen)


@pytest.mark.parametrize("data", [None, b"", b"Dear diary" * 500])
def test_a_bad_backup_changes_nothing(keyword_hub, home, tmp_path, data):
    keyword_hub.remember("The kettle is copper")
    if data is not None:
        (tmp_path / "backup.db").write_bytes(data)
    with pytest.raises(InvalidInput, match=r"backup\.db"):
        Hub.restore_backup(tmp_path / "backup.db", home)
    assert contents(keyword_hub) == ["The kettle is copper"]


def test_a_backup_never_overwrites_a_file(keyword_hub, home):
    with pytest.raises(InvalidInput, match="exists"):
        keyword_hub.backup(home / "memory.db")


def test_a_home_in_a_synced_folder_is_warned_of(tmp_path):
    with Hub.open(tmp_path / "Dropbox" / "memory", model="off") as hub:
        assert "Dropbox" in hub.health().problems[0]


@pytest.mark.skipif(sys.platform != "linux", reason="The memory cap is Linux's.")
def test_input_past_a_limit_is_refused_under_a_memory_cap(start, keyword_home):
    report = start("past_limits", keyword_home).receive()
    assert all(each.startswith(("TooLarge", "InvalidInput")) and len(each) < 200 for each in report["refused"]), report
    assert report["accepted"] == ["ok"] * 3
