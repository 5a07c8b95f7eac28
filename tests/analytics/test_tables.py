from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from memtether import reasons
from memtether.analytics import growth, history, latency, memories, overview, recalls, topics, usefulness
from memtether.analytics.differences import mark_differences
from memtether.analytics.memories import Wanted
from memtether.analytics.view import bucket


def september(day):
    return datetime(2026, 9, day, tzinfo=UTC)


def test_the_expired_key_then_and_now(hub, view, clock):
    key = hub.remember("The API key is valid.")
    clock.now = september(18)
    hub.correct(key.id, "The API key has expired.", valid_from=september(15))
    view = replace(view, now=clock.now)
    (row,) = history.then_and_now(view, september(16), september(16)).to_dict("records")
    assert (row["believed"], row["known"]) == ("The API key is valid.", "The API key has expired.")
    assert history.then_and_now(view, september(14), september(16))["change"].tolist() == ["unchanged"]
    assert history.telling_moment(view, key.id) == (september(16), september(16))
    assert sum(trace.fill == "toself" for trace in history.versions_chart(view, key.id).data) == 3


def test_then_and_now_agrees_with_hub(hub, view, clock):
    first, second = hub.remember("I live in Leeds."), hub.remember("The build runs nightly.")
    clock.advance(days=4)
    hub.correct(first.id, "I live in York.", valid_from=september(3))
    hub.remember("My cat is called Miso.", valid_from=september(2))
    clock.advance(days=4)
    hub.retire(second.id, at=september(4))
    for valid_at in map(september, (1, 2, 4, 8)):
        for known_at in map(september, (2, 6, 10)):
            rows = history.then_and_now(view, valid_at, known_at)
            for column, known in (("believed", known_at), ("known", None)):
                expected = {each.content for each in hub.memories(valid_at=valid_at, known_at=known)}
                assert set(rows[column].dropna()) == expected


def test_listing_follows_every_filter(hub, view, clock):
    tea = hub.remember("I like 100% green TEA.", "preference", tags=["food"], pinned=True)
    clock.advance(days=3)
    deploy = hub.as_client("codex", model=False).remember("我们周二发版。", "decision", "o'clock")
    old = hub.retire(hub.remember("I own a kayak.").id)
    for wanted, expected in (
        (Wanted(), [deploy, tea]),
        (Wanted(status="retired"), [old]),
        (Wanted(types=["decision"]), [deploy]),
        (Wanted(source="codex"), [deploy]),
        (Wanted(tag="food"), [tea]),
        (Wanted(pinned=True), [tea]),
        (Wanted(text="%"), [tea]),
        (Wanted(text="tea", similar=[deploy.id]), [tea, deploy]),
    ):
        assert memories.listing(view, wanted)["id"].tolist() == [each.id for each in expected]
    assert memories.matching_ids(replace(view, namespace="o'clock")) == [deploy.id]
    assert memories.matching_ids(replace(view, until=september(2))) == [tea.id]
    assert memories.facets(view)["value"].tolist() == ["codex", "python", "food"]


def test_times_and_periods_are_local(hub, view, clock):
    clock.now = datetime(2026, 9, 1, 20, tzinfo=UTC)
    hub.remember("I live in Leeds.")
    clock.advance(days=5)
    hub.remember("The build runs nightly.")
    view = replace(view, timezone="Asia/Shanghai")
    assert str(memories.listing(view)["stated_at"].iloc[-1]) == "2026-09-02 04:00:00+08:00"
    assert overview.learned(view)["period"].dt.day.tolist() == [2, 7]


def test_a_first_days_chart_has_days_on_its_axis_and_counts_no_suggestion(hub, view):
    hub.remember("I live in Leeds.")
    hub.configure({"memory.confidence_threshold": 1.0})
    hub.observe("I am allergic to peanuts.")
    assert len(hub.suggestions()) == 1
    assert overview.learned(view)["memories"].sum() == overview.clients(view)["memories"].sum() == 1
    for chart in (overview.learned_chart(view), growth.accumulated_chart(view)):
        first, last = chart.layout.xaxis.range
        assert last - first > timedelta(days=1)


def test_q_values_follow_feedback(hub, view):
    good, bad, idle = (hub.remember(text) for text in ("I live in Leeds.", "Builds run nightly.", "我养了一只猫。"))
    hub.search("Leeds", top_k=1)
    rated = [hub.feedback(bad.id, 0), hub.feedback(good.id, 1), hub.feedback(good.id, 1)]
    assert usefulness.movers(view)["id"].tolist() == [good.id, bad.id]
    assert usefulness.by_type(view)["q_value"].tolist() == [pytest.approx((rated[0].q_value + rated[2].q_value) / 2)]
    assert usefulness.steps(view, good.id)["q_after"].tolist() == pytest.approx([0.55, 0.595])
    assert set(memories.matching_ids(view, memories.Wanted(unused=True))) == {bad.id, idle.id}
    assert memories.deliveries(view, good.id)["query"].tolist() == ["Leeds"]


def test_percentiles_agree_with_numpy(demo_view):
    logged = demo_view.audit.sql("SELECT total_ms, embed_ms FROM recall_log")
    by_stage = latency.percentiles(demo_view, "stage").set_index("stage")
    for stage in ("total", "embed"):
        expected = np.percentile(logged[f"{stage}_ms"], [50, 95, 99])
        assert by_stage.loc[stage, ["p50", "p95", "p99"]].tolist() == pytest.approx(expected)
    for by in ("period", "client", "store_size"):
        assert latency.percentiles(demo_view, by)["recalls"].sum() == len(logged)
    assert latency.slowest(demo_view)["total_ms"][0] == pytest.approx(logged["total_ms"].max())


@pytest.mark.parametrize("by", ["type", "namespace", "table"])
def test_growth_ends_at_what_is_held_even_in_a_late_period(demo_view, by):
    rows = growth.accumulated(replace(demo_view, since=demo_view.now - timedelta(days=30)), by)
    last = rows[rows["period"] == rows["period"].max()].set_index("series")["rows"]
    held = demo_view.audit.sql("SELECT count(*) AS n FROM memories")["n"][0]
    assert (last["memories"] if by == "table" else last.sum()) == held


def test_the_map_joins_near_duplicates(hub, view):
    texts = ["Deploys happen on Tuesdays.", "My cat is called Miso.", "我对花生过敏。", "Billing runs on Postgres."]
    ids = [hub.remember(text).id for text in texts] + [hub.remember(texts[0], namespace="work").id]
    rows = topics.embedded(view, ids)
    assert topics.near_duplicates(rows)[["id", "twin_id"]].to_numpy().tolist() == [[ids[0], ids[4]]]
    assert {id for trace in topics.map_chart(view, rows).data[1:] for id in trace.customdata} == set(ids)


def test_the_map_of_identical_memories(hub, view):
    ids = [hub.remember("Deploys happen on Tuesdays.", namespace=name).id for name in "abcde"]
    assert np.isfinite(topics.layout(topics.embedded(view, ids))[["x", "y"]]).all(axis=None)


def test_a_chart_shows_stored_markup_as_text(hub, view):
    memory = hub.remember('<a href="x">see</a> this')
    rows = recalls.tried(hub.search("see", record=False), [], hub.settings)
    for chart in (history.versions_chart(view, memory.id), recalls.scores_chart(view, rows, 0.5)):
        assert "&lt;a href" in str(chart.to_dict())
        assert "<a " not in str(chart.to_dict())


def test_a_namespace_with_nothing_gives_empty_tables(demo_view):
    view = replace(demo_view, namespace="nothing")
    tables = [overview.clients, overview.learned, usefulness.by_type, growth.accumulated, latency.percentiles]
    for table in [*tables, history.revised, recalls.requests, growth.expiring, memories.listing]:
        assert isinstance(rows := table(view), pd.DataFrame)
        assert rows.empty


@pytest.mark.parametrize(
    ("first", "second", "marked"),
    [
        ("We deploy on Tuesdays.", "we deploy on Fridays.", ["Tuesdays", "Fridays"]),
        ("我住在北京", "我住在上海", ["北京", "上海"]),
    ],
)
def test_only_the_differing_words_are_marked(first, second, marked):
    assert [text for runs in mark_differences(first, second) for text, differs in runs if differs] == marked


@given(st.text(), st.text("我们住在北京 ab\n"))
def test_marking_loses_no_text(first, second):
    assert ["".join(text for text, _ in runs) for runs in mark_differences(first, second)] == [first, second]


def test_use_outlives_the_log_of_it(hub, view):
    used, erased, idle = (hub.remember(text, pinned=True) for text in ("I like tea.", "Tea is at four.", "我养了猫。"))
    hub.search("tea", top_k=2)
    hub.erase(erased.id)
    assert memories.deliveries(view, used.id).empty
    assert memories.matching_ids(view, memories.Wanted(unused=True)) == [idle.id]


def test_sorting_covers_every_page_and_words_match_in_any_order(hub, view):
    for text in ("Builds run nightly.", "avocados are in season.", "Cats sleep nightly."):
        hub.remember(text)
    assert memories.listing(view, Wanted(sort="content"), limit=1)["content"].tolist() == ["avocados are in season."]
    assert memories.listing(view, Wanted(sort="-content"), limit=1)["content"].tolist() == ["Cats sleep nightly."]
    assert memories.listing(view, Wanted(text="NIGHTLY\u3000 cats"))["content"].tolist() == ["Cats sleep nightly."]


def test_what_was_dismissed_is_listed_only_when_asked_for(hub, view):
    memory = hub.remember("Builds run nightly.")
    hub.dismiss(memory.id)
    assert memories.matching_ids(view, Wanted(status="")) == []
    assert memories.matching_ids(view, Wanted(status="dismissed")) == [memory.id]
    assert history.then_and_now(view, view.now, view.now).empty


@pytest.mark.parametrize("table", ["recall_log", "capture_log", "conflict_log", "conflicts"])
def test_every_reason_that_the_engine_stored_has_chinese(demo_view, table):
    stored = demo_view.audit.sql(f"SELECT DISTINCT reason FROM {table}")["reason"].tolist()
    assert stored
    assert [reason for reason in stored if not reasons.parse(reason)] == []


def test_a_chart_follows_summer_time(hub, view, clock):
    for month in (1, 7):  # 04:30 UTC is the evening before in New York, but only in winter
        clock.now = datetime(2027, month, 15, 4, 30, tzinfo=UTC)
        hub.remember("The kettle is copper", namespace=f"month-{month}")
    view = replace(view, timezone="America/New_York", now=clock.now)
    found = view.scan(f"SELECT {bucket('created_at')} AS period FROM memories ORDER BY 1", grain="day")
    assert [each.day for each in found["period"]] == [14, 15]
