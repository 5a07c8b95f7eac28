import contextlib
import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from memtether import Hub
from memtether.engine import comparison
from memtether.errors import StorageError


def test_sixteen_processes_start_on_a_new_home_and_one_correction_wins(start, home):
    winner, exit_codes = map(json.loads, start("crowd", home, 16).stdout)
    assert exit_codes == [0] * 16
    with Hub.open(home, model="off") as hub:
        expected = [f"Locker p{child}x{number} is full" for child in range(16) for number in range(4)]
        assert sorted(memory.content for memory in hub.memories(hub.namespaces())) == sorted([winner, *expected])
        assert hub.check() == []


def test_a_write_overtaken_by_the_same_statement_leaves_its_version_alone(keyword_hub, clock, monkeypatch):
    overtaking = []

    def slow_batch(*arguments):
        monkeypatch.setattr(comparison, "Batch", batch)
        clock.advance(seconds=1)
        overtaking.append(keyword_hub.remember("The lockers are by the door"))
        return batch(*arguments)

    batch = comparison.Batch
    monkeypatch.setattr(comparison, "Batch", slow_batch)
    late = keyword_hub.remember("The lockers are by the door")
    assert (late.id, late.version, late.valid_from) == (overtaking[0].id, 1, overtaking[0].valid_from)


@contextlib.contextmanager
def write_lock(home):
    with contextlib.closing(sqlite3.connect(home / "memory.db", isolation_level=None)) as db:
        db.execute("BEGIN IMMEDIATE")
        yield


def test_a_write_waits_for_the_lock_while_reads_go_on(keyword_hub, home, clock):
    keyword_hub.remember("The kettle is copper")
    keyword_hub.turn("Remember that I play the oboe.", key="1", conversation="chat")
    clock.advance(days=1)  # so that housekeeping is due too
    with ThreadPoolExecutor() as pool:
        with write_lock(home):
            write = pool.submit(keyword_hub.remember, "The lamp is brass")
            assert keyword_hub.search("kettle")
            assert keyword_hub.context("kettle").hits
            assert wait([write], timeout=3).not_done
        assert write.result().content == "The lamp is brass"
    assert keyword_hub.search("oboe")


def test_a_lock_that_is_never_released_gives_a_clear_error(keyword_hub, home):
    keyword_hub.configure({"storage.busy_timeout_seconds": 0.1})
    with Hub.open(home) as hub, write_lock(home), pytest.raises(StorageError, match="busy_timeout_seconds"):
        hub.remember("The lamp is brass")


def test_threads_of_two_hubs_capture_each_message_once(keyword_hub, home, clock):
    def chat(hub, number):
        hub.turn(f"Remember that I play instrument {number}.", key=str(number), conversation="c", namespace=str(number))
        hub.capture_pending()
        return hub.search("instrument", str(number))

    with Hub.open(home, clock=clock) as second, ThreadPoolExecutor(6) as pool:
        found = list(pool.map(chat, [keyword_hub, second] * 12, [number // 2 for number in range(24)]))
    assert [len(hits) for hits in found] == [1] * 24
    with keyword_hub._engine.database.read() as db:
        assert [outcome for (outcome,) in db.execute("SELECT outcome FROM capture_log")] == ["created"] * 12
