"""Rebuilds the shipped weights. Run it after any change to the examples, cues or features."""

from memtether.capture.training import SHIPPED, retrain, weights_name
from memtether.embedding import load_embedder
from memtether.settings import DEFAULT_MODEL

if __name__ == "__main__":
    print("keywords", retrain(None, SHIPPED))
    print(DEFAULT_MODEL, retrain(load_embedder(DEFAULT_MODEL), SHIPPED))
    for path in SHIPPED.iterdir():
        if not path.name.startswith("linear-") and path.name not in (weights_name(None), weights_name(DEFAULT_MODEL)):
            path.unlink()
