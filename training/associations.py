"""Rebuilds the shipped associations. Run it after any change to the examples."""

from memtether.inference import load_embedder
from memtether.recall.associations import SHIPPED, learn_associations, weights_name
from memtether.settings import DEFAULT_MODEL

if __name__ == "__main__":
    learn_associations(load_embedder(DEFAULT_MODEL), SHIPPED)
    for path in SHIPPED.iterdir():
        if path.name != weights_name(DEFAULT_MODEL):
            path.unlink()
