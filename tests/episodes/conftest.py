import json
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

import pytest

from memtether import Hub
from memtether.episodes.replies import as_evidence
from memtether.episodes.turns import Remark

DATA = Path(__file__).parents[2] / "benchmarks" / "data"
START = datetime(2026, 9, 1, 9, tzinfo=UTC)


def conversation(*texts, start=START):
    """Turns that alternate, the user's first."""
    return [
        Remark("assistant" if at % 2 else "user", as_evidence(text) if at % 2 else text, start + timedelta(seconds=at))
        for at, text in enumerate(texts)
    ]


def import_chat(hub, name, *texts, start=START, namespace=None):
    turns = enumerate(conversation(*texts, start=start))
    rows = [{"session": name, "role": turn.role, "text": texts[at], "time": turn.time} for at, turn in turns]
    return hub.import_messages(rows, namespace)


class Shelf:
    """A home with fictional conversations, one a week. It is paused, so that asking adds none."""

    def __init__(self, hub, rows):
        self.hub, self.rows, self.keys = hub, rows, map(str, count())
        for at, row in enumerate(rows):
            import_chat(hub, row["conversation"], *row["turns"], start=START - timedelta(weeks=len(rows) - at))
        hub.pause()

    def context(self, text, first_turn=True):
        name = next(self.keys)
        for earlier in [] if first_turn else ["add a button", "make it blue", "centre it", "thanks"]:
            self.hub.turn(earlier, key=next(self.keys), conversation=name)
        return self.hub.turn(text, key=next(self.keys), conversation=name)

    def first(self, text, **options):
        return next((each.conversation for each in self.context(text, **options).episodes), None)


def read_rows(name):
    return [json.loads(line) for line in (DATA / name).read_text("utf-8").splitlines()]


@pytest.fixture(scope="session")
def talk():
    return conversation


@pytest.fixture(scope="session")
def chat():
    return import_chat


@pytest.fixture(scope="session")
def unrelated():
    return [row["text"] for row in read_rows("unrelated.jsonl")]


@pytest.fixture(scope="session", params=["keywords", "model"])
def shelf(request, tmp_path_factory):
    home = tmp_path_factory.mktemp("shelf")
    with Hub.open(home, lambda: START) as hub:
        hub.configure({"timezone": "UTC"} | ({"embedding.model": None} if request.param == "keywords" else {}))
        yield Shelf(hub, read_rows("carrying-on.jsonl"))
