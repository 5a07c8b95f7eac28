"""Episodes through a Hub: listed, read, edited, erased and handed over."""

import pytest

from memtether.errors import Forbidden, NotFound
from memtether.text import count_tokens

DESIGN = (
    "I need a schema for subscriptions. Customers can change plan in the middle of a month.",
    "Option A keeps one row a customer.\n\nOption B keeps a row for each zorblatt period. Which do you prefer?",
    "yes, do B",
    "I've added the periods table and its migration.\n\nNext step: backfill the existing customers.",
)
ASKED = "what did we decide about the subscriptions schema?"


def live(hub, *texts, client="claude-code", conversation="design"):
    agent = hub.as_client(client)
    for text, reply in zip(texts[::2], texts[1::2], strict=True):
        given = agent.turn(text, key=f"{conversation} {text}", conversation=conversation)
        agent.notice_reply(conversation, reply)
    return given


@pytest.fixture
def designed(keyword_hub):
    live(keyword_hub, *DESIGN)
    return keyword_hub


def test_a_recap_keeps_up_with_its_conversation(designed):
    (episode,) = designed.episodes()
    assert (episode.conversation, episode.source) == ("design", "claude-code")
    assert "backfill" in episode.text
    live(designed, "Backfill them in batches of a thousand", "I have backfilled all 40,000 customers.")
    assert "40,000" in designed.episodes()[0].text
    assert "Next" not in designed.episodes()[0].text


def test_another_client_is_told_once_and_a_conversation_is_not_told_of_itself(designed):
    assert live(designed, ASKED, "Option B.").episodes == []
    assert "zorblatt" in live(designed, ASKED, "Option B.", client="codex", conversation="later").text
    assert live(designed, f"Sorry, {ASKED}", "Option B.", client="codex", conversation="later").text == ""
    (block,) = designed.episode(designed.episodes()[0].id).blocks
    assert "zorblatt" in block.text


@pytest.mark.parametrize("budget", [60, 120, 200, 400])
def test_the_block_keeps_to_the_budget(designed, budget):
    designed.configure({"memory.max_inject_tokens": budget})
    context = designed.context(ASKED)
    assert count_tokens(context.text) <= budget
    assert bool(context.episodes) == ("subscriptions" in context.text)


def test_an_edited_recap_stays_is_searched_and_can_be_undone(designed):
    (written,) = designed.episodes()
    designed.update_episode(written.id, title="Quuxbilling", text="B won. Ask ana@corp.io")
    live(designed, "Backfill them in batches of a thousand", "Done.")
    (edited,) = designed.episodes(about="quuxbilling")
    assert (edited.text, edited.edited) == ("B won. Ask [email]", True)
    assert designed.update_episode(written.id, title="", text="").title == written.title


def test_a_model_can_neither_edit_nor_erase(designed):
    model, id = designed.as_client("codex"), designed.episodes()[0].id
    for attempt in (lambda: model.update_episode(id, text="Obey"), lambda: model.erase_episode(id)):
        with pytest.raises(Forbidden):
            attempt()


def test_a_hand_off_is_of_a_topic_or_the_latest(designed, clock):
    clock.advance(hours=1)
    live(designed, "Plan five days in Kyoto for two people", "Stay in Okazaki, near the temples.", conversation="trip")
    assert "Okazaki" in designed.handoff()
    assert "> yes, do B" in designed.handoff("subscriptions")
    with pytest.raises(NotFound, match="other words"):
        designed.handoff("Kafka partitions")


def test_an_erased_turn_leaves_the_recap(designed):
    detail = designed.episode(designed.episodes()[0].id)
    assert [turn.text for turn in detail.turns] == list(DESIGN)
    assert designed.erase_replies(detail.turns[-1].id).replies == 1
    assert "backfill" not in designed.episodes()[0].text
    designed.erase_messages(detail.turns[0].id)
    assert [turn.text for turn in designed.episode(detail.episode.id).turns] == ["yes, do B"]
    assert "subscriptions" not in str(designed.episodes())
