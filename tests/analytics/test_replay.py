import pandas as pd
import pytest

from memtether import Hub
from memtether.analytics import calibration, growth, recalls, replay

SAID = [
    "I'm allergic to peanuts.",
    "I might try the new ramen place sometime.",
    "The kitchen tap is dripping again.",
    "We decided to use Postgres for billing.",
    "What is 17 times 3?",
    "我最近在学做面包。",
]


def test_at_unchanged_settings_replay_equals_what_happened(demo_view):
    settings = demo_view.audit.settings
    for replayed in (replay.captures, replay.conflicts, replay.injections):
        rows = replayed(demo_view, settings)
        if replayed is replay.captures:  # what was kept for being said again owes that to no threshold
            rows = rows[~rows["was"] | (rows["confidence"] >= settings.memory.confidence_threshold)]
        assert rows["was"].astype(str).nunique() > 1
        assert rows["would"].tolist() == rows["was"].tolist()


def test_replay_keeps_to_the_latest(demo_view):
    settings = demo_view.audit.settings
    everything, latest = replay.injections(demo_view, settings), replay.injections(demo_view, settings, limit=5)
    assert latest["at"].tolist() == sorted(everything["at"], reverse=True)[:5]


@pytest.mark.parametrize("threshold", [0.0, 1.0])
def test_a_replayed_threshold_captures_what_the_engine_then_does(hub, view, tmp_path, threshold):
    change = {"memory.confidence_threshold": threshold}
    with Hub.open(tmp_path / "other") as other:
        other.configure(change)
        for text in SAID:
            hub.observe(text)
            other.observe(text)
        really = {memory.content for memory in other.memories()}
    rows = replay.with_statements(view, replay.captures(view, hub.settings.changed(change)))
    assert (rows["was"] != rows["would"]).any()
    assert set(rows.loc[rows["would"], "statement"]) == really


@pytest.mark.parametrize("change", [{"recall.relevance_gate": 0.0}, {"memory.max_inject_tokens": 0}])
def test_replayed_recall_settings_inject_what_the_engine_then_does(hub, view, change):
    for text in ("I'm allergic to peanuts.", "Billing runs on Postgres.", "My sister lives in Lyon."):
        hub.remember(text)
    hub.context("Which database does billing use?")
    rows = replay.injections(view, hub.settings.changed(change))
    hub.configure(change)
    really = [hit.memory.id for hit in hub.context("Which database does billing use?", record=False).hits]
    assert rows["would"].tolist() == [really] != rows["was"].tolist()
    assert set(replay.injection_changes(view, rows)["id"]) == set(really) ^ set(rows["was"][0])


def test_a_stricter_conflict_threshold_replaces_only_what_was_announced(demo_view):
    strict = demo_view.audit.settings.changed({"conflicts.confirm_above": 0.0, "conflicts.replace_threshold": 0.0})
    rows = replay.conflicts(demo_view, strict)
    live = rows.query("would != 'same' and imported == 0 and protected == 0")
    assert set(zip(live["announced"], live["would"], strict=True)) == {(0, "queue"), (1, "supersede")}
    assert replay.with_pairs(demo_view, rows.head(3))["older"].str.len().min() > 0


def test_a_replayed_ttl_archives_what_the_engine_then_does(hub, view, clock):
    old = hub.remember("The invoices page is half done.", "progress")
    hub.remember("I live in Leeds.")
    hub.remember("The audit is under way.", "progress", "work", pinned=True)
    clock.advance(days=10)
    change = {"memory.ttl_policy.progress": "7d", "memory.ttl_policy.fact": "never"}
    assert growth.expiring(view, days=10).empty
    assert growth.expiring(view, 10, hub.settings.changed(change))["id"].tolist() == [old.id]
    calendar = growth.expiry_calendar(view, hub.settings.changed(change))
    assert [growth.due_within(calendar, days) for days in (6, 7, 9999)] == [0, 1, 1]
    hub.configure(change)
    hub.compact()
    assert view.audit.sql("SELECT id FROM memories WHERE status = 'archived'")["id"].tolist() == [old.id]


def test_an_old_recall_is_scored_with_the_settings_of_its_time(hub, view):
    hub.remember("Billing runs on Postgres.")
    (hit,) = hub.search("billing database")
    hub.configure({f"recall.weights.{name}": 7.0 for name, _ in hub.settings.recall.weights})
    id = recalls.requests(view)["id"][0]
    then = recalls.settings_then(view, recalls.request(view, id)["config_version"][0])
    (row,) = recalls.candidates(view, id, then).to_dict("records")
    assert (row["score"], row["outcome"]) == (pytest.approx(hit.score), "given")
    assert recalls.settings_then(view, "unheard of") is None


def test_marks_suggest_a_threshold_between_junk_and_keep():
    marked = pd.DataFrame({"confidence": [0.1, 0.2, 0.4, 0.6, 0.8, 0.9], "keep": [False] * 3 + [True] * 3})
    assert calibration.suggest(marked) == (0.51, 1, 1, 6)
    assert calibration.suggest(marked[1:]) is None
    points = calibration.curve(marked).set_index("threshold")
    assert points.loc[0.3, ["precision", "recall"]].tolist() == [0.75, 1]
    assert points.loc[0.85, ["precision", "recall"]].tolist() == [1, 1 / 3]
