from datetime import timedelta

import pytest

from memtether import Hub
from memtether.models import ImportedMemory


@pytest.fixture
def hub(keyword_hub):
    return keyword_hub


@pytest.mark.parametrize(
    ("type", "days"), [("fact", 180), ("preference", 365), ("decision", 730), ("progress", 30), ("constraint", 730)]
)
def test_each_type_is_archived_after_its_ttl(hub, clock, type, days):
    memory = hub.remember("The orchard needs pruning", type)
    clock.advance(days=days - 1)
    assert hub.search("orchard")
    clock.advance(days=1)
    assert (hub.search("orchard"), hub.memories(), hub.context("orchard").text) == ([], [], "")
    assert hub.search("orchard", include_archived=True)[0].memory.status == "archived"
    assert hub.search("orchard", valid_at=memory.valid_from)


@pytest.mark.parametrize(
    ("use", "status"),
    [
        (lambda hub, memory: hub.remember(memory.content), "active"),
        (lambda hub, memory: hub.feedback(memory.id, 1), "active"),
        (lambda hub, memory: hub.feedback(memory.id, 0), "archived"),
        (lambda hub, memory: hub.context("orchard"), "archived"),
        (lambda hub, memory: hub.as_client("bot").remember(memory.content), "archived"),
    ],
    ids=["confirmed", "useful", "useless", "only shown", "echoed by a model"],
)
def test_what_renews_a_ttl(hub, clock, use, status):
    memory = hub.remember("The orchard needs pruning")
    clock.advance(days=100)
    use(hub, memory)
    clock.advance(days=100)
    assert hub.get(memory.id).status == status


def test_use_as_a_standing_memory_renews_it(hub, clock):
    rule = hub.remember("Never deploy on Fridays", "constraint")
    for _ in range(3):
        clock.advance(days=500)
        assert [hit.memory.id for hit in hub.context("hello").hits] == [rule.id]


def test_a_pinned_memory_never_expires_and_gets_a_full_ttl_once_unpinned(hub, clock):
    memory = hub.remember("The orchard needs pruning", pinned=True)
    clock.advance(days=5000)
    hub.update(memory.id, pinned=False)
    clock.advance(days=179)
    assert hub.get(memory.id).status == "active"


@pytest.mark.parametrize("action", ["archive", "retire"])
def test_restore_brings_a_memory_back_with_a_fresh_ttl(hub, clock, action):
    memory = hub.remember("The orchard needs pruning")
    clock.advance(days=170)
    getattr(hub, action)(memory.id)
    hub.restore(memory.id)
    clock.advance(days=170)
    assert [(hit.memory.id, hit.memory.valid_to) for hit in hub.search("orchard")] == [(memory.id, None)]


def test_saying_an_archived_statement_again_revives_it(hub, clock):
    memory = hub.remember("The orchard needs pruning")
    clock.advance(days=200)
    again = hub.remember(memory.content)
    assert (again.id, again.status) == (memory.id, "active")


def test_an_archived_memory_still_ends_on_its_date(hub, clock):
    memory = hub.remember("The orchard is leased", valid_to=clock.now + timedelta(days=300))
    hub.archive(memory.id)
    clock.advance(days=301)
    assert hub.memories(include_archived=True) == []


def test_an_import_gets_a_full_ttl_unless_it_is_progress(hub, clock):
    long_ago = clock.now - timedelta(days=400)
    records = [
        ImportedMemory("The well is deep", "fact", long_ago),
        ImportedMemory("Dug a ditch", "progress", long_ago),
    ]
    hub.import_records(records)
    assert [memory.type for memory in hub.memories()] == ["fact"]


def test_a_changed_ttl_applies_at_once(hub, clock):
    hub.remember("The orchard needs pruning")
    clock.advance(days=10)
    assert hub.memories()
    hub.configure({"memory.ttl_policy.fact": "1w"})
    assert hub.memories() == []


def test_the_worker_captures_and_keeps_house_with_no_call_made(hub, home, clock, eventually):
    def statuses():
        with hub._engine.database.read() as db:
            return [status for (status,) in db.execute("SELECT status FROM memories")]

    hub.configure({"extraction.batch_window_seconds": 0})
    hub.turn("Remember that the orchard is on the north slope.", key="1", conversation="chat")
    with Hub.open(home, clock=clock) as service:
        service.start_worker()
        eventually(lambda: statuses() == ["active"])
        clock.advance(days=800)
        eventually(lambda: statuses() == ["archived"])


def test_correcting_only_the_date_moves_the_start_either_way_and_costs_no_q_value(keyword_hub):
    hub = keyword_hub
    home = hub.remember("I live in Leeds.", valid_from="2010-01-01")
    q_value = hub.correct(home.id, "I live in York.", valid_from="2015-01-01").q_value
    for year in (2012, 2020):
        moved = hub.correct(home.id, "I live in York.", valid_from=f"{year}-01-01")
        assert (moved.valid_from.year, moved.q_value) == (year, q_value)
        assert [each.content for each in hub.memories(valid_at=f"{year - 1}-06-01")] == ["I live in Leeds."]
