from memtether.conflicts.meaning import SHIPPED
from memtether.conflicts.network import Network
from training.conflicts import fitting
from training.conflicts.pairs import load_groups
from training.conflicts.sampling import Example


def test_retraining_writes_networks_shaped_like_the_shipped_ones(embedder, tmp_path, monkeypatch):
    examples = [Example(*pair, weight=1) for group in load_groups()[:3] for pair in group.pairs()]
    monkeypatch.setattr(fitting, "make_examples", lambda meaning: examples)

    assert fitting.retrain(embedder, tmp_path) == len(examples)

    assert {file.name for file in tmp_path.glob("*.npz")} == {file.name for file in SHIPPED.glob("*.npz")}
    for name in ("keywords.npz", "screen.npz"):
        assert Network.load(tmp_path / name).hidden.shape == Network.load(SHIPPED / name).hidden.shape
