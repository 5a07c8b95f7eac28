import numpy as np
import pytest

from memtether.episodes.ranking import may_carry_on
from memtether.episodes.requests import read_intent


def test_requests_get_their_conversation(shelf):
    asked = [(text, row["conversation"]) for row in shelf.rows for text in row["requests"]]
    missed = [text for text, name in asked if shelf.first(text) != name]
    assert len(missed) <= (0.15 if shelf.hub.settings.embedding.model else 0.3) * len(asked), missed


def test_ordinary_prompts_get_none(shelf, unrelated):
    given = [text for text in unrelated[::2] if shelf.first(text)]
    assert len(given) <= 2, given


@pytest.mark.parametrize(
    "text", ["so what had we been doing?", "continue where we left off", "上次我们做到哪里了", "继续"]
)
def test_no_topic_gets_the_latest(shelf, text):
    assert shelf.first(text) == shelf.rows[-1]["conversation"]


@pytest.mark.parametrize("text", ["continue", "go on", "继续", "fix this", "yes", "", "???", "add a sidebar link"])
def test_talk_within_a_conversation_gets_none(shelf, text):
    assert shelf.first(text, first_turn=False) is None


@pytest.mark.parametrize("text", ["hello", "你好", "", "thanks!", "fix this", "test"])
def test_an_opening_with_no_subject_gets_none(shelf, text):
    assert shelf.first(text) is None


@pytest.mark.parametrize("text", ["What did we decide about Kafka partitions?", "之前说的灰度发布最后怎么定的？"])
def test_a_topic_never_discussed_gets_none(shelf, text):
    assert shelf.first(text) is None


@pytest.mark.parametrize(("text", "name"), [("continue the sidebar", "sidebar"), ("继续上次的论文", "thesis")])
def test_one_word_is_a_topic(shelf, text, name):
    assert shelf.first(text) == name


def test_a_strong_match_needs_no_announcement(shelf):
    assert shelf.first("the sidebar collapse bug, add the test too") == "sidebar"


def test_a_question_about_earlier_work_is_answered_in_mid_conversation(shelf):
    assert shelf.first("what did we decide about the subscriptions schema?", first_turn=False) == "subscriptions"


def test_a_period_picks_among_episodes(shelf):
    assert shelf.first("What did we decide on 14 July?") == "booking"
    assert shelf.first("What did we decide in March?") is None


def test_the_block_holds_the_option_and_its_acceptance(shelf):
    text = shelf.context("what did we decide about the subscriptions schema?").text
    assert "the user said]\n  | yes, do B" in text
    assert "| valid_until | timestamptz |" in text


def test_the_passages_are_those_on_the_topic(shelf):
    text = shelf.context("what did we decide about waitlists?").text
    assert "two hours to claim" in text
    assert "A session has a capacity" not in text


def test_a_project_with_one_conversation_can_carry_it_on(hub, chat):
    assert hub.context("where were we?").text == ""
    chat(hub, "plans", "I need a schema for subscriptions.", "Use a row for each period.")
    assert "each period" in hub.context("what did we decide about subscriptions?").text


def test_a_stock_prompt_does_not_carry_on_its_last_use(hub, chat):
    prompt = "Please review the staged files and write a commit message"
    chat(hub, "review", prompt, "They look fine.")
    assert hub.context(prompt).episodes == []


@pytest.mark.parametrize("text", ["hi", "what did we decide about the subscriptions schema?"])
def test_a_greeting_or_a_question_about_the_past_is_not_the_latest_work(keyword_hub, chat, clock, text):
    chat(keyword_hub, "plans", "I need a schema for subscriptions.", "Use a row for each period.")
    clock.advance(hours=1)
    chat(keyword_hub, "slight", text, "Hello!", start=clock.now)
    assert [each.conversation for each in keyword_hub.context("where did we leave off?").episodes] == ["plans"]


def test_an_ordinary_later_turn_needs_no_search():
    assert not may_carry_on(read_intent("rename that variable and run the tests", first_turn=False))


def test_the_vector_of_another_model_is_passed_over():
    other = read_intent("where were we?", np.ones(7, np.float32), "another-model", first_turn=True)
    assert other == read_intent("where were we?", first_turn=True)


@pytest.mark.parametrize(
    ("design", "question"),
    [
        (("I need a schema for subscriptions.", "Keep a row a period."), "What did we decide about subscriptions?"),
        (("帮我设计一下退款表。", "单独建一张表，每退一次记一行。"), "退款表我们是怎么定的？"),
    ],
)
def test_a_question_asked_again_gets_the_work_and_not_its_last_asking(hub, chat, design, question):
    chat(hub, "design", *design)
    chat(hub, "only asked", question, "I have no record of that.")
    assert [each.conversation for each in hub.context(question).episodes] == ["design"]
    chat(hub, "went on", question, "I have no record of that.", "Add an index on the customer's id", "It is added.")
    assert {each.conversation for each in hub.context(question).episodes} == {"design", "went on"}
