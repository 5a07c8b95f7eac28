import itertools

import pytest

ASKS = "Ask the user"


@pytest.fixture
def turn(hub, clock):
    hub.remember("We use Redis for the cache layer", "decision")
    clock.advance(days=1)
    hub.remember("We use Memcached for the cache layer", "decision")
    assert len(hub.conflicts()) == 1
    keys = itertools.count()

    def say(text, conversation="chat", key=None):
        clock.advance(minutes=1)
        return hub.as_client("chat").turn(text, key=key or str(next(keys)), conversation=conversation).text

    return say


def stores(hub):
    return sorted(memory.content.split()[2] for memory in hub.memories())


@pytest.mark.parametrize(
    ("reply", "left"),
    [("Memcached", ["Memcached"]), ("Redis", ["Redis"]), ("用后者", ["Memcached"]), ("both", ["Memcached", "Redis"])],
)
def test_a_plain_reply_resolves_the_conflict_that_was_asked_about(hub, turn, reply, left):
    assert ASKS in turn("What do we use for the cache layer?")
    turn(reply)
    assert (stores(hub), hub.conflicts()) == (left, [])


def test_an_unrelated_reply_resolves_nothing_and_the_question_is_not_repeated(hub, turn):
    turn("What do we use for the cache layer?")
    turn("How long should pasta boil?")
    turn("Memcached")
    assert len(hub.conflicts()) == 1
    again = turn("What do we use for the cache layer?", "another chat")
    assert ("Memcached" in again, "Redis" in again, ASKS in again) == (True, False, False)


def test_an_unanswered_question_comes_back_after_a_week(hub, turn, clock):
    turn("What do we use for the cache layer?")
    clock.advance(days=7)
    assert ASKS in turn("What do we use for the cache layer?", "another chat")
    turn("I already told you, we moved to Memcached", "another chat")
    assert [each.decided_by for each in hub.conflicts(resolved=True)] == ["user"]


def test_what_is_said_beside_an_answer_is_kept(hub, turn):
    turn("What do we use for the cache layer?")
    turn("Memcached. Remember: I am allergic to peanuts.")
    hub.capture_pending()
    assert hub.conflicts() == []
    assert any("peanuts" in memory.content for memory in hub.memories())


def test_a_reply_in_another_conversation_resolves_nothing(hub, turn):
    turn("What do we use for the cache layer?")
    turn("Redis", "another chat")
    assert len(hub.conflicts()) == 1


def test_a_retried_turn_asks_the_same_question(turn):
    first, second = (turn("What do we use for the cache layer?", key="same") for _ in range(2))
    assert ASKS in first
    assert second == first
