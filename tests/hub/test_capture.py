import json
import logging

import pytest

from memtether import Hub
from memtether.capture import Extractor
from memtether.engine.llm import Llm
from memtether.errors import Forbidden, NotFound


@pytest.fixture
def hear(hub, clock):
    def observe(*texts):
        for text in texts:
            clock.advance(days=1)
            hub.observe(text, conversation=text)

    return observe


def logged(hub, statement):
    with hub._engine.database.read() as db:
        return [tuple(row) for row in db.execute(statement)]


def given(hub, text):
    return " ".join(hit.memory.content for hit in hub.context(text).hits)


def gave_way(hub, words):
    """Whether the memory with these words was stored, and is now superseded or in the queue."""
    return any(words in each.old.content for each in hub.conflicts() + hub.conflicts(resolved=True))


def test_rewordings_are_one_memory_with_three_sources(hub, hear):
    hear("I prefer tabs", "Tabs are my preference", "I like tabs for indenting")
    (memory,) = hub.memories()
    assert len(hub.sources(memory.id)) == 3


@pytest.mark.parametrize(
    ("first", "second", "question", "stale", "fresh"),
    [
        ("I love olives", "I hate olives", "Do I like olives?", "love", "hate"),
        ("My editor is Vim", "My editor is now Zed", "Which editor do I use?", "Vim", "Zed"),
        ("I own a kayak", "I sold my kayak", "What about my kayak?", "own", "sold"),
        ("I live in Beijing", "我搬到上海了", "我搬到哪里了？", "Beijing", "上海"),
        ("采用 Redis 做缓存层", "缓存还是用 Memcached，查过了性能更好", "缓存用什么？", "Redis", "Memcached"),
    ],
    ids=["reversal", "stale twin", "ending", "two languages", "decision"],
)
def test_a_change_of_mind_gives_only_the_newer(hub, hear, first, second, question, stale, fresh):
    hear(first, second)
    assert gave_way(hub, stale)
    assert fresh in given(hub, question)
    assert stale not in given(hub, question)


def test_finished_progress_gives_way_to_its_next_state(hub, clock):
    hub.remember("The payment module is half done", "progress", confidence=0.8)
    clock.advance(days=3)
    hub.remember("The payment module is finished", "progress", confidence=0.8)
    assert gave_way(hub, "half done")


def test_an_allergy_in_chinese_reaches_a_request_in_english(hub, hear):
    hear("我对花生过敏")
    assert "花生" in given(hub, "suggest a snack")


@pytest.mark.parametrize("order", [1, -1])
def test_imported_messages_settle_by_their_dates_in_either_order(hub, order):
    messages = [
        {"id": "1", "text": "My editor is Vim", "time": "2026-03-01T10:00:00Z"},
        {"id": "2", "text": "My editor is now Zed", "time": "2026-06-01T10:00:00Z"},
    ]
    for message in messages[::order]:
        hub.import_messages([message])
    assert [memory.content for memory in hub.memories()] == ["My editor is now Zed"]
    assert [memory.content for memory in hub.memories(valid_at="2026-04-01")] == ["My editor is Vim"]
    assert hub.import_messages(messages).already_known == 2


def test_a_resent_message_is_captured_once_and_logged_under_the_client_that_heard_it(keyword_hub):
    for _ in range(8):
        keyword_hub.as_client("first").turn("Remember that we deploy on Tuesdays.", key="k", conversation="chat")
    (hit,) = keyword_hub.as_client("second").search("deploy")
    assert (hit.memory.source, len(keyword_hub.sources(hit.memory.id))) == ("first", 1)
    assert logged(keyword_hub, "SELECT action, client, by_model FROM edit_log") == [("created", "first", 0)]


def test_an_untidy_llm_loses_nothing(keyword_hub, monkeypatch):
    import httpx

    def answer(content):
        return httpx.Response(200, json={"choices": [{"message": {"content": content}}]})

    replies = [answer('Notes {draft}: {"facts":["likes tea"]}'), answer('{"facts":["li'), httpx.Response(401)]
    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", lambda *_: replies.pop(0))
    keyword_hub.configure({"llm.base_url": "http://127.0.0.1/v1", "llm.model": "any", "llm.judge": False})
    for number, text in enumerate(["I like tea", "Remember that I play the oboe.", "Remember that my cat is Miso."]):
        keyword_hub.turn(text, key=str(number), conversation=str(number))
        assert keyword_hub.capture_pending() == 1

    stored = json.dumps([memory.content for memory in keyword_hub.memories()])
    assert (replies, [word in stored for word in ("tea", "oboe", "Miso")]) == ([], [True] * 3)
    assert "401" in keyword_hub.health().problems[0]


def test_the_llm_is_shown_no_contact_detail_and_nothing_private(keyword_hub, monkeypatch):
    shown = []
    monkeypatch.setattr(Llm, "extract", lambda _, text, said_at: shown.append(text) or [])
    keyword_hub.configure({"llm.base_url": "http://127.0.0.1/v1", "privacy.private_clients": ["local"]})
    for client, text in (("local", "I see a therapist"), ("chat", "My phone is 13812345678"), ("chat", "I like tea")):
        keyword_hub.as_client(client).turn(text, key=text, conversation=text)
        keyword_hub.capture_pending()
    assert shown == ["I like tea"]


def break_capture(patch, on=""):
    extract = Extractor.extract

    def broken(self, messages, settings):
        if bad := [message.text for message in messages if on in message.text]:
            raise RuntimeError(bad)
        return extract(self, messages, settings)

    patch.setattr(Extractor, "extract", broken)


def test_dead_capture_shows_in_health_and_its_backlog_is_worked_off(keyword_hub, home, clock, monkeypatch):
    keyword_hub.remember("The garage code is on the fridge")
    with monkeypatch.context() as patch:
        break_capture(patch)
        for thing in ("oboe", "kayak", "greenhouse"):
            clock.advance(hours=8)
            keyword_hub.turn(f"Remember that I have a {thing}.", key=thing, conversation=thing)
            assert keyword_hub.context("garage code").hits
    with Hub.open(home, clock=clock) as other_process:
        health = other_process.health()
    assert (health.ok, health.queued_messages) == (False, 3)
    assert "Capture is failing" in health.problems[0]
    assert "Remember" not in str(health)

    clock.advance(hours=1)
    assert keyword_hub.search("kayak")
    assert (keyword_hub.health().ok, len(keyword_hub.memories())) == (True, 4)


def test_the_worker_outlives_a_message_that_always_fails(keyword_hub, clock, monkeypatch, eventually, caplog):
    break_capture(monkeypatch, on="poison")
    keyword_hub.configure({"extraction.batch_window_seconds": 0, "extraction.drain_budget_seconds": 0})
    for text in ("Remember the poison ivy by the shed.", "Remember that I have a kayak."):
        keyword_hub.turn(text, key=text, conversation=text)
    keyword_hub.start_worker()
    eventually(lambda: clock.advance(minutes=20) or keyword_hub.health().queued_messages == 1)
    assert ["kayak" in memory.content for memory in keyword_hub.memories()] == [True]
    assert any(record.exc_info for record in caplog.records if record.levelno == logging.ERROR)


def test_a_reject_is_logged_with_its_reason_and_can_be_rescued(hub):
    hub.configure({"memory.confidence_threshold": 1, "memory.suggestion_threshold": 1})
    assert hub.observe("The blue bins go out on Thursday") == []
    ((id, outcome, reason),) = logged(hub, "SELECT id, outcome, reason FROM capture_log")
    assert (outcome, bool(reason)) == ("rejected", True)

    memory = hub.rescue(id)
    assert hub.rescue(id).id == memory.id
    assert [message.text for message in hub.sources(memory.id)] == [memory.content]
    assert logged(hub, "SELECT label != 'none' FROM capture_labels") == [(True,)]


def test_capture_learns_from_a_label_until_it_is_taken_back(hub):
    text = "My favourite colour is green"
    assert hub.observe(text, "first")
    ((id,),) = logged(hub, "SELECT id FROM capture_log")
    hub.label_capture(id, keep=False)
    assert hub.observe(text, "second") == []
    hub.label_capture(id, keep=None)
    assert hub.observe(text, "third")


def test_only_the_owner_reviews_and_only_what_is_logged(keyword_hub):
    with pytest.raises(NotFound):
        keyword_hub.rescue(7)
    with pytest.raises(Forbidden):
        keyword_hub.as_client("chat").label_capture(7, keep=True)
