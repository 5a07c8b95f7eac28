from datetime import date

import pytest

from memtether.recall.retrospects import retrospect_of

CAR, CITY = "I drive a 2019 Corolla", "我上个月搬到了上海"
OTHERS = (
    "I play the oboe",
    "The API is written in Go",
    "My sister is called Ines",
    "发票抬头是星河科技",
    "我对花生过敏",
)


def contents(context):
    return [hit.memory.content for hit in context.hits]


def test_a_request_gets_what_it_implies_and_a_self_contained_one_gets_nothing(hub):
    for text in (CAR, CITY, *OTHERS):
        hub.remember(text, "fact", standing=False)
    assert CAR in contents(hub.context("what size wiper blades do I need?"))
    assert CITY in contents(hub.context("周末去哪玩比较好"))
    for request in ("Who built the first motor car?", "Write a sonnet about autumn", "花生是什么时候传入欧洲的？"):
        assert set(contents(hub.context(request))) <= {"我对花生过敏"}
    assert hub.context("Write a sonnet about autumn").text == ""


def test_a_guess_is_never_sure_enough_to_be_forgotten_by(hub):
    for text in ("I am a vegetarian", *OTHERS):
        hub.remember(text)
    hub.observe("Forget what I said about dinner recipes")
    assert "I am a vegetarian" in [memory.content for memory in hub.memories()]


@pytest.mark.parametrize("name", ["hub", "keyword_hub"])
def test_a_named_period_narrows_what_is_given(request, name, clock):
    hub = request.getfixturevalue(name)
    hub.remember("We decided to use Kafka for the event bus", "decision")
    clock.advance(days=199)
    hub.remember("Payments go through Stripe", "decision")
    clock.advance(days=1)
    for asked in ("What did we decide yesterday?", "我们昨天决定了什么？"):
        assert contents(hub.context(asked)) == ["Payments go through Stripe"]
    assert contents(hub.context("What did we decide three weeks ago?")) == []
    misdated = hub.context("What did we decide yesterday about the Kafka event bus?")
    assert "We decided to use Kafka for the event bus" in contents(misdated)


def test_a_topic_is_narrowed_to_the_period_that_has_it(hub, clock):
    hub.remember("I bought a tent for the camping trip", "fact")
    clock.advance(days=90)
    hub.remember("I bought a stove for the camping trip", "fact")
    clock.advance(days=1)
    assert len(hub.context("What did I buy for the camping trip?").hits) == 2
    assert contents(hub.context("What did I buy for the camping trip yesterday?")) == [
        "I bought a stove for the camping trip"
    ]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("What did we agree on last week?", "everything"),
        ("Last week, what did we settle?", "everything"),
        ("上周我们聊了些什么", "everything"),
        ("Which database did we pick in March?", "topic"),
        ("上个月定了哪家供应商？", "topic"),
        ("I ran ten miles yesterday, what should I eat?", ""),
        ("The build broke yesterday. Which database did we pick?", ""),
        ("What should I cook today?", ""),
        ("What did we decide before last week?", ""),
        ("昨天买了排骨，今晚做什么好？", ""),
        ("昨天买的排骨做什么好？", ""),
        ("今天的晚饭吃什么", ""),
    ],
)
def test_only_a_question_about_the_period_looks_back(text, wanted):
    assert retrospect_of(text, date(2026, 9, 1)) == wanted
