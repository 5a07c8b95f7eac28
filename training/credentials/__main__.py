"""Train the network that tells a credential from a harmless value."""

import argparse
import json
import math
import random
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.neural_network import MLPClassifier

from memtether.privacy.scorer import WEIGHTS
from training.credentials.examples import Example, Generator, harmless_values, look_alikes, ordinary_texts

_ROUNDS, _LEAST_USES, _LOOK_ALIKE_WEIGHT = 500, 40, 10
_NETWORKS, _EPOCHS, _HIDDEN_UNITS = 4, 14, 12  # the mean of several varies far less with the seed than one does
_SURE = 0.8  # the probability from which a value is redacted
# People word things in ways that no pattern has, so each epoch drops some features, and single words most of all.
_DROPPED_WORDS, _DROPPED_OTHERS = 0.4, 0.15


def fit(examples: list[Example]) -> tuple[list[str], list[MLPClassifier]]:
    counter = CountVectorizer(analyzer=list, min_df=_LEAST_USES, binary=True, dtype=np.float32)
    rows, labels = counter.fit_transform(features for features, _ in examples), [label for _, label in examples]
    names = list(counter.get_feature_names_out())
    rates = np.array([_DROPPED_WORDS if name.startswith("word") else _DROPPED_OTHERS for name in names])[rows.indices]
    chance = np.random.RandomState(0)
    settings = {"alpha": 0.05, "batch_size": 512, "learning_rate_init": 0.002, "random_state": chance}
    networks = [MLPClassifier((_HIDDEN_UNITS,), **settings) for _ in range(_NETWORKS)]
    for network in networks * _EPOCHS:
        rows.data = ((chance.random(len(rates)) > rates) / (1 - rates)).astype(np.float32)
        network.partial_fit(rows, labels, classes=[False, True])
    return names, networks


def save(names: list[str], networks: list[MLPClassifier]) -> None:
    """Side by side, they are one network whose output is their mean."""
    hidden = np.hstack([each.coefs_[0] for each in networks])
    hidden_bias = np.concatenate([each.intercepts_[0] for each in networks])
    output = np.concatenate([each.coefs_[1][:, 0] for each in networks]) / len(networks)
    output_bias = float(np.mean([each.intercepts_[1] for each in networks]))
    step = float(np.abs(hidden).max()) / 127
    rows = np.round(hidden / step).astype(np.int8)
    weights = {
        "features": {name: row.tobytes().hex() for name, row in zip(names, rows, strict=True)},
        "hidden_bias": [round(float(bias) / step, 2) for bias in hidden_bias],
        "output": [round(float(weight) * step, 6) for weight in output],
        "threshold": round(math.log(_SURE / (1 - _SURE)) - output_bias, 4),
    }
    WEIGHTS.write_text(json.dumps(weights, ensure_ascii=False) + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("histories", nargs="?", type=Path, help="a folder of conversations that hold no secrets")
    texts = ordinary_texts(parser.parse_args().histories)
    harmless = harmless_values(texts)
    examples = list(Generator(texts, sorted(harmless)).examples(_ROUNDS))
    examples += [(features, False) for places in harmless.values() for features in places]
    alike = harmless_values(look_alikes()).values()
    examples += [(features, False) for places in alike for features in places] * _LOOK_ALIKE_WEIGHT
    random.Random(0).shuffle(examples)
    names, networks = fit(examples)
    save(names, networks)
    print(f"{len(examples)} values, {sum(label for _, label in examples)} of them secret; {len(names)} features")


if __name__ == "__main__":
    main()
