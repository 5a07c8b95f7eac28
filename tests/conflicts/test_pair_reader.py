from collections import Counter

import numpy as np
import pytest

from memtether.conflicts import Judge, Statement
from memtether.conflicts.network import RELATIONS
from memtether.inference import PairReader, load_pair_reader
from memtether.inference.pairs import pair_inputs
from training.conflicts.sampling import Example, draw

PAIRS = {
    ("I live in Lisbon", "I moved to Porto"): "replaces",
    ("I live in Lisbon", "My sister moved to Porto"): "coexists",
    ("我对花生过敏", "I'm allergic to peanuts"): "same",
}


@pytest.fixture
def reader(embedder):
    return load_pair_reader(embedder.name)


def test_the_exported_reader_tells_the_relations_apart(reader):
    assert [RELATIONS[best] for best in reader.logits(list(PAIRS)).argmax(axis=1)] == list(PAIRS.values())


def test_a_final_stop_and_the_other_pairs_change_nothing(reader):
    (old, new), *others = PAIRS
    assert np.array_equal(reader.logits([(f"{old}.", f"{new}!"), *others])[0], reader.logits([(old, new)])[0])


def test_an_embedder_without_an_adapter_has_no_reader():
    assert load_pair_reader("another/model") is None


def test_tokens_are_marked_by_side_and_by_whether_both_sides_have_them():
    inputs = pair_inputs([0, 7, 8, 2], [0, 8, 2])
    assert inputs["token_type_ids"] == [0, 0, 1, 0, 2, 3, 2]
    assert inputs["position_ids"] == [2, 3, 4, 5, 2, 3, 4]


def test_a_long_statement_is_cut_and_keeps_its_end_mark():
    ids = pair_inputs([0, *range(10, 900), 2], [0, 5, 2])["input_ids"]
    assert len(ids) < 100
    assert ids[-4:] == [2, 0, 5, 2]


def test_only_pairs_that_may_be_related_are_read(embedder, tmp_path, monkeypatch):
    seen, logits = [], PairReader.logits
    monkeypatch.setattr(PairReader, "logits", lambda self, pairs: seen.extend(pairs) or logits(self, pairs))
    related, unrelated = next(iter(PAIRS)), ("We deploy on Tuesdays", "My sister hates olives")

    pairs = [tuple(Statement(text, "fact", None) for text in pair) for pair in (unrelated, related)]
    verdicts = Judge(embedder, tmp_path).compare(pairs)

    assert seen == [related]
    assert verdicts[0].replaces < 0.4 < verdicts[1].replaces


def test_training_pairs_are_drawn_in_rounds_that_repeat_none():
    examples = [Example(f"old {n}", f"new {n}", RELATIONS[n % 3], weight=1, group=n) for n in range(10)]
    drawn = draw(examples, 30)
    assert Counter(drawn) == {(each.old, each.new, RELATIONS.index(each.relation)): 3 for each in examples}
