import numpy as np
import pytest

from memtether.errors import Unavailable
from memtether.recall import associations
from memtether.recall.associations import SHIPPED, find_associations, learn_associations, weights_name
from memtether.settings import DEFAULT_MODEL


def test_the_shipped_weights_are_those_of_the_present_examples():
    assert [path.name for path in SHIPPED.iterdir()] == [weights_name(DEFAULT_MODEL)], "run training.associations"


@pytest.mark.parametrize(
    ("request_", "wanted"),
    [("Any ideas for dinner?", "I am a vegetarian"), ("周末想去爬山，推荐条路线", "我的膝盖做过手术")],
)
def test_a_request_leans_towards_what_it_calls_for(hub, request_, wanted):
    for text in (wanted, "The API is written in Go", "我用的是安卓手机", "I play the oboe", "发票抬头是星河科技"):
        hub.remember(text)
    best = max(hub.search(request_), key=lambda hit: hit.parts["association"])
    assert best.memory.content == wanted
    hub.configure({"recall.weights.association": 0})
    assert {hit.parts["association"] for hit in hub.search(request_)} == {0}


def test_a_long_text_leans_less(embedder, tmp_path):
    known, (vector,) = find_associations(DEFAULT_MODEL, tmp_path), embedder.embed(["Any ideas for supper?"])
    long, short = known.leaning("word " * 600, vector), known.leaning("word", vector)
    assert np.linalg.norm(long.direction) < np.linalg.norm(short.direction) / 5


def test_another_model_has_none_until_it_learns_them(embedder, tmp_path, monkeypatch):
    class Other:
        name, embed = "other", staticmethod(embedder.embed)

    pairs = "I am vegan\tWhat is for lunch?\nWe use Go\tAdd a test\n我吃素\t午饭吃什么\n我们用 Go\t加个测试\n"
    monkeypatch.setattr(associations, "_examples", lambda: pairs)
    assert find_associations("other", tmp_path) is None
    learn_associations(Other(), tmp_path)
    lunch, vegan, go = embedder.embed(["What is for lunch?", "I am vegan", "We use Go"])
    assert find_associations("other", tmp_path).leaning("lunch", lunch).direction @ (vegan - go) > 0


def test_damaged_weights_name_the_remedy(tmp_path):
    (tmp_path / weights_name("damaged")).write_bytes(b"PK\x03\x04 cut short")
    with pytest.raises(Unavailable, match="memtether retrain"):
        find_associations("damaged", tmp_path)
