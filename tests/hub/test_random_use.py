import contextlib
import itertools
import os
import random
from datetime import timedelta

import pytest

from memtether.errors import Forbidden, InvalidInput, StaleVersion
from memtether.models import ImportedMemory

SEEDS = int(os.environ.get("MEMTETHER_SEEDS", "3"))


def act(hub, clock, chance, ids):
    """Do one thing that a person or a model might."""
    who = chance.choice([hub, hub, hub.as_client("agent")])
    text = f"The {chance.choice(['cache', 'queue'])} is {chance.choice(['A', 'B', 'C', 'perhaps D', 'now E'])}"
    when = chance.choice([None, clock.now + timedelta(days=chance.randint(-9, 4))])
    confidence, pinned = chance.choice([0.8, 1]), chance.random() < 0.1
    actions = [lambda: who.remember(text, "progress", None, confidence, when, pinned=pinned)] * 4
    actions += [lambda: hub.import_records([ImportedMemory(text, "fact", when)])]
    actions += [lambda: clock.advance(days=chance.choice([1, 1, 3, 31]))] * 2
    if ids:
        id = chance.choice(ids)
        actions += [lambda: who.correct(id, text, when), lambda: hub.retire(id, when), lambda: hub.restore(id)]
        actions += [lambda: who.retire(id)]
        actions += [chance.choice([lambda: hub.archive(id), lambda: hub.update(id, namespace="other")])]
    if pending := hub.conflicts():
        resolution = chance.choice(["keep_new", "keep_old", "keep_both", "merge"])
        merged = text if resolution == "merge" else None
        actions += [lambda: hub.resolve(chance.choice(pending).id, resolution, merged)] * 2
    if resolved := hub.conflicts(resolved=True):
        actions += [lambda: hub.undo(chance.choice(resolved).id)] * 2
    if imports := hub.imports():
        actions += [lambda: hub.undo_import(chance.choice(imports).id)] * (chance.random() < 0.3)
    with contextlib.suppress(StaleVersion, Forbidden, InvalidInput):
        chance.choice(actions)()


@pytest.mark.parametrize("seed", range(SEEDS))
def test_no_sequence_of_actions_leaves_the_store_at_odds_with_itself(ruled_hub, clock, seed):
    hub, chance, both, ids = ruled_hub, random.Random(seed), ["personal", "other"], []
    for _ in range(80):
        act(hub, clock, chance, ids)
        pending, active = hub.conflicts(both), hub.memories(both)
        with hub._engine.database.read() as db:
            ids = [id for (id,) in db.execute("SELECT id FROM memories ORDER BY key")]

        sides = [side for conflict in pending for side in (conflict.old, conflict.new)]
        assert {side.status for side in sides} <= {"active"}
        assert {side.id for side in sides} == {memory.id for memory in active if memory.disputed}
        assert len({frozenset((each.old.id, each.new.id)) for each in pending}) == len(pending)

        holding = {memory.id: memory.content for memory in hub.memories(both, valid_at=clock.now)}
        current = hub.memories(both, include_archived=True)
        assert holding == {memory.id: memory.content for memory in current if memory.valid_from <= clock.now}

        # Some memory is always left to give: those in dispute cannot all hold each other back.
        for subject in ("cache", "queue"):
            about = [each for each in hub.memories() if subject in each.content and each.valid_from <= clock.now]
            if about and all(subject in side.content for side in sides):
                assert not all(each.challenged for each in about)
    for id in ids:
        believed = sorted((v for v in hub.history(id) if v.recorded_to is None), key=lambda v: v.valid_from)
        assert all(first.valid_to <= second.valid_from for first, second in itertools.pairwise(believed))
    assert hub.check() == []
