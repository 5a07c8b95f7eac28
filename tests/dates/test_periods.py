from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memtether.clock import from_micros, to_micros
from memtether.dates import named_period, valid_from

NOW = datetime(2026, 9, 16, 7, tzinfo=ZoneInfo("Asia/Shanghai"))  # a Wednesday, though Tuesday in UTC


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("what did I buy last May?", "2026-05-01", "2026-06-01"),
        ("in November", "2025-11-01", "2025-12-01"),
        ("on 3 March, 2024", "2024-03-03", "2024-03-04"),
        ("on March 3rd", "2026-03-03", "2026-03-04"),
        ("since 2024-02", "2024-02-01", "2024-03-01"),
        ("summer of 2023", "2023-06-01", "2023-09-01"),
        ("last week", "2026-09-07", "2026-09-14"),
        ("last Friday", "2026-09-11", "2026-09-12"),
        ("two days ago", "2026-09-14", "2026-09-15"),
        ("in the past two weeks", "2026-09-02", "2026-09-17"),
        ("上个月聊了什么", "2026-08-01", "2026-09-01"),
        ("去年五月", "2025-05-01", "2025-06-01"),
        ("2024年3月8日", "2024-03-08", "2024-03-09"),
        ("去年", "2025-01-01", "2026-01-01"),
        ("十五天前", "2026-09-01", "2026-09-02"),
        ("二十天前", "2026-08-27", "2026-08-28"),
        ("2023年前半年", "2023-01-01", "2024-01-01"),
        ("本月的账单", "2026-09-01", "2026-09-17"),
        ("where did I go this May?", "2026-05-01", "2026-06-01"),
        ("the day before yesterday", "2026-09-14", "2026-09-15"),
        ("what did we do today?", "2026-09-16", "2026-09-17"),
        ("last 3 days", "2026-09-13", "2026-09-17"),
        ("last night", "2026-09-15", "2026-09-16"),
        ("on Monday", "2026-09-14", "2026-09-15"),
        ("last weekend", "2026-09-12", "2026-09-14"),
        ("today, tell me about 3 March 2024", "2024-03-03", "2024-03-04"),
        ("大前天", "2026-09-13", "2026-09-14"),
        ("半年前", "2026-01-30", "2026-05-01"),
        ("这两天", "2026-09-14", "2026-09-17"),
        ("上週五", "2026-09-11", "2026-09-12"),
        ("上上个月", "2026-07-01", "2026-08-01"),
        ("昨天", "2026-09-15", "2026-09-16"),
    ],
)
def test_periods(text, start, end):
    assert [from_micros(each, NOW.tzinfo).date().isoformat() for each in named_period(text, NOW)] == [start, end]


@pytest.mark.parametrize("text", ["you may be right", "port 2024", "on 31 February", "2026-19", "marching on"])
def test_no_period(text):
    assert named_period(text, NOW) is None


@pytest.mark.parametrize("text", ["this may be slow", "晚上天气怎么样", "日本天气", "马上周末了", "成本月报"])
def test_words_that_only_look_like_a_period(text):
    assert named_period(text, NOW) is None


@pytest.mark.parametrize(
    "words",
    ["yesterday", "three weeks ago", "last month", "last Friday", "in May last year", "前天", "一个半月前", "去年夏天"],
)
def test_what_is_said_of_a_time_is_found_by_asking_about_it(words):
    start, end = named_period(f"what happened {words}?", NOW)
    assert start <= to_micros(valid_from(f"I moved {words}", NOW, "fact")) < end


def test_a_day_on_which_the_clocks_change_has_its_true_length():
    start, end = named_period("yesterday", datetime(2026, 3, 30, 0, 30, tzinfo=ZoneInfo("Europe/Berlin")))
    assert (start, end) == (to_micros("2026-03-29T00:00+01:00"), to_micros("2026-03-30T00:00+02:00"))


_WORDS = [*"上这近前去今十两半个月年天周号末", "999", "0", "31", "2024", "last ", " years ago", "february ", "in ", "-"]


@given(st.lists(st.sampled_from(_WORDS), max_size=6).map("".join))
def test_any_words_give_a_sound_period_or_none(text):
    period, start = named_period(text, NOW), valid_from(text, NOW, "fact")
    assert period is None or period[0] < period[1]
    assert start is None or start <= NOW


def test_a_request_prefers_the_very_day_that_it_names(keyword_hub, clock):
    for day, place in (("08-28", "Wales"), ("08-29", "Devon"), ("08-30", "Kent"), ("08-31", "Fife")):
        keyword_hub.remember(f"I hiked through {place}", valid_from=f"2026-{day}")
    assert "Kent" in keyword_hub.search("where I hiked the day before yesterday")[0].memory.content
    assert "Devon" in keyword_hub.search("大前天 hiked")[0].memory.content
