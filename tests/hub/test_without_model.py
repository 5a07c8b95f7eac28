import logging

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from memtether import Hub
from memtether.errors import Unavailable
from memtether.inference import slot as model_slot


class Rotated:
    """Another model: the real one with its dimensions cut and reversed."""

    def __init__(self, embedder, size):
        self.name, self._embedder, self._size = f"rotated-{size}", embedder, size

    def embed(self, texts):
        vectors = self._embedder.embed(texts)[:, : self._size][:, ::-1]
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def test_a_missing_model_is_named_once_keywords_work_and_rows_catch_up(home, clock, embedder, monkeypatch, caplog):
    def offline(name):
        raise Unavailable(f"The model {name} could not be fetched.")

    with monkeypatch.context() as patch, Hub.open(home, clock=clock) as hub:
        patch.setattr(model_slot, "load_embedder", offline)
        hub.remember("My dog is called Biscuit")
        assert hub.observe("Remember that backups run at 02:00.")
        assert hub.search("When do our backups run?")
        assert hub.search("puppy") == []
        health = hub.health()
    assert (health.model, health.unindexed, "keywords alone" in health.problems[0]) == (None, 3, True)
    assert len([record for record in caplog.records if record.levelno >= logging.WARNING]) == 1

    with Hub.open(home, clock=clock) as hub:
        assert "Biscuit" in hub.search("puppy")[0].memory.content
        assert (hub.health().ok, hub.health().unindexed) == (True, 0)


@pytest.mark.parametrize("size", [384, 256])
def test_another_model_is_noticed_and_keywords_work_while_it_embeds_again(hub, home, clock, embedder, size):
    hub.remember("My dog is called Biscuit")
    hub.remember("Backups run at 02:00")
    hub.configure({"extraction.batch_window_seconds": 3600})
    hub.close()
    with Hub.open(home, clock=clock, embedder=Rotated(embedder, size)) as swapped:
        swapped.start_worker()  # with a worker, calls leave the embedding to it
        assert "Backups" in swapped.search("backups")[0].memory.content
        assert (swapped.search("puppy"), swapped.health().unindexed) == ([], 2)
        assert swapped.catch_up() == 2
        assert "Biscuit" in swapped.search("puppy")[0].memory.content


@pytest.mark.parametrize(
    ("content", "query"),
    [
        ("We do a blue-green deploy", "blue-green AND deploy"),
        ("I don't drive", "don't"),
        ("The engine is in C++", "C++"),
        ("The gate stays open", '"open'),
        ("Tea is near the kettle", "NEAR(tea kettle, 2) OR text:* ^"),
        ("我们决定用微信支付处理退款", "微信支付"),
        ("我们决定用微信支付处理退款", "退款"),
    ],
)
def test_query_syntax_is_just_text(keyword_hub, content, query):
    keyword_hub.remember("Plan C uses vitamins")
    keyword_hub.remember(content)
    assert keyword_hub.search(query)[0].memory.content == content


awkward = st.text(st.characters() | st.sampled_from("\"'*^:()-+ \0\ud800\u200b退款%_\\"), max_size=40)


@settings(max_examples=30)
@given(awkward)
@example("")
def test_any_text_is_a_valid_query_and_a_valid_message(hub, text):
    known = hub.remember("The gate stays open", namespace="known")
    assert {hit.memory.id for hit in hub.search(text, "known")} <= {known.id}
    assert {hit.memory.id for hit in hub.search(text, "known", valid_at="2030-01-01")} <= {known.id}
    assert hub.context(text, "known").reason
    hub.observe(text)
    assert len(hub.search_messages(text, top_k=3)) <= 3
    assert hub.health().ok
