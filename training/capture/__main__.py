"""Train capture's scorer, and print how each approach does on people whom it has not seen.

    python -m training.capture HISTORIES WORK

HISTORIES holds the labelled conversations that training/README.md lists. WORK keeps the span readers, which take most
of the time: one for each fold tried, and two whose mean ships. Empty it to train them again.
"""

import argparse
from dataclasses import asdict
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score, precision_recall_curve

from memtether.capture.linear import AT_WORK, linear_path
from memtether.capture.retraining import SHIPPED, retrain, weights_name
from memtether.inference import Embedder, Vectors, load_embedder
from memtether.inference.adapters import adapter_path
from memtether.inference.arrays import load_arrays, save_arrays
from memtether.inference.spans import OUTPUTS
from memtether.settings import DEFAULT_MODEL
from training.adapters import averaged
from training.capture import corpus, fitting, reader

READER_FOLDS = (0, 1)  # each takes minutes, and two are enough to fit a blend
_AVERAGED = 2


def unseen_readings(table: fitting.Table, work: Path) -> Vectors:
    """What a reader says of each excerpt when it was trained without that fold. NaN in the folds not tried."""
    readings = np.full((len(table.texts), OUTPUTS), np.nan, np.float32)
    tokenise = load_embedder(DEFAULT_MODEL).tokenise
    for fold in READER_FOLDS:
        if not (path := work / f"fold-{fold}.npy").exists():
            trained = reader.train(DEFAULT_MODEL, [each for each in table.messages if each.fold != fold], tokenise)
            np.save(path, reader.read(trained, [each for each in table.messages if each.fold == fold], tokenise))
        readings[table.fold == fold] = np.load(path)
    return readings


def refit_likeness(embedder: Embedder) -> None:
    """Its weights are named after what went into them, so those of another name are out of date."""
    current = {weights_name(None): None, weights_name(embedder.name): embedder}
    for path in SHIPPED.iterdir():
        if not path.name.startswith("linear-") and path.name not in current:
            path.unlink()
    for name, own in current.items():
        if not (SHIPPED / name).exists():
            retrain(own, SHIPPED)


def print_row(name: str, messages: list[corpus.Labelled], table: fitting.Table, scores: Vectors) -> None:
    """A real message scores as its best statement does. Doubtful ones are left out."""
    by_message = np.maximum.reduceat(np.nan_to_num(scores), np.r_[0, np.cumsum(table.sizes)[:-1]])
    best = dict(zip(map(id, table.messages), by_message, strict=True))
    judged = [each for each in messages if each.origin == "real" and each.label in ("lasting", "junk")]
    judged = [each for each in judged if each.fold in READER_FOLDS]
    lasting, found = [each.label == "lasting" for each in judged], [best.get(id(each), -99) for each in judged]
    precision, recall, _ = precision_recall_curve(lasting, found)
    figures = average_precision_score(lasting, found), recall[precision >= 0.75].max(), precision[recall >= 0.5].max()
    print(f"| {name} | {' | '.join(f'{figure:.2f}' for figure in figures)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("histories", type=Path)
    parser.add_argument("work", type=Path)
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    messages, embedder = corpus.load(arguments.histories), load_embedder(DEFAULT_MODEL)
    table = fitting.Table(messages)
    refit_likeness(embedder)
    read = unseen_readings(table, arguments.work)
    wording, meaning = fitting.opinions(table, None), fitting.opinions(table, embedder)
    blends = {
        "No embedder": fitting.blend(table, wording.linear, wording.likeness),
        "Another embedder": fitting.blend(table, wording.linear, meaning.likeness),
        "First stage": fitting.blend(table, meaning.linear, meaning.likeness),
        "With the span reader": fitting.blend(table, meaning.linear, meaning.likeness, read),
    }
    weights = [own for own, _ in blends.values()]
    save_arrays(linear_path(None), asdict(wording.shipped(*weights[:2])))
    save_arrays(linear_path(DEFAULT_MODEL), asdict(meaning.shipped(*weights[2:])))

    print("| Scorer | Average precision | Recall at 75% precision | Precision at 50% recall |\n|---|---|---|---|")
    alone = {
        "Likeness alone": meaning.likeness,
        "Linear alone": meaning.linear[:, AT_WORK],
        "Span reader alone": read[:, 0],
    }
    for name, scores in (alone | {name: scores for name, (_, scores) in blends.items()}).items():
        print_row(name, messages, table, scores)
    paths = [arguments.work / f"spans-{draw}.npz" for draw in range(_AVERAGED)]
    for draw, path in enumerate(paths):
        if not path.exists():
            reader.train(DEFAULT_MODEL, table.messages, embedder.tokenise, draw).save(path)
    save_arrays(adapter_path(DEFAULT_MODEL, "spans"), averaged(list(map(load_arrays, paths))))


if __name__ == "__main__":
    main()
