import json
import zlib
from pathlib import Path

import numpy as np
import pytest

from memtether.capture import Example, retrain
from memtether.capture.candidates import LABELS
from memtether.capture.linear import linear_path
from memtether.capture.retraining import SHIPPED, load_examples, weights_name
from memtether.errors import Unavailable
from memtether.settings import DEFAULT_MODEL
from memtether.text import words


class BagOfWords:
    name = "bag-of-words"

    def __init__(self):
        self.embedded = 0

    def embed(self, texts):
        self.embedded += len(texts)
        vectors = np.full((len(texts), 24), 1e-3, np.float32)
        for row, text in zip(vectors, texts, strict=True):
            row[[zlib.crc32(word.encode()) % 24 for word in words(text)]] = 1
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def test_the_shipped_weights_are_current():
    expected = {weights_name(None), weights_name(DEFAULT_MODEL)}
    expected |= {linear_path(None).name, linear_path(DEFAULT_MODEL).name}
    assert {path.name for path in SHIPPED.iterdir()} == expected, "Run python -m training.capture"


def test_examples_are_labelled_and_hold_no_benchmark_message():
    lines = (Path(__file__).parents[2] / "benchmarks/data/capture.jsonl").read_text("utf-8").splitlines()
    assert {example.label for example in load_examples()} == set(LABELS)
    assert not {json.loads(line)["text"] for line in lines} & {example.text for example in load_examples()}


def test_a_new_embedder_gets_its_own_scorer_once(make_reader, tmp_path):
    reader = make_reader(BagOfWords(), cache=tmp_path)
    assert reader.kept("I love olives")
    assert not reader.kept("Fix the failing test")
    make_reader(again := BagOfWords(), cache=tmp_path)
    assert again.embedded == 0


@pytest.mark.parametrize("with_model", [True, False])
def test_a_correction_counts_at_once_for_like_statements_only(make_reader, embedder, with_model):
    corrections = [Example("We deploy the shop on Tuesdays", "none"), Example("the heron flies at dawn", "decision")]
    reader = make_reader(embedder if with_model else None, corrections)
    [rejected] = reader.candidates("We deploy the shop on Tuesdays now")
    assert rejected.confidence < 0.5
    assert "corrected" in rejected.reason
    assert [candidate.type for candidate in reader.kept("The heron flies at dawn.")] == ["decision"]
    assert reader.kept("I love olives")


def test_the_later_correction_wins(make_reader):
    reader = make_reader(None, [Example("I love olives", "none"), Example("I love olives", "fact")])
    assert [candidate.type for candidate in reader.kept("I love olives")] == ["fact"]


def test_retraining_learns_a_kind_of_statement(make_reader, keyword_reader, tmp_path):
    corrections = [Example(f"I love {food}", "none") for food in ("pears", "kale", "rice", "plums", "leeks", "dates")]
    figures = retrain(None, tmp_path, corrections)
    assert figures["corrections"] == 6
    assert figures["worth_keeping_kept"] > 0.6 > 0.1 > figures["junk_kept"]
    assert keyword_reader.kept("I love olives")
    assert not make_reader(None, cache=tmp_path).kept("I love olives")


def test_damaged_weights_name_the_remedy(make_reader, tmp_path):
    (tmp_path / weights_name(None)).write_bytes(b"PK\x03\x04 cut short")
    with pytest.raises(Unavailable, match="memtether retrain"):
        make_reader(None, cache=tmp_path)
