import time
from dataclasses import replace

import pytest

from memtether.capture import Extractor
from memtether.conflicts import Judge, Verdict


def _by_rule(earlier, later):
    (subject, _, value), (other_subject, _, other_value) = earlier.partition(" is "), later.partition(" is ")
    if subject != other_subject:
        return Verdict(0, 0, "Two subjects.")
    if value.removeprefix("now ") == other_value.removeprefix("now "):
        return Verdict(1, 0, "One value.")
    return Verdict(0, 0.5 if "perhaps" in other_value else 1, "Two values.", announced="now " in other_value)


@pytest.fixture
def ruled_hub(keyword_hub, monkeypatch):
    """To test what verdicts lead to: `X is B` clashes with `X is A`, `now B` announces it, `perhaps B` is in doubt."""
    monkeypatch.setattr(Judge, "compare", lambda _, pairs: [_by_rule(old.text, new.text) for old, new in pairs])
    return keyword_hub


@pytest.fixture
def eventually():
    """Waits for the background worker."""

    def wait(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, "The worker never got there."
            time.sleep(0.02)

    return wait


@pytest.fixture
def scores(monkeypatch):
    """`scores(confidence=0.5, rule=1)` sets what capture makes of every statement from here on."""
    extract, describe, fixed = Extractor.extract, Extractor.describe, {"rule": 0.0}

    def extracted(*arguments):
        return [[replace(each, **fixed) for each in message] for message in extract(*arguments)]

    def described(*arguments):
        return [replace(each, rule=fixed["rule"]) for each in describe(*arguments)]

    monkeypatch.setattr(Extractor, "extract", extracted)
    monkeypatch.setattr(Extractor, "describe", described)
    return fixed.update
