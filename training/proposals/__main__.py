import argparse
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from memtether.inference import load_embedder
from memtether.inference.arrays import save_arrays
from memtether.proposals import Acceptance
from memtether.proposals.acceptance import ACTIVE
from memtether.proposals.judge import WEIGHTS
from memtether.settings import DEFAULT_MODEL
from training.proposals import corpus, fitting


def report(cases: Sequence[fitting.Case], results: Sequence[Acceptance | None]) -> None:
    tallies: dict[tuple[str, bool], Counter[str]] = {}
    for case, result in zip(cases, results, strict=True):
        example = case.example
        if example.source == "stock" and example.accepts:
            continue  # "yes" was paired with any reply, and some need a pick
        tally = tallies.setdefault((example.source, example.wanted), Counter())
        tally["all"] += 1
        if result:
            tally["active" if result.confidence >= ACTIVE else "suggested"] += 1
            tally["misnamed"] += example.wanted and example.expected.lower() not in result.text.lower()
    for (source, wanted), tally in sorted(tallies.items()):
        print(f"  {source}, {'to keep' if wanted else 'to drop'}: {dict(+tally)}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.proposals")
    parser.add_argument("histories", type=Path, help="a folder of labelled conversations")
    parser.add_argument("cache", type=Path, help="an .npz file that keeps vectors between runs")
    arguments = parser.parse_args()
    embedder = fitting.CachedEmbedder(load_embedder(DEFAULT_MODEL), arguments.cache)
    cases = [fitting.read(example) for example in [*corpus.fictional(), *corpus.real(arguments.histories)]]
    judge = fitting.fit(cases, embedder)
    embedder.save()
    weights = {"by_words": judge.by_words.astype(np.float16), "by_meaning": judge.by_meaning.astype(np.float16)}
    save_arrays(WEIGHTS, {"model": np.array(judge.model), **weights})
    for name, results in fitting.cross_validate(cases, embedder).items():
        print(f"Cross-validated, {name}:")
        report(cases, results)


if __name__ == "__main__":
    main()
