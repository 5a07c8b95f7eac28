from datetime import UTC, datetime, timedelta, timezone

import pytest

from memtether.dates import valid_from

WEDNESDAY = datetime(2026, 9, 16, 9, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("I've lived here since March", "2026-03-01"),
        ("I've lived here since November", "2025-11-01"),
        ("I've lived here since 2019", "2019-01-01"),
        ("I've been off sick since Monday", "2026-09-14"),
        ("I moved yesterday", "2026-09-15"),
        ("I moved the day before yesterday", "2026-09-14"),
        ("I moved last week", "2026-09-09"),
        ("I moved last Friday", "2026-09-11"),
        ("I moved three months ago", "2026-06-16"),
        ("I moved on March 3rd", "2026-03-03"),
        ("I moved on 3 March 2024", "2024-03-03"),
        ("I moved in May last year", "2025-05-01"),
        ("As of 2026-08-02 we use Postgres", "2026-08-02"),
        ("I moved a year and a half ago", "2025-03-16"),
        ("I moved last September", "2025-09-01"),
        ("I've been vegan for the last 3 years", "2023-09-16"),
        ("我昨天搬家了", "2026-09-15"),
        ("我大前天搬家了", "2026-09-13"),
        ("我上周搬家了", "2026-09-09"),
        ("我上週五搬家了", "2026-09-11"),
        ("上个月十五号入职的", "2026-08-15"),
        ("我两年前搬来的", "2024-09-16"),
        ("半年前换了工作", "2026-03-16"),
        ("去年十二月结的婚", "2025-12-01"),
        ("从三月开始我在杭州上班", "2026-03-01"),
        ("２０２４年３月５日入职", "2024-03-05"),
    ],
)
def test_a_past_date_is_read(text, day):
    assert valid_from(text, WEDNESDAY, "fact").date().isoformat() == day


@pytest.mark.parametrize(
    "text",
    [
        "We launch on October 3",
        "We decided to launch in November",
        "I'm moving to Oslo in March 2027",
        "Starting October we use Postgres",
        "My birthday is March 3",
        "I lived there until last year",
        "It is cheaper than last year",
        "I moved on February 30",
        "I may march in the parade",
        "We finished the upgrade to 2.10.3",
        "I moved today",
        "We decided that the release is on Friday",
        "The report showed the last 30 days",
        "从周一开始改用新系统",
        "下周搬家",
        "从十月开始改用新系统",
        "我们决定十一月上线",
        "我晚上周末都有空",
    ],
)
def test_anything_else_holds_from_when_it_was_said(text):
    assert valid_from(text, WEDNESDAY, "fact") is None


def test_in_a_rule_only_since_counts():
    assert valid_from("I only like films from 20 years ago", WEDNESDAY, "preference") is None
    assert valid_from("No dairy since June", WEDNESDAY, "constraint") == datetime(2026, 6, 1, tzinfo=UTC)


def test_days_are_the_speakers_own():
    beijing = timezone(timedelta(hours=8))
    said_at = datetime(2026, 9, 16, 1, tzinfo=beijing)
    assert valid_from("我昨天搬家了", said_at, "fact") == datetime(2026, 9, 15, tzinfo=beijing)
