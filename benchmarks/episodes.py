"""Whether a request to carry work on gets the right conversation, and other prompts get none, on real histories.

    python -m benchmarks.episodes FOLDER [--prompts FILE] [--keep FOLDER] [--show]

The folder holds NAME.jsonl in the plain message format, replies included, and NAME.handoff.jsonl with a
{"session", "text"} for each request. The prompts are lines of {"text", "source"} that need no earlier conversation.
"""

import argparse
import contextlib
import sqlite3
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

from benchmarks.histories import Clock, read
from memtether import Hub
from memtether.recall.query import phrases_of
from memtether.text import search_text

PROJECT = "project:history"


@contextlib.contextmanager
def imported(rows: list[dict], home: Path, model: str | None) -> Iterator[Hub]:
    """A home that holds one history, on the day after its last message."""
    with Hub.open(home, Clock(max(datetime.fromisoformat(row["time"]) for row in rows) + timedelta(days=1))) as hub:
        if model:
            hub.configure({"embedding.model": None if model == "none" else model})
        hub.warm_up()
        if not hub.imports():
            hub.import_messages(rows, PROJECT)
        yield hub


def keyword_baseline(rows: list[dict], requests: list[dict]) -> int:
    """How often BM25 over whole conversations, replies included, ranks the right one first."""
    said = defaultdict(list)
    for row in rows:
        said[row["session"]].append(search_text(row["text"]))
    with contextlib.closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE chats USING fts5 (session UNINDEXED, text, tokenize = porter)")
        db.executemany("INSERT INTO chats VALUES (?, ?)", ((name, " ".join(texts)) for name, texts in said.items()))
        best = "SELECT session FROM chats WHERE chats MATCH ? ORDER BY rank LIMIT 1"
        ored = (" OR ".join(f'"{phrase}"' for phrase in phrases_of(each["text"])) for each in requests)
        firsts = [db.execute(best, (query,)).fetchone() for query in ored]
    return sum(first == (each["session"],) for first, each in zip(firsts, requests, strict=True))


def measure(hub: Hub, requests: list[dict], prompts: list[dict], *, show: bool) -> Counter[str]:
    counts, scope = Counter(requests=len(requests)), [PROJECT, hub.default_namespace]
    for request in requests:
        started = time.process_time()
        context = hub.context(request["text"], scope, record=False)
        counts["cpu_ms"] += round(1000 * (time.process_time() - started))
        given = [each.conversation for each in context.episodes]
        outcome = "none" if not given else "first" if given[0] == request["session"] else "another"
        counts.update([outcome], anywhere=request["session"] in given)
        if show:
            print(f"\n{outcome}: {request['text']}\n{context.text}")
    for prompt in prompts:
        counts[f"asked {prompt['source']}"] += 1
        counts[f"clear {prompt['source']}"] += not hub.context(prompt["text"], scope, record=False).episodes
    return counts


def print_table(results: dict[str, Counter[str]], sources: list[str]) -> None:
    measures = {
        "The block's first episode is the right one": ("first", "requests"),
        "The right one is in the block": ("anywhere", "requests"),
        "No episode is given": ("none", "requests"),
        "Baseline: BM25 ranks the right one first": ("baseline", "requests"),
        **{f"{source} prompts given no episode": (f"clear {source}", f"asked {source}") for source in sources},
    }
    print(f"| Measure | {' | '.join(results)} |\n|{'---|' * (len(results) + 1)}")
    for name, (part, whole) in measures.items():
        shares = (f"{c[part]}/{c[whole]} ({c[part] / c[whole]:.0%})" for c in results.values())
        print(f"| {name} | {' | '.join(shares)} |")
    print(f"| CPU for a request, ms | {' | '.join(str(c['cpu_ms'] // c['requests']) for c in results.values())} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--prompts", type=Path)
    parser.add_argument("--sources", nargs="+", default=["mt-bench", "belle-zh"], help="of the prompts, those to ask")
    parser.add_argument("--model", help="another embedder, or `none` for keywords alone")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the imported homes for the next run")
    parser.add_argument("--show", action="store_true", help="also print each request's block")
    arguments = parser.parse_args()
    paths = {path.name.removesuffix(".handoff.jsonl"): path for path in arguments.folder.glob("*.handoff.jsonl")}
    if not paths:
        parser.error(f"{arguments.folder} holds no NAME.handoff.jsonl")
    prompts = (
        [row for row in read(arguments.prompts) if row["source"] in arguments.sources] if arguments.prompts else []
    )
    results = {}
    with tempfile.TemporaryDirectory() as scratch:
        for name, path in sorted(paths.items()):
            rows, requests = read(path.with_name(f"{name}.jsonl")), read(path)
            with imported(rows, Path(arguments.keep or scratch, name), arguments.model) as hub:
                results[name] = measure(hub, requests, prompts, show=arguments.show)
            results[name]["baseline"] = keyword_baseline(rows, requests)
    print_table(results | {"All": sum(results.values(), Counter())}, sorted({row["source"] for row in prompts}))


if __name__ == "__main__":
    main()
