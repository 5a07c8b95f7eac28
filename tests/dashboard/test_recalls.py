from datetime import UTC, datetime, timedelta

import pytest

from memtether.analytics import Audit

BACKUPS = "Backups run at 02:00"


@pytest.fixture
def hub(keyword_hub, clock):
    clock.now = datetime.now(UTC) - timedelta(hours=1)  # the dashboard keeps house by the real clock
    return keyword_hub


def texts(app):
    return [each.value for each in app.text]


def test_an_earlier_search_shows_the_words_that_it_returned(visit, hub):
    memory = hub.remember(BACKUPS)
    hub.search("backups")
    hub.correct(memory.id, "Backups run at 04:30")
    assert texts(visit("recalls")) == [f"1. {BACKUPS}", BACKUPS]


def test_a_message_search_shows_its_messages_until_they_are_erased(visit, hub):
    hub.observe("why is the zeppelin build red?", conversation="chat")
    hub.search_messages("zeppelin")
    app = visit("recalls")
    assert texts(app) == ["1. why is the zeppelin build red?"]
    hub.erase_conversation("chat")
    assert texts(app.run()) == []
    assert "Results that are no longer kept: 1." in [each.value for each in app.caption]


def test_a_rating_goes_to_the_recall_on_screen_while_a_client_is_active(visit, hub, clock):
    memory = hub.remember(BACKUPS)
    hub.search("backups")
    app = visit("recalls")
    clock.advance(minutes=1)
    hub.search("when do backups run")
    next(button for button in app.button if button.label.endswith("Useful")).click().run()
    with Audit(hub.home) as audit:
        ((id, query),) = audit.sql("SELECT r.id, query FROM q_log q JOIN recall_log r ON r.id = q.recall").to_numpy()
    assert query == "backups"
    assert id in app.query_params["recall"]
    assert hub.get(memory.id).q_value == pytest.approx(0.55)


def test_the_open_recall_gives_way_to_a_filter_that_leaves_it_out(visit, hub, clock):
    hub.remember(BACKUPS)
    for client in ("codex", "cursor"):
        clock.advance(minutes=1)
        hub.as_client(client).search(f"backups for {client}")
    app = visit("recalls")

    def asked():
        return [client for client in ("codex", "cursor") if any(f"for {client}" in each.value for each in app.html)]

    assert asked() == ["cursor"]
    app.selectbox(key="client").set_value("codex").run()
    assert asked() == ["codex"]
    app.text_input(key="asked").set_value("nothing like it").run()
    assert asked() == []


def test_reasons_are_in_the_visitors_language(visit, hub):
    hub.context("hello")
    assert "没有匹配的记忆。" in str(visit("recalls", lang="中文").main)
