"""Peak memory of the import readers on generated exports.

python benchmarks/import_memory.py [--megabytes 500]
"""

import argparse
import json
import multiprocessing
import resource
import sys
import tempfile
import time
import zipfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from memtether.formats import open_export, preview

QUESTION = "We moved the deploy to Tuesdays. 我们把发布改到了周二。" * 4
ANSWER = "Here is a long answer, with some code and some prose. " * 40


def chatgpt(number: int) -> str:
    mapping = {
        str(turn): {
            "parent": str(turn - 1),
            "message": {
                "author": {"role": "assistant" if turn % 2 else "user"},
                "create_time": 1_750_000_000.5 + number + turn,
                "content": {"content_type": "text", "parts": [ANSWER if turn % 2 else QUESTION]},
            },
        }
        for turn in range(20)
    }
    return json.dumps({"id": str(number), "current_node": "19", "mapping": mapping})


def claude_code(number: int) -> str:
    role, text = ("assistant", ANSWER) if number % 2 else ("user", QUESTION)
    return json.dumps({"type": role, "sessionId": "s", "uuid": str(number), "message": {"content": text}})


def table_row(number: int) -> str:
    return f"{number} {QUESTION},fact,2026-01-25"


LAYOUTS = {
    "conversations.json": ("[", chatgpt, ",", "]"),
    "session.jsonl": ("", claude_code, "\n", "\n"),
    "memories.csv": ("content,type,date\n", table_row, "\n", "\n"),
}


def generate(path: Path, size: int) -> None:
    opening, record, separator, closing = LAYOUTS[path.name]
    with path.open("wb") as file:
        written, number = file.write((opening + record(0)).encode()), 0
        while written < size:
            number += 1
            written += file.write((separator + record(number)).encode())
        file.write(closing.encode())


def read(path: Path) -> str:
    start = time.perf_counter()
    found = preview(open_export(path))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    records, seconds = found.messages + found.memories, time.perf_counter() - start
    return f"{path.name:20} {records:9,} records {seconds:6.1f} s {peak:5.0f} MB at peak"


def report(path: Path) -> None:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh_process:
        print(fresh_process.submit(read, path).result(), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=500)
    size = parser.parse_args().megabytes * 10**6
    with tempfile.TemporaryDirectory() as folder:
        for path in (Path(folder, name) for name in LAYOUTS):
            generate(path, size)
            report(path)
            if path.suffix == ".json":
                with zipfile.ZipFile(path.with_suffix(".zip"), "w", zipfile.ZIP_DEFLATED) as archive:
                    archive.write(path, path.name)
                report(path.with_suffix(".zip"))
            path.unlink()


if __name__ == "__main__":
    main()
