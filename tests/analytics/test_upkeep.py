"""The file's size, and what a shorter TTL or retention takes away."""

from dataclasses import replace

import pytest

from memtether.analytics import growth, latency, losses, sizes
from memtether.settings import Settings

LOGS = " UNION ALL ".join(f"SELECT 1 FROM {name}_log" for name in ("capture", "conflict", "recall", "q", "edit"))


@pytest.fixture
def hub(keyword_hub):
    return keyword_hub


def durations(section, prefix=""):
    for name, field in section.model_fields.items():
        if hasattr(field.annotation, "model_fields"):
            yield from durations(field.annotation, f"{prefix}{name}.")
        elif "_check_duration" in str(field.metadata):
            yield prefix + name


@pytest.mark.sqlite_only
def test_the_parts_add_up_to_the_present_size(hub, view):
    hub.import_messages({"role": "user", "text": f"why is build {number} red? " * 40} for number in range(60))
    on_disk = sum((hub.home / name).stat().st_size for name in ("memory.db", "memory.db-wal"))
    size = sizes.present(view)
    parts = sizes.parts(view, size).set_index("part")["bytes"]
    assert size.wal > 0
    assert parts.sum() == size.total == on_disk == growth.file_sizes(view)["bytes"].iloc[-1]
    assert parts.min() > 0
    assert 60 * 800 < parts["messages"] < 3 * 60 * 800
    held = growth.accumulated(view, "table")
    assert held.loc[held["period"] == held["period"].max(), "bytes"].sum() == on_disk


def test_every_length_of_time_in_the_settings_has_a_preview():
    assert set(durations(Settings)) == set(losses.OVERDUE)


@pytest.mark.parametrize(
    ("key", "rows"),
    [
        ("memory.ttl_policy.fact", "FROM memories WHERE status = 'active'"),
        ("memory.suggestion_ttl", "FROM memories WHERE status = 'suggested'"),
        ("storage.message_retention", "FROM messages"),
        ("storage.log_retention", LOGS),
        ("storage.replay_retention", "SELECT DISTINCT conversation FROM turns"),
    ],
)
def test_the_preview_counts_what_the_engine_then_takes_away(hub, view, clock, key, rows):
    hub.configure({"memory.confidence_threshold": 1.0, "memory.suggestion_threshold": 0.0})
    for namespace in ("work", "club", "home"):
        clock.advance(days=5)
        hub.remember("The door code changes monthly.", "fact", namespace)
        hub.turn("I live in Leeds.", key=namespace, conversation=namespace, namespace=namespace)
        hub.capture_pending()
    clock.advance(days=3)
    (previewed,) = losses.losses(replace(view, namespace="home", now=clock()), {key: "7d"}).values()
    before = len(view.audit.sql(rows))
    hub.configure({key: "7d"})
    hub.keep_house()
    assert 0 < previewed == before - len(view.audit.sql(rows)) < before


@pytest.mark.parametrize("stage", latency.STAGES)
def test_the_slowest_are_those_of_the_chosen_stage(demo_view, stage):
    logged = demo_view.audit.sql(f"SELECT {stage}_ms AS ms FROM recall_log ORDER BY 1 DESC LIMIT 5")
    assert latency.slowest(demo_view, limit=5, stage=stage)[f"{stage}_ms"].tolist() == pytest.approx(logged["ms"])
