import json
import sqlite3
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from memtether.episodes.documents import keyword_document, text_to_embed
from memtether.episodes.ranking import Outline, carry_on
from memtether.episodes.recap import write_recap
from memtether.episodes.replies import as_evidence
from memtether.episodes.requests import read_intent
from memtether.episodes.turns import Remark
from memtether.recall.background import background_of

DATA = Path(__file__).parents[2] / "benchmarks" / "data"
START = datetime(2026, 9, 1, 9, tzinfo=UTC)


def conversation(*texts, start=START):
    """Turns that alternate, the user's first."""
    return [
        Remark("assistant" if at % 2 else "user", as_evidence(text) if at % 2 else text, start + timedelta(seconds=at))
        for at, text in enumerate(texts)
    ]


class Shelf:
    """A library of fictional conversations, one a week."""

    def __init__(self, rows, embedder=None, cache=None):
        self.rows, self.embedder = rows, embedder
        self.said = [conversation(*row["turns"], start=START + timedelta(weeks=at)) for at, row in enumerate(rows)]
        recaps = [write_recap(turns) for turns in self.said]
        documents = [keyword_document(recap, turns) for recap, turns in zip(recaps, self.said, strict=True)]
        self.index = sqlite3.connect(":memory:")
        self.index.execute("CREATE VIRTUAL TABLE f USING fts5 (text, tokenize = \"porter unicode61 tokenchars '+#'\")")
        self.index.executemany("INSERT INTO f (rowid, text) VALUES (?, ?)", enumerate(documents))
        self.listed = [
            Outline(key, turns[0].time, turns[-1].time, recaps[key].text, len(documents[key].split()))
            for key, turns in enumerate(self.said)
        ]
        if embedder:
            self.background = background_of(embedder, cache)
            self.vectors = embedder.embed([text_to_embed(recap) for recap in recaps])

    def entries(self):
        return self.listed

    def containing(self, phrase):
        return [key for (key,) in self.index.execute("SELECT rowid FROM f WHERE f MATCH ?", (f'"{phrase}"',))]

    def turns(self, key):
        return self.said[key]

    def matches(self, text, first_turn=True, period=None):
        if not self.embedder:
            return carry_on(read_intent(text, first_turn=first_turn), self, period)
        vector = self.embedder.embed([text])[0]
        closeness = self.background.standard(self.vectors @ vector)
        self.listed = [replace(each, closeness=float(closeness[each.key])) for each in self.listed]
        return carry_on(read_intent(text, vector, self.embedder.name, first_turn=first_turn), self, period)

    def first(self, text, **options):
        found = self.matches(text, **options)
        return self.rows[found[0].key]["conversation"] if found else None


def read_rows(name):
    return [json.loads(line) for line in (DATA / name).read_text("utf-8").splitlines()]


@pytest.fixture(scope="session")
def talk():
    return conversation


@pytest.fixture(scope="session")
def shelf_of():
    return Shelf


@pytest.fixture(scope="session")
def unrelated():
    return [row["text"] for row in read_rows("unrelated.jsonl")]


@pytest.fixture(scope="session", params=["keywords", "model"])
def shelf(request, tmp_path_factory):
    embedder = request.getfixturevalue("embedder") if request.param == "model" else None
    return Shelf(read_rows("carrying-on.jsonl"), embedder, tmp_path_factory.mktemp("cache"))
