"""SIGKILL at random moments. `MEMTETHER_KILLS=200 pytest tests/faults/test_kills.py` is the long run."""

import json
import os
import random
import signal

import pytest

from memtether import Hub
from memtether.store.sqlite import migrate

KILLS_EACH = int(os.environ.get("MEMTETHER_KILLS", "12")) // 4
SLOW_MIGRATION = """
    CREATE TABLE ballast AS
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 200000) SELECT i FROM n;
    UPDATE memories SET confidence = confidence / 2;
    DROP TABLE ballast
"""


@pytest.fixture
def kills(start, keyword_home):
    """Yields, after each kill, what the process had acknowledged."""
    parent, moments = start("doomed", keyword_home), random.Random(7)

    def run(role, home_for=lambda number: keyword_home):
        for number in range(KILLS_EACH):
            home = home_for(number)
            parent.send(json.dumps([role, str(home), f"k{number}", moments.uniform(0, 0.15)]))
            told = []
            while not isinstance(line := parent.receive(), dict):
                told.append(line)
            assert line == {"signal": signal.SIGKILL}
            with Hub.open(home) as hub:
                yield hub, told
                assert hub.check() == []

    return run


def test_every_acknowledged_write_is_there(kills):
    acknowledged = []
    for hub, ids in kills("writes"):
        acknowledged += ids
        assert ids
        assert all(hub.get(id).content.endswith("is full") for id in acknowledged)
        assert all(hub.search("locker", hub.get(id).namespace) for id in ids)


def test_every_acknowledged_message_is_captured_once(kills):
    for hub, namespaces in kills("capture"):
        assert namespaces
        for namespace in namespaces:
            (hit,) = hub.search("locker", namespace)
            assert len(hub.sources(hit.memory.id)) == 1
        with hub._engine.database.read() as db:
            assert db.execute("SELECT message FROM capture_log GROUP BY 1 HAVING count(*) > 1").fetchall() == []


def test_an_interrupted_import_resumes(kills):
    for hub, namespaces in kills("importing"):
        for name in namespaces[-1:]:
            texts = [f"Remember that locker {name}x{number} is mine." for number in range(12)]
            hub.import_messages([{"id": str(number), "text": text} for number, text in enumerate(texts)], name)
        for name in namespaces:
            (record,) = [each for each in hub.imports() if each.namespace == name]
            assert (record.messages, record.memories, record.finished_at is not None) == (12, 12, True)
            assert len(hub.search_messages("locker", name, top_k=100)) == 12
        assert hub.health().queued_messages == 0


def test_an_interrupted_migration_is_applied_once(kills, tmp_path, monkeypatch):
    present, extra = list(migrate.MIGRATIONS), tmp_path / "next.sql"
    extra.write_text(SLOW_MIGRATION, encoding="utf-8")

    def old_home(number):
        monkeypatch.setattr(migrate, "MIGRATIONS", present)
        with Hub.open(tmp_path / f"old{number}", model="off") as hub:
            hub.remember("The kettle is copper")
        monkeypatch.setattr(migrate, "MIGRATIONS", [*present, extra])
        return hub.home

    for hub, _ in kills("migration", old_home):
        assert [memory.confidence for memory in hub.memories()] == [0.5]
        assert (hub.home / "backups" / f"memory-format-{len(present)}.db").exists()
