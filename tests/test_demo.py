import shutil

import pytest

from memtether import Hub
from memtether.demo import build_demo, demo_home, is_demo
from memtether.errors import InvalidInput
from memtether.home import bundled
from memtether.models import MEMORY_TYPES
from memtether.text import HAN


class Interrupted(Exception):
    pass


def interrupt(done, total):
    raise Interrupted


def test_the_demo_gets_a_home_of_its_own_and_starts_again_if_interrupted(home, embedder, tmp_path, monkeypatch):
    steps = (bundled("sample_data") / "conversations.jsonl").read_bytes().splitlines(keepends=True)
    (tmp_path / "conversations.jsonl").write_bytes(b"".join(steps[:3]))
    monkeypatch.setattr("memtether.demo.bundled", lambda _: tmp_path)
    with pytest.raises(Interrupted):
        build_demo(on_progress=interrupt)
    played = []
    built = build_demo(on_progress=lambda done, total: played.append(done))
    assert played == [1, 2, 3]
    assert (built, is_demo(built), home.exists()) == (demo_home(home), True, False)
    assert build_demo(built, interrupt) == built  # finished, so not played again


def test_the_demo_plays_six_months(built_demo, home):
    with Hub.open(shutil.copytree(built_demo, home)) as hub:
        memories = hub.memories(namespaces := hub.namespaces(), include_archived=True)
        assert len(namespaces) > 1 and len({memory.source for memory in memories}) > 2
        assert {memory.type for memory in memories} == set(MEMORY_TYPES)
        assert {bool(HAN.search(memory.content)) for memory in memories} == {True, False}
        assert any(memory.status == "archived" for memory in memories)
        assert any(memory.q_value > 0.5 for memory in memories)
        assert any(memory.version > 1 and memory.valid_from < memory.recorded_from for memory in memories)
        assert hub.conflicts(namespaces) and hub.conflicts(namespaces, resolved=True)
        assert hub.suggestions(namespaces) and hub.standing_by_namespace()
        recorded = [memory.recorded_from for memory in memories]
        assert (max(recorded) - min(recorded)).days > 150
        asked = next(each for each in hub.episodes("inkstone") if each.conversation == "subscription-backfill")
        assert "row for each billing period" in hub.episode(asked.id).blocks[0].text
        assert (hub.health().problems, hub.check()) == ([], [])


def test_the_demo_never_enters_a_real_home(keyword_hub, home):
    with pytest.raises(InvalidInput, match="real home"):
        build_demo(home)
    assert (keyword_hub.memories(), is_demo(home)) == ([], False)
