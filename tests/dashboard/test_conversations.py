from datetime import UTC, datetime, timedelta

import pytest

ASKED = "I need a schema for subscriptions. Customers can change plan in the middle of a month."
OFFERED = "Option A overwrites the plan. Option B keeps a row for each billing period. Which do you prefer?"
DONE = "I've added the periods table and its migration.\n\nNext step: backfill the existing customers."


@pytest.fixture
def hub(keyword_hub, clock):
    """A design in one client, then a question about it in another."""
    clock.now = datetime.now(UTC) - timedelta(hours=1)  # the dashboard keeps house by the real clock
    for client, said, reply in (
        ("claude-code", ASKED, OFFERED),
        ("claude-code", "Remember that invoices are numbered by year.", DONE),
        ("codex", "What did we decide about the subscriptions schema?", "You were weighing two layouts."),
    ):
        clock.advance(minutes=1)
        keyword_hub.as_client(client).turn(said, key=said, conversation=client)
        keyword_hub.as_client(client).notice_reply(client, reply)
    keyword_hub.capture_pending()
    return keyword_hub


def listed(app):
    return [button.key for button in app.button if button.label == "Open"]


def shown(app):
    return " ".join(each.value for each in (*app.html, *app.text, *app.code))


def erase_buttons(app, place):
    return [button for button in app.button if button.key.startswith(f"{place}_erase_")]


def test_the_list_is_searched_and_filtered_and_is_as_it_was_left(visit, hub):
    app = visit("conversations")
    assert listed(app) == ["open_2", "open_1"]
    assert "I need a schema for subscriptions" in shown(app)
    assert listed(app.selectbox(key="client").set_value("codex").run()) == ["open_2"]
    app.selectbox(key="client").set_value(None)
    assert listed(app.text_input(key="about").set_value("BILLING period").run()) == ["open_1"]  # said in a reply
    assert OFFERED in shown(app.button(key="open_1").click().run())
    assert listed(app.button(key="back").click().run()) == ["open_1"]


def test_a_conversation_shows_what_it_taught_what_it_was_told_and_its_handoff(visit, hub):
    app = visit("conversations", episode="1", part="Learned")
    assert [each.value for each in app.text] == [hub.memories()[0].content]
    assert "下一步 (助手)</small> Next step" in shown(visit("conversations", episode="1", lang="中文"))
    assert "backfill the existing" in visit("conversations", episode="2", part="Was told").code[0].value
    app = visit("conversations", episode="1", part="Hand-off")
    assert app.code[0].value == hub.handoff(episode=1).rstrip()
    assert app.text[0].value == "What did we decide about the subscriptions schema?"


def test_an_edit_outlasts_a_new_turn_and_fixes_only_what_was_changed(visit, hub):
    app = visit("conversations", episode="1")
    app.button(key="edit_recap").click().run()
    hub.as_client("claude-code").turn("Now write the proration job", key="3", conversation="claude-code")
    app.text_input(key="recap_title").set_value("Billing")
    app.button(key="save_recap").click().run()
    episode = hub.episode(1).episode
    assert (episode.title, "proration job" in episode.text) == ("Billing", True)
    app.button(key="undo_edit").click().run()
    assert not hub.episode(1).episode.edited


def test_a_turn_is_erased_with_its_line_of_the_recap_and_then_the_whole(visit, hub):
    app = visit("conversations", episode="1")
    erase_buttons(app, "assistant_turn")[1].click().run()
    assert "backfill" not in shown(app)
    erase_buttons(app, "user_turn")[0].click().run()
    assert [turn.text for turn in hub.episode(1).turns] == ["Remember that invoices are numbered by year."]
    erase_buttons(app, "episode")[0].click().run()
    assert (listed(app), hub.memories()) == (["open_2"], [])
    for gone in ("1", "one", "9" * 30):
        assert "no such conversation" in visit("conversations", episode=gone).info[0].value
