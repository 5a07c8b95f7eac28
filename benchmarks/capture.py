"""How often capture keeps what it should, and drops the rest, at default settings.

    python benchmarks/capture.py benchmarks/data/capture.jsonl [MORE.jsonl ...]

Each line is {"text", "keep", "source"}, with "type" where it is known. A message counts as kept if it yields a memory.
"""

import argparse
import json
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path

from memtether.capture import Candidate, Extractor, Utterance, grade
from memtether.inference import load_embedder
from memtether.settings import DEFAULT_MODEL, Settings

SAID_AT = datetime(2026, 9, 1, tzinfo=UTC)
BANDS = (0, 0.25, 0.5, 0.75, 0.85, 0.95, 1)


@dataclass(frozen=True)
class Result:
    text: str
    source: str
    keep: bool
    type: str | None
    confidence: float  # of the message's best statement
    kept: list[Candidate]


def judge(path: Path, extractor: Extractor) -> list[Result]:
    settings = Settings()
    cases = [json.loads(line) for line in path.read_text("utf-8-sig").split("\n") if line.strip()]
    found = extractor.extract([Utterance(case["text"], SAID_AT) for case in cases], settings.extraction)
    return [
        Result(
            case["text"],
            case.get("source", path.stem),
            case["keep"],
            case.get("type"),
            max((candidate.confidence for candidate in candidates), default=0),
            [one for one in candidates if grade(one.confidence, one.veto, settings.memory) == "active"],
        )
        for case, candidates in zip(cases, found, strict=True)
    ]


def share(outcomes: list[bool]) -> str:
    return f"{sum(outcomes)}/{len(outcomes)} ({sum(outcomes) / len(outcomes):.1%})" if outcomes else ""


def print_sources(results: list[Result]) -> None:
    by_source = defaultdict(list)
    for result in results:
        by_source[result.source].append(result)
    print("| Source | Worth keeping, kept | Not worth keeping, kept | Right type |\n|---|---|---|---|")
    for source, group in by_source.items():
        wanted = [bool(result.kept) for result in group if result.keep]
        unwanted = [bool(result.kept) for result in group if not result.keep]
        typed = [
            max(result.kept, key=lambda candidate: candidate.confidence).type == result.type
            for result in group
            if result.kept and result.type
        ]
        print(f"| {source} | {share(wanted)} | {share(unwanted)} | {share(typed)} |")


def print_calibration(results: list[Result]) -> None:
    print("\n| Confidence | Messages that were worth keeping |\n|---|---|")
    for low, high in pairwise(BANDS):
        print(f"| {low} to {high} | {share([result.keep for result in results if low <= result.confidence < high])} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--model", default=DEFAULT_MODEL, help="an embedder, or `none` for keywords alone")
    parser.add_argument("--mistakes", action="store_true", help="also list each message that was judged wrongly")
    arguments = parser.parse_args()
    if missing := [str(path) for path in arguments.files if not path.is_file()]:
        parser.error(f"no such file: {', '.join(missing)}")
    with tempfile.TemporaryDirectory() as cache:
        extractor = Extractor(None if arguments.model == "none" else load_embedder(arguments.model), Path(cache))
    started = time.perf_counter()
    results = [result for path in arguments.files for result in judge(path, extractor)]
    seconds = time.perf_counter() - started
    print_sources(results)
    print_calibration(results)
    print(f"\n{len(results)} messages in {seconds:.1f} s")
    for result in results:
        if arguments.mistakes and result.keep != bool(result.kept):
            print("missed" if result.keep else "junk", f"{result.confidence:.2f}", repr(result.text[:200]))


if __name__ == "__main__":
    main()
