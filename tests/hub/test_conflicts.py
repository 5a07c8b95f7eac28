import itertools
from datetime import UTC, datetime, timedelta

import pytest

from memtether.errors import InvalidInput, NotFound, StaleVersion
from memtether.models import ImportedMemory


@pytest.fixture
def hub(ruled_hub):
    return ruled_hub


@pytest.fixture
def say(hub, clock):
    def remember(content, **options):
        clock.advance(hours=1)
        return hub.remember(content, **options)

    return remember


def active(hub, *namespace, **times):
    return sorted(memory.content for memory in hub.memories(*namespace, **times))


def injected(hub, text="cache"):
    return [hit.memory.content for hit in hub.context(text).hits]


def month(number):
    return datetime(2026, number, 1, tzinfo=UTC)


def test_a_stale_version_is_refused(hub, say):
    cache = say("The cache is Redis")
    hub.correct(cache.id, "The cache is Valkey", expected_version=1)
    with pytest.raises(StaleVersion, match="version 2"):
        hub.correct(cache.id, "The cache is Memcached", expected_version=1)
    with pytest.raises(StaleVersion):
        hub.retire(cache.id, expected_version=1)
    assert active(hub) == ["The cache is Valkey"]


def test_the_later_statement_supersedes_and_the_two_are_linked(hub, say):
    old, new = say("The cache is Redis", confidence=0.8), say("The cache is Memcached")
    old = hub.get(old.id)
    assert (old.status, old.superseded_by, old.valid_to) == ("superseded", new.id, new.valid_from)
    assert hub.conflicts() == []
    assert [each.resolved_by for each in hub.conflicts(resolved=True)] == ["auto"]


@pytest.mark.parametrize(
    ("old", "new_content"),
    [({}, "Memcached"), ({"confidence": 0.5, "pinned": True}, "Memcached"), ({"pinned": True}, "now Memcached")],
    ids=["both confident", "pinned", "announced against a pin"],
)
def test_a_person_decides_and_until_then_only_the_newer_is_injected(hub, say, old, new_content):
    say("The cache is Redis", **old)
    new = say(f"The cache is {new_content}")
    assert [memory.disputed for memory in hub.memories()] == [True, True]
    assert len(hub.conflicts()) == 1
    assert injected(hub) == [new.content]


def test_a_doubtful_conflict_withholds_neither_side(hub, say):
    say("The cache is Redis", type="constraint")
    say("The cache is perhaps Memcached")
    assert [each.doubtful for each in hub.conflicts()] == [True]
    assert sorted(injected(hub)) == active(hub)
    assert "The cache is Redis" in injected(hub, "Explain DNS")


def test_an_announced_change_is_applied_whatever_the_confidences_and_can_be_undone(hub, say):
    say("The cache is Redis")
    say("The cache is now Memcached")
    (change,) = hub.conflicts(resolved=True)
    assert (active(hub), change.decided_by) == (["The cache is now Memcached"], "auto")
    hub.undo(change.id)
    assert len(active(hub)) == 2


def test_announcing_the_newer_side_settles_its_conflict(hub, say):
    say("The cache is Redis")
    say("The cache is Memcached")
    say("The cache is now Memcached")
    assert (active(hub), hub.conflicts()) == (["The cache is Memcached"], [])
    hub.undo(hub.conflicts(resolved=True)[0].id)
    assert len(hub.conflicts()) == 1


def test_undo_in_a_chain_leaves_a_pair_with_what_holds_now(hub, say):
    for port in (8080, 9090, 7070):
        say(f"The port is {port}", confidence=0.8)
    undone = hub.undo(hub.conflicts(resolved=True)[-1].id)
    assert (undone.old.content, undone.new.content) == ("The port is 8080", "The port is 7070")
    assert (hub.conflicts(), injected(hub, "port")) == ([undone], ["The port is 7070"])
    hub.resolve(undone.id, "keep_old")
    assert active(hub) == ["The port is 8080"]


@pytest.mark.parametrize(("confidence", "pending"), [(0.8, 0), (1, 1)])
def test_a_revived_memory_is_compared_like_any_write(hub, say, clock, confidence, pending):
    old = say("My home is Hangzhou", confidence=confidence)
    new = say("My home is now Shanghai")
    clock.advance(days=1)
    assert hub.restore(old.id).id == old.id
    assert (len(hub.conflicts()), injected(hub, "home")) == (pending, [old.content])
    assert new.content in active(hub, valid_at=clock.now - timedelta(hours=1))


def test_a_memory_that_a_correction_brings_back_is_compared_too(hub, say, clock):
    cache = say("The cache is A")
    say("The cache is now B")
    clock.advance(days=1)
    assert hub.correct(cache.id, "The cache is C", valid_from=clock.now).disputed


def test_a_retired_memory_meets_what_was_said_since(hub, say):
    cache, queue = (say(f"The {subject} is A") for subject in ("cache", "queue"))
    for memory in (cache, queue):
        hub.retire(memory.id)
    say("The cache is B")
    twin = say("The queue is A")
    assert hub.restore(cache.id).disputed
    assert hub.restore(queue.id).id == twin.id


def test_a_revived_memory_meets_its_successor_though_the_judge_sees_no_clash(hub, say):
    old = say("The cache is Redis")
    new = say("The cache is now Memcached")
    hub.correct(new.id, "We cache in Memcached")
    assert hub.restore(old.id).disputed


def test_the_same_statement_merges(hub, say):
    first = say("The cache is Redis", confidence=0.6, tags=["infra"])
    again = say("The cache is Redis", confidence=0.9, tags=["ops"])
    assert (again.id, again.version, again.confidence, again.tags) == (first.id, 1, 0.9, ["infra", "ops"])


def test_namespaces_never_clash(hub, say):
    say("The cache is Redis")
    assert not say("The cache is Memcached", namespace="other").disputed


@pytest.mark.parametrize("values", ["ABCD", "ABAC"])
@pytest.mark.parametrize("route", ["remember", "import", "one import"])
def test_any_order_of_arrival_gives_the_same_present(hub, route, values):
    dated = [(f"The cache is {value}", month(number)) for number, value in enumerate(values, 3)]
    for number, order in enumerate(itertools.permutations(dated)):
        namespace = str(number)
        records = [ImportedMemory(content, "fact", since) for content, since in order]
        if route == "remember":
            for content, since in order:
                hub.remember(content, "fact", namespace, 0.8, since)
        else:
            for batch in [records] if route == "one import" else [[record] for record in records]:
                hub.import_records(batch, namespace)

        assert active(hub, namespace) == [dated[-1][0]], order
        assert hub.conflicts(namespace) == []
        for content, since in dated:
            held = active(hub, namespace, valid_at=since + timedelta(days=1))
            # A statement merged with its own repeat spans whatever turns up between the two afterwards.
            assert held == [content] or (values == "ABAC" and content in held), order


def test_a_confident_late_arrival_is_the_older_side(hub):
    hub.remember("The cache is Memcached", valid_from=month(6))
    late = hub.remember("The cache is Redis", valid_from=month(3))
    assert hub.conflicts()[0].old.id == late.id
    assert injected(hub) == ["The cache is Memcached"]


def test_a_pin_protects_whichever_would_lose(hub):
    hub.remember("The cache is Memcached", confidence=0.8, valid_from=month(6), pinned=True)
    assert hub.remember("The cache is Redis", confidence=0.8, valid_from=month(3)).status == "superseded"

    hub.remember("The queue is Kafka", confidence=0.8, valid_from=month(6))
    late = hub.remember("The queue is NATS", confidence=0.8, valid_from=month(3), pinned=True)
    assert (late.status, late.disputed) == ("active", True)


def test_a_late_arrival_leaves_a_pending_conflict_as_it_is(hub):
    hub.remember("The cache is Redis", valid_from=month(4))
    hub.remember("The cache is Memcached", valid_from=month(6))
    pending = hub.conflicts()
    assert hub.remember("The cache is Varnish", confidence=0.8, valid_from=month(2)).valid_to == month(4)
    assert hub.conflicts() == pending


def test_a_late_arrival_is_ended_by_a_successor_that_has_itself_ended(hub):
    hub.remember("The cache is Redis", valid_from=month(4), valid_to=month(6))
    assert hub.remember("The cache is Varnish", valid_from=month(2)).valid_to == month(4)


def test_saying_the_older_side_again_makes_it_the_newer(hub, say):
    say("The cache is Redis")
    between = say("The cache is Memcached")
    say("The cache is Redis")
    assert injected(hub) == ["The cache is Redis"]

    hub.resolve(hub.conflicts()[0].id, "keep_new")
    assert active(hub) == ["The cache is Redis"]
    assert hub.get(between.id).valid_to > between.valid_from


@pytest.mark.parametrize("confidence", [0.8, 1])
def test_a_change_announced_for_later_leaves_the_older_in_force_until_then(hub, say, clock, confidence):
    say("The cache is Redis")
    say("The cache is Memcached", confidence=confidence, valid_from=clock.now + timedelta(days=7))
    assert injected(hub) == ["The cache is Redis"]
    clock.advance(days=8)
    assert injected(hub) == ["The cache is Memcached"]


@pytest.mark.parametrize(
    ("resolution", "text", "left"),
    [
        ("keep_new", None, ["The cache is Memcached"]),
        ("keep-old", None, ["The cache is Redis"]),
        ("Keep both", None, ["The cache is Memcached", "The cache is Redis"]),
        ("merge", "Redis backs Memcached", ["Redis backs Memcached"]),
    ],
)
def test_each_resolution_and_its_undo(hub, say, clock, resolution, text, left):
    say("The cache is Redis")
    say("The cache is Memcached")
    (conflict,) = hub.conflicts()
    clock.advance(hours=1)

    hub.resolve(conflict.id, resolution, text)
    assert (active(hub), hub.conflicts()) == (left, [])
    assert [(each.disputed, each.q_value) for each in hub.memories()] == [(False, 0.5)] * len(left)
    with pytest.raises(StaleVersion, match="already resolved"):
        hub.resolve(conflict.id, "keep_both")

    clock.advance(hours=1)
    assert hub.undo(conflict.id).resolution is None
    assert active(hub) == ["The cache is Memcached", "The cache is Redis"]
    assert [(each.disputed, each.valid_to) for each in hub.memories()] == [(True, None)] * 2
    assert active(hub, known_at=clock.now - timedelta(minutes=1)) == left
    with pytest.raises(StaleVersion, match="still pending"):
        hub.undo(conflict.id)


@pytest.mark.parametrize(("resolution", "text"), [("flip", None), ("merge", None), ("keep_new", "x"), ("merge", " ")])
def test_a_bad_resolution_changes_nothing(hub, say, resolution, text):
    say("The cache is Redis")
    say("The cache is Memcached")
    before = hub.conflicts()
    with pytest.raises(InvalidInput):
        hub.resolve(before[0].id, resolution, text)
    assert hub.conflicts() == before


@pytest.mark.parametrize(("resolution", "left"), [("keep_new", "C"), ("keep_old", "A")])
def test_a_bulk_decision_and_its_undo(hub, say, resolution, left):
    for value in "ABC":
        say(f"The cache is {value}")
    pending = [conflict.id for conflict in hub.conflicts()]
    with pytest.raises(NotFound):
        hub.resolve_all([*pending, "nonsense"], resolution)
    assert len(hub.conflicts()) == 3

    done = hub.resolve_all(pending, resolution)
    assert (active(hub), hub.conflicts()) == ([f"The cache is {left}"], [])

    hub.undo_all([conflict.id for conflict in done])
    assert len(active(hub)) == 3
    assert {conflict.id for conflict in hub.conflicts()} == set(pending)


def test_an_imports_replacements_are_listed_and_can_all_be_undone(hub):
    records = [ImportedMemory(f"The cache is {value}", "fact", month(n)) for value, n in (("A", 3), ("C", 5), ("B", 4))]
    summary, replaced = hub.import_records(records), hub.conflicts(resolved=True)
    assert summary.replacements == len(replaced)
    hub.undo_all([conflict.id for conflict in reversed(replaced)])
    assert [memory.valid_to for memory in hub.memories()] == [None] * 3


def test_undo_never_brings_back_a_dispute_with_a_memory_that_has_ended(hub, say):
    say("The cache is Redis", confidence=0.8)
    hub.retire(say("The cache is Memcached").id)
    hub.undo(hub.conflicts(resolved=True)[0].id)
    assert (hub.conflicts(), injected(hub)) == ([], ["The cache is Redis"])


def test_undo_is_refused_once_the_loser_has_been_edited(hub, say):
    old = say("The cache is Redis", confidence=0.8)
    say("The cache is Memcached")
    hub.correct(old.id, "The cache is Redis 6")
    with pytest.raises(StaleVersion, match="changed since"):
        hub.undo(hub.conflicts(resolved=True)[0].id)


@pytest.mark.parametrize("action", ["retire", "archive", "erase"])
def test_ending_one_side_ends_the_dispute(hub, say, action):
    say("The cache is Redis")
    getattr(hub, action)(say("The cache is Memcached").id)
    assert (hub.conflicts(), injected(hub)) == ([], ["The cache is Redis"])


def test_undoing_an_import_brings_back_what_it_replaced_unless_the_user_has_moved_on(hub):
    for subject in ("cache", "queue"):
        hub.remember(f"The {subject} is A", valid_from=month(2))
    summary = hub.import_records([ImportedMemory(f"The {each} is B", "fact", month(4)) for each in ("cache", "queue")])
    hub.remember("The queue is C")
    hub.undo_import(summary.id)
    assert active(hub) == ["The cache is A", "The queue is C"]
