"""What capture makes of real histories with a coding agent, each imported as its owner would, at default settings.

    python benchmarks/histories.py FOLDER [--show] [--live]

The folder holds NAME.jsonl in the plain message format, and NAME.labels.jsonl with {"id", "label"} for each typed
message that is not junk: `lasting`, `accepts` (a proposal in the reply before) or `doubtful`. An acceptance's `gist`
says what was chosen, and a memory names that choice if it has a quarter of the gist's words.
"""

import argparse
import json
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from memtether import Hub
from memtether.home.projects import path_namespace
from memtether.models import PROPOSED_BY, Memory
from memtether.proposals.markdown import terms

UNRELATED = "What is the capital of Australia?"


@dataclass
class Clock:
    now: datetime

    def __call__(self) -> datetime:
        return self.now


def read(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text("utf-8-sig").split("\n") if line.strip()]


def measure(path: Path, *, model: str | None, live: bool, show: bool) -> Counter[str]:
    rows = read(path)
    labelled = read(path.with_suffix(".labels.jsonl"))
    labels = {line["id"]: line["label"] for line in labelled}
    clock = Clock(max(datetime.fromisoformat(row["time"]) for row in rows) + timedelta(days=1))
    with tempfile.TemporaryDirectory() as scratch, Hub.open(Path(scratch, "home"), clock) as hub:
        (repository := Path(scratch, "repository")).joinpath(".git").mkdir(parents=True)
        if model:
            hub.configure({"embedding.model": None if model == "none" else model})
        hub.warm_up()
        started = time.process_time()
        summary = hub.import_messages([row | {"folder": str(repository)} for row in rows])
        counts = Counter(typed=sum(row["role"] == "user" for row in rows), imported=summary.messages)
        counts["cpu_ms"] = round(1000 * (time.process_time() - started))
        namespaces = [path_namespace(repository / ".git"), hub.default_namespace]
        counts += count(hub, namespaces, labels, show)
        counts += count_accepted(hub, namespaces, [line for line in labelled if line["label"] == "accepts"], show)
        if live:
            counts += compare_live(hub, namespaces, rows, clock, Path(scratch, "live"))
    return counts


def count(hub: Hub, namespaces: list[str], labels: dict[str, str], show: bool) -> Counter[str]:
    def refs(memory: Memory) -> set[str]:
        return {message.ref for message in hub.sources(memory.id)}

    def kind(memory: Memory) -> str:
        own = {labels.get(ref) for ref in refs(memory)}
        return "good" if own & {"lasting", "accepts"} else "doubtful" if "doubtful" in own else "junk"

    active, suggested = hub.memories(namespaces), hub.suggestions(namespaces)
    lasting = {id for id, label in labels.items() if label == "lasting"}
    counts = Counter(map(kind, active))
    counts["lasting"], counts["suggestions"] = len(lasting), len(suggested)
    counts["found"] = len(lasting & set().union(*map(refs, active)))
    counts["offered"] = len(lasting & set().union(*map(refs, active + suggested)))
    counts["junk_lines"] = sum(kind(hit.memory) == "junk" for hit in hub.context(UNRELATED, namespaces).hits)
    counts["pending"] = len(hub.conflicts(namespaces))
    for memory in active + suggested if show else ():
        grade = "standing" if memory.standing else memory.status
        print(f"{grade:9} {kind(memory):8} {memory.confidence:.2f} {memory.type:10} {memory.content[:200]!r}")
    return counts


def count_accepted(hub: Hub, namespaces: list[str], accepting: list[dict], show: bool) -> Counter[str]:
    known = [(each, {said.ref for said in hub.sources(each.id)}) for each in hub.memories(namespaces)]
    known += [(each, {said.ref for said in hub.sources(each.id)}) for each in hub.suggestions(namespaces)]
    counts = Counter(accepts=len(accepting))
    counts["proposals"] = sum(PROPOSED_BY in each.attributes and each.status == "suggested" for each, _ in known)
    for line in accepting:
        text, gist = "\n".join(each.content for each, refs in known if line["id"] in refs), terms(line["gist"])
        counts["kept"] += bool(text)
        counts["named"] += (is_named := 4 * len(gist & terms(text)) >= len(gist))
        if show:
            print(f"accepted  {'named' if is_named else 'missed':8} {line['gist']!r}: {text[:400]!r}")
    return counts


def compare_live(imported: Hub, namespaces: list[str], rows: list[dict], clock: Clock, home: Path) -> Counter[str]:
    """Send the same messages one at a time, as a hook does, and count the statements that get another grade."""

    def graded(hub: Hub) -> set[tuple[str, str]]:
        return {(each.content, each.status) for each in hub.memories(namespaces) + hub.suggestions(namespaces)}

    with Hub.open(home, clock) as hub:
        hub.warm_up()
        seconds = []
        for row in rows:
            if row["role"] == "assistant":
                hub.notice_reply(row["session"], row["text"])
                continue
            hub.turn(row["text"], key=row["id"], conversation=row["session"], project=namespaces[0])
            started = time.process_time()
            hub.capture_pending()
            seconds.append(time.process_time() - started)
        seconds.sort()
        median, slow = (1000 * seconds[int(len(seconds) * share)] for share in (0.5, 0.95))
        print(f"Capture of one live message: median {median:.0f} ms of CPU, 95th percentile {slow:.0f} ms")
        return Counter(unlike=len(graded(hub) ^ graded(imported)))


def print_table(results: dict[str, Counter[str]], *, live: bool) -> None:
    def share(part: int, whole: int) -> str:
        return f"{part}/{whole} ({part / max(whole, 1):.0%})"

    measures = {
        "Typed messages": lambda c: c["typed"],
        "Active memories: good, doubtful, junk": lambda c: f"{c['good']}, {c['doubtful']}, {c['junk']}",
        "Junk among them, doubtful ones left out": lambda c: share(c["junk"], c["junk"] + c["good"]),
        "Lines from junk messages given to an unrelated request": lambda c: c["junk_lines"],
        "Lasting messages that give an active memory": lambda c: share(c["found"], c["lasting"]),
        "The same, active or suggested": lambda c: share(c["offered"], c["lasting"]),
        "Suggestions for 100 messages": lambda c: f"{100 * c['suggestions'] / c['typed']:.1f}",
        "Of those, accepted proposals": lambda c: f"{100 * c['proposals'] / c['typed']:.1f}",
        "Accepted proposals that give a memory or suggestion": lambda c: share(c["kept"], c["accepts"]),
        "The same, naming the choice": lambda c: share(c["named"], c["accepts"]),
        "Conflicts pending": lambda c: c["pending"],
        "CPU for each imported message, ms": lambda c: round(c["cpu_ms"] / c["imported"]),
    }
    if live:
        measures["Statements graded otherwise when sent live"] = lambda c: c["unlike"]
    print(f"| Measure | {' | '.join(results)} |\n|{'---|' * (len(results) + 1)}")
    for name, figure in measures.items():
        print(f"| {name} | {' | '.join(str(figure(counts)) for counts in results.values())} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", help="another embedder, or `none` for keywords alone")
    parser.add_argument("--show", action="store_true", help="also list what is kept and what is suggested")
    parser.add_argument("--live", action="store_true", help="also send each message as a turn, and compare")
    arguments = parser.parse_args()
    names = [path.name.removesuffix(".labels.jsonl") for path in sorted(arguments.folder.glob("*.labels.jsonl"))]
    if not names:
        parser.error(f"{arguments.folder} holds no NAME.labels.jsonl")
    options = {name: getattr(arguments, name) for name in ("model", "live", "show")}
    results = {name: measure(arguments.folder / f"{name}.jsonl", **options) for name in names}
    print_table(results | {"All": sum(results.values(), Counter())}, live=arguments.live)


if __name__ == "__main__":
    main()
