import os
import subprocess
import sys

from memtether import Hub
from memtether.models import ImportedMessage


def test_a_clock_that_steps_back_is_named_and_recorded_time_moves_only_forward(keyword_hub, home, clock):
    memory = keyword_hub.remember("The kettle is copper")
    keyword_hub.turn("Remember that I play the oboe.", key="1", conversation="chat")
    clock.advance(days=-3)
    with Hub.open(home, clock=clock) as hub:
        corrected = hub.correct(memory.id, "The kettle is steel")
        hub.remember("The lamp is brass")
        assert corrected.recorded_from >= memory.recorded_from
        assert [len(hub.search(word)) for word in ("steel", "lamp", "oboe")] == [1, 1, 1]
        assert "clock" in hub.health().problems[0]
        clock.advance(days=4)
        assert hub.health().ok


def test_with_a_zone_set_results_depend_on_neither_the_machines_zone_nor_its_code_page(keyword_hub):
    keyword_hub.configure({"extraction.trigger_keywords": ["记住"], "timezone": "Asia/Shanghai"})
    keyword_hub.remember("我住在北京 near the café", valid_from="2026-02-28T16:00Z")
    machines = [
        {"TZ": "UTC0"},
        {"TZ": "PST8", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": "cp1252"},
    ]
    command = [sys.executable, "-m", "memtether", "search", "near", "--valid-at", "2026-03-01"]
    outputs = [subprocess.check_output(command, env=os.environ | machine).decode() for machine in machines]
    assert outputs[0] == outputs[1]
    assert "2026-03-01 00:00" in outputs[0] and "我住在北京 near the café" in outputs[0]


def sizes(hub, *tables):
    with hub._engine.database.read() as db:
        return [db.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in tables]


def test_logs_messages_and_blocks_have_retention_and_imports_stay(keyword_hub, clock):
    logs = ("capture_log", "recall_log", "recall_hits", "q_log", "edit_log")
    keyword_hub.import_records([ImportedMessage("Where is Xochimilco?")])
    (memory,) = keyword_hub.observe("Remember that I play the oboe.")
    keyword_hub.feedback(memory.id, 1)
    keyword_hub.turn("Do I play the oboe?", key="1", conversation="chat")
    keyword_hub.capture_pending()
    assert all(sizes(keyword_hub, *logs))

    clock.advance(days=91)
    keyword_hub.memories()
    assert sizes(keyword_hub, *logs, "messages", "turns") == [0, 0, 0, 0, 0, 3, 1]
    clock.advance(days=640)
    assert keyword_hub.get(memory.id).content == memory.content
    assert sizes(keyword_hub, "messages", "turns", "turn_memories") == [1, 0, 0]


def test_compaction_gives_space_back(keyword_hub, home, clock):
    def size():
        return sum(path.stat().st_size for path in home.glob("memory.db*"))

    keyword_hub.compact()
    empty = size()
    keyword_hub.observe("```\n" + " ".join(f"line{number}" for number in range(30_000)) + "\n```")
    clock.advance(days=181)
    saved = keyword_hub.compact()
    assert saved > 300_000
    assert size() < empty + 30_000
