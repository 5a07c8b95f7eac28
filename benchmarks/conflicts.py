"""What becomes of a memory when a related statement follows it, through Hub at default settings.

    python benchmarks/conflicts.py benchmarks/data/updates.jsonl [MORE.jsonl ...] [--live HAYSTACKS.jsonl]

Each line is {"old", "new", "relation", "lang"}. Both are remembered, in a namespace of their own.
`--statements` remembers the "gist" of each line of a file in order, as one project's history.
`--live` plays haystacks of {"id", "messages"} as chat, and counts the conflicts that they leave.
"""

import argparse
import json
import tempfile
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from memtether import Hub

OUTCOMES = ("superseded", "queued", "merged", "both kept")


class Clock:
    def __init__(self) -> None:
        self.now = datetime(2020, 1, 1, tzinfo=UTC)

    def __call__(self) -> datetime:
        return self.now


def read_lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text("utf-8-sig").split("\n") if line.strip()]


def open_hub(home: str, clock: Clock, keywords: bool) -> Hub:
    if keywords:
        Path(home, "config.yaml").write_text("embedding: {model: null}\n", encoding="utf-8")
    return Hub.open(home, clock=clock)


def outcome(hub: Hub, clock: Clock, old: str, new: str, namespace: str, confidence: float) -> str:
    first = hub.remember(old, confidence=confidence, namespace=namespace)
    clock.now += timedelta(minutes=1)
    second = hub.remember(new, confidence=confidence, namespace=namespace)
    if first.id == second.id:
        return "merged"
    if hub.conflicts(namespace):
        return "queued"
    return "both kept" if len(hub.memories(namespace)) == 2 else "superseded"


def measure_pairs(path: Path, keywords: bool, confidence: float) -> None:
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    clock = Clock()
    with tempfile.TemporaryDirectory() as home, open_hub(home, clock, keywords) as hub:
        for number, pair in enumerate(read_lines(path)):
            result = outcome(hub, clock, pair["old"], pair["new"], f"pair-{number}", confidence)
            for language in {"all", pair.get("lang", "all")}:
                counts[pair["relation"], language][result] += 1
    print(f"\n{path}\n{'relation':<10}{'language':<10}{'pairs':>6}" + "".join(f"{name:>14}" for name in OUTCOMES))
    for (relation, language), count in sorted(counts.items()):
        cells = "".join(f"{count[name]:>7} ({count[name] / count.total():>4.0%})" for name in OUTCOMES)
        print(f"{relation:<10}{language:<10}{count.total():>6}{cells}")


def measure_histories(paths: list[Path], keywords: bool, confidence: float) -> None:
    clock = Clock()
    with tempfile.TemporaryDirectory() as home, open_hub(home, clock, keywords) as hub:
        for path in paths:
            for statement in filter(None, (row.get("gist") for row in read_lines(path))):
                clock.now += timedelta(minutes=1)
                hub.remember(statement, "fact", path.stem, confidence)
        names = hub.namespaces()
        queued, replaced = hub.conflicts(names), hub.conflicts(names, resolved=True)
        print(f"\n{len(hub.memories(names))} active memories, {len(queued)} queued, {len(replaced)} replaced")


def measure_live(haystack: dict[str, Any], keywords: bool, show: bool) -> None:
    clock = Clock()
    messages = [message for message in haystack["messages"] if message.get("role", "user") == "user"]
    with tempfile.TemporaryDirectory() as home, open_hub(home, clock, keywords) as hub:
        for message in messages:
            said_at = datetime.fromisoformat(message["time"]) if message.get("time") else clock.now
            clock.now = max(said_at, clock.now + timedelta(seconds=1))
            hub.observe(message["text"], namespace="live", speaker=message.get("speaker"))
        queued, replaced = hub.conflicts("live"), hub.conflicts("live", resolved=True)
        print(
            f"{haystack['id']}: {len(messages)} messages, {len(hub.memories('live'))} active memories, "
            f"{len(queued)} queued, {len(replaced)} replaced"
        )
        for conflict in [*queued, *replaced] if show else []:
            print(f"  {conflict.score:.2f}  {conflict.old.content}  ->  {conflict.new.content}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path, help="labelled pairs")
    parser.add_argument("--confidence", type=float, default=0.8, help="of every statement (default 0.8)")
    parser.add_argument("--statements", nargs="+", type=Path, metavar="FILE", help="histories to remember in order")
    parser.add_argument("--live", type=Path, metavar="FILE", help="haystacks to play as chat")
    parser.add_argument("--haystacks", type=int, default=1, metavar="N", help="how many of them to play (default 1)")
    parser.add_argument("--keywords", action="store_true", help="run with no embedder")
    parser.add_argument("--show", action="store_true", help="print each conflict that --live leaves")
    options = parser.parse_args()
    if not (options.files or options.statements or options.live):
        parser.error("give a file of pairs, --statements or --live")
    for path in options.files:
        measure_pairs(path, options.keywords, options.confidence)
    if options.statements:
        measure_histories(options.statements, options.keywords, options.confidence)
    for haystack in read_lines(options.live)[: options.haystacks] if options.live else []:
        measure_live(haystack, options.keywords, options.show)


if __name__ == "__main__":
    main()
