"""Rebuilds the shipped weights. Run it after any change to the examples, lexicon or features."""

import argparse

from memtether.conflicts.meaning import SHIPPED
from memtether.inference import load_embedder
from memtether.settings import DEFAULT_MODEL
from training.conflicts.fitting import retrain, retrain_reader

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reader", action="store_true", help="the pair reader instead: about an hour on two cores")
    train = retrain_reader if parser.parse_args().reader else retrain
    print(f"Trained on {train(load_embedder(DEFAULT_MODEL), SHIPPED)} pairs.")
