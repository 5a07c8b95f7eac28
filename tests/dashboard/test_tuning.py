from datetime import UTC, datetime, timedelta

import pytest

from memtether.analytics import Audit

THRESHOLD, SUGGESTION, TTL = "memory.confidence_threshold", "memory.suggestion_threshold", "memory.ttl_policy.fact"
ALLERGY = "Remember that I am allergic to peanuts."


@pytest.fixture
def hub(keyword_hub, clock):
    """What it writes is 20 days old by the dashboard's clock."""
    clock.now = datetime.now(UTC) - timedelta(days=20)
    return keyword_hub


def click(app, label):
    next(button for button in app.button if button.label == label).click().run()
    assert not app.exception


def figures(app):
    return {metric.label: int(metric.value) for metric in app.metric}


def count(hub, rows):
    with Audit(hub.home) as audit:
        return len(audit.sql(f"FROM {rows}"))


def test_both_thresholds_are_replayed_and_the_figures_are_fresh_after_apply(visit, hub):
    hub.observe(ALLERGY)
    app = visit("tuning")
    assert figures(app) == {"Captured": 1, "Suggested": 0, "Gained": 0, "Lost": 0}
    app.slider(key=THRESHOLD).set_value(1.0).run()
    assert figures(app) == {"Captured": 0, "Suggested": 1, "Gained": 0, "Lost": 1}
    app.slider(key=SUGGESTION).set_value(1.0).run()
    assert figures(app) == {"Captured": 0, "Suggested": 0, "Gained": 0, "Lost": 1}
    click(app, "Apply")
    assert (hub.settings.memory.confidence_threshold, hub.settings.memory.suggestion_threshold) == (1, 1)
    assert figures(app) == {"Captured": 0, "Suggested": 0, "Gained": 0, "Lost": 0}


def test_applying_and_reverting_a_threshold(visit, hub):
    hub.configure({THRESHOLD: 0.75})
    before = (config := hub.home / "config.yaml").read_text()
    app = visit("tuning")
    app.slider(key=THRESHOLD).set_value(1.0).run()
    assert "+  confidence_threshold: 1.0" in app.code[0].value
    assert config.read_text() == before
    click(app, "Apply")
    assert hub.settings.memory.confidence_threshold == 1
    click(visit("tuning", tune="Changes"), "Revert")
    assert hub.settings.memory.confidence_threshold == app.run().slider(key=THRESHOLD).value == 0.75


@pytest.mark.parametrize(("undo", "marks"), [("Junk", 0), ("Keep", 1)])
def test_junk_dismisses_a_memory_until_the_mark_is_changed(visit, hub, undo, marks):
    (memory,) = hub.observe(ALLERGY)
    app = visit("tuning")

    def mark(name):
        next(button for button in app.button if button.label.endswith(name)).click().run()

    mark("Junk")
    assert hub.get(memory.id).status == "dismissed"
    assert count(hub, "capture_labels WHERE label = 'none'") == 1
    mark(undo)
    assert hub.get(memory.id).status == "active"
    assert count(hub, "capture_labels") == count(hub, "capture_labels WHERE label != 'none'") == marks


def test_a_ttl_previews_every_namespace_and_archives_just_that(visit, hub):
    for namespace in ("personal", "work", "club"):
        hub.remember("The door code changes monthly.", "fact", namespace)
    app = visit("tuning", tune="Expiry", ns="work", **{TTL: "7d"})
    assert figures(app)["Archived at once"] == 3
    assert "Memories archived: **3**" in app.warning[0].value
    click(app, "Apply")
    assert count(hub, "memories WHERE status = 'archived'") == 3
    assert figures(app)["Archived at once"] == 0


def test_apply_does_no_more_than_its_preview_showed(visit, hub):
    hub.remember("The door code changes monthly.", "fact")
    app = visit("tuning", tune="Expiry", **{TTL: "7d"})
    hub.remember("Biscuit is a tabby.", "fact", "pets")
    click(app, "Apply")
    assert "More is overdue" in app.error[0].value
    assert hub.settings.memory.ttl_policy.fact == "180d"
    assert "**2**" in app.warning[0].value


def test_reverting_a_longer_retention_is_previewed_and_confirmed(visit, hub):
    hub.configure({"storage.message_retention": "7d"})
    hub.configure({"storage.message_retention": "never"})
    hub.observe("why is the build red?")
    app = visit("tuning", tune="Changes")
    click(app, "Revert")
    assert "Messages deleted: **1**" in app.warning[0].value
    click(app, "Cancel")
    assert not app.warning
    assert (hub.settings.storage.message_retention, count(hub, "messages")) == ("never", 1)
    click(app, "Revert")
    click(app, "Apply")
    assert (hub.settings.storage.message_retention, count(hub, "messages")) == ("7d", 0)
    assert not app.warning
