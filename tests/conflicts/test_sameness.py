import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memtether.conflicts import Judge, Statement, Verdict, checked
from memtether.conflicts.matching import line_up
from memtether.conflicts.sameness import difference, is_accounted_for

DATA = Path(__file__).parents[2] / "benchmarks" / "data"


@pytest.mark.parametrize("name", ["distinct.jsonl", "distinct-held-out.jsonl"])
def test_no_hard_pair_passes_for_a_rewording_whatever_its_score(name):
    rows = map(json.loads, (DATA / name).read_text("utf-8").splitlines())
    pairs = {pair: line_up(*pair) for row in rows for pair in ((row["old"], row["new"]), (row["new"], row["old"]))}
    assert [texts for texts, pair in pairs.items() if not difference(pair) and is_accounted_for(pair)] == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("I take my dog out 2 times a day", "My dog is 2 years old"),
        ("Lena owes Marco 50 euros", "Marco owes Lena 50 euros"),
        ("Run lint before tests", "Run tests before lint"),
        ("Ann owns billing", "Anne owns billing"),
        ("I like animals", "I like animation"),
        ("We have a design", "We have a designer"),
        ("I have a farm", "I am a farmer"),
        ("My knee is injured", "我的肩膀有伤"),
        ("Pass -v to the tool", "Pass -V to the tool"),
        ("Tests must pass", "Tests should pass"),
        ("My work laptop is a Dell", "My laptop is a Dell"),
        ("The design doc for alerts is finished and approved", "I'm writing the design doc for alerts"),
        ("基础设施用 Terraform", "别改 Terraform 的版本"),
        ("服务在部署", "服务已经部署了"),
        (
            "Send bills to a@example.com and mail to b@example.com",
            "Send bills to b@example.com and mail to a@example.com",
        ),
    ],
)
def test_another_claim_is_stored(hub, old, new):
    assert hub.remember(old).id != hub.remember(new).id
    assert {memory.content for memory in hub.memories()} == {old, new}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Standup is at 3pm", "Standup is at 15:00"),
        ("Lunch is at noon", "Lunch is at 12 p.m."),
        ("站会下午三点半开", "站会 15:30 开"),
        ("The timeout is 90 minutes", "The timeout is 1.5 hours"),
        ("超时是半小时", "超时是 30 分钟"),
        ("The budget is $2,000", "The budget is 2k dollars"),
        ("预算是两万", "预算是 20000 元"),
        ("The launch is on 2026-11-08", "The launch is on November 8th, 2026"),
        ("The limit is 1 GB", "The limit is 1024 MB"),
        ("The rate is 50%", "The rate is fifty percent"),
        ("Lucía owns the billing service", "The billing service is owned by Lucía"),
    ],
)
def test_one_value_in_another_notation_is_merged(keyword_hub, old, new):
    assert keyword_hub.remember(old).id == keyword_hub.remember(new).id


def test_another_notation_is_no_change_though_more_is_said(keyword_hub):
    for content in ("Standup is at 3pm", "Standup is at 15:00 in room 4"):
        keyword_hub.remember(content, confidence=0.8)
    assert (len(keyword_hub.memories()), keyword_hub.conflicts()) == (2, [])


WORDS = st.sampled_from(["Lena", "Marco", "gateway", "worker", "ledger", "小周", "网关"])


@settings(max_examples=60)
@given(
    st.lists(WORDS, min_size=2, max_size=2, unique=True),
    st.sampled_from(["{} calls {}", "{} 依赖 {}", "Start {} after {}"]),
)
def test_two_parties_that_trade_places_are_never_the_same(parties, frame):
    assert difference(line_up(frame.format(*parties), frame.format(*reversed(parties))))


def test_another_judges_verdict_is_held_to_the_same_rules():
    sure = Verdict(1, 0, "They are the same.")
    assert checked(sure, "Lena owes Marco", "Marco owes Lena").same == 0
    assert checked(sure, "Standup is at 3pm", "Standup is at 15:00").same == 1


def test_quotes_and_symbols_alone_are_not_one_statement(tmp_path):
    pair = Statement("...", "fact", None), Statement("the", "fact", None)
    assert Judge(None, tmp_path).compare([pair])[0].same == 0
