"""Two services and 16 writers on PostgreSQL. In each round one service is killed and the server crashes.

python -m benchmarks.failover [--rounds 50] [--minutes M]
"""

import argparse
import contextlib
import itertools
import os
import random
import signal
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import psycopg

from benchmarks.cluster import Cluster
from benchmarks.speed_service import serving
from memtether import Hub

WRITERS, NAMESPACES = 16, 8
_TOKEN = "the-same-on-both-services"
_PAUSE = 0.5  # seconds, at most, between a writer's requests
_ANSWERS_BETWEEN_FAULTS = 8


class Service:
    """One with a home of its own and no model, which can be killed and started again."""

    def __init__(self, home: Path, store: str) -> None:
        self.home, self._running = home, contextlib.ExitStack()
        home.mkdir()
        config = f"embedding: {{model: null}}\nhttp: {{access_token: {_TOKEN}}}\nstorage: {{url: '{store}'}}\n"
        (home / "config.yaml").write_text(config, encoding="utf-8")

    def start(self) -> None:
        environment = {"HOME": str(self.home.parent), "MEMTETHER_HOME": str(self.home)}
        _, self.url, self._pid, _ = self._running.enter_context(serving(self.home, environment))

    def kill(self) -> None:
        os.kill(self._pid, signal.SIGKILL)
        (self.home / "service.json").unlink()

    def close(self) -> None:
        self._running.close()


class Writers:
    """Each sends a request to either service until one answers it, as a client behind a balancer would."""

    def __init__(self, services: list[Service]) -> None:
        self.services, self.done, self.awake = services, threading.Event(), threading.Event()
        self.remembered: dict[str, str] = {}  # text -> the id that was acknowledged
        self.said: list[str] = []
        self.retries: list[str] = []

    def __len__(self) -> int:
        return len(self.remembered) + len(self.said)

    def write(self, client: httpx.Client, writer: int) -> None:
        chance, namespace = random.Random(writer), f"team-{writer % NAMESPACES}"
        for number in itertools.count():
            if self.done.wait(chance.uniform(0, _PAUSE)):
                return
            name = f"{writer}-{number}"
            if chance.random() < 0.3:
                body = {"content": f"Drawer {name} is full", "namespace": namespace}
                self.remembered[body["content"]] = self._send(client, chance, "/memories", body)["id"]
            else:
                body = {"text": f"Remember that box {name} is on the shelf.", "key": name, "conversation": name}
                self._send(client, chance, "/turns", body | {"namespace": namespace})
                self.said.append(body["text"])

    def _send(self, client: httpx.Client, chance: random.Random, path: str, body: dict) -> dict:
        for _ in range(1000):
            self.awake.wait()
            try:
                answer = client.post(chance.choice(self.services).url + path, json=body)
                if answer.status_code != 503:
                    return answer.raise_for_status().json()
                self.retries.append("503")
            except httpx.TransportError:
                self.retries.append("no answer")
            time.sleep(chance.uniform(0, _PAUSE))
        raise TimeoutError("The services did not come back.")


def run(cluster: Cluster, store: str, folder: Path, rounds: Iterable[int]) -> tuple[Writers, dict[str, int]]:
    """What was acknowledged, and the count of each kind of fault."""
    services, chance = [Service(folder / name, store) for name in ("one", "two")], random.Random(0)
    writers = Writers(services)
    with contextlib.ExitStack() as stack:
        for service in services:
            stack.callback(service.close)
            service.start()
        client = httpx.Client(headers={"Authorization": f"Bearer {_TOKEN}"}, timeout=120, trust_env=False)
        pool = stack.enter_context(ThreadPoolExecutor(WRITERS))
        stack.callback(writers.awake.set)
        stack.callback(writers.done.set)
        jobs = [pool.submit(writers.write, client, number) for number in range(WRITERS)]
        for number in rounds:
            victim = services[number % 2]
            writers.awake.set()
            for fault in (victim.kill, cluster.stop):
                due = len(writers) + _ANSWERS_BETWEEN_FAULTS
                while len(writers) < due and not any(job.done() for job in jobs):
                    time.sleep(0.01)
                time.sleep(chance.uniform(0, 0.1))
                fault()
            time.sleep(_PAUSE)
            writers.awake.clear()  # or they would take the cores that the restart needs
            cluster.start()
            victim.close()
            victim.start()
        writers.done.set()
        writers.awake.set()
        for job in jobs:
            job.result()
        client.close()
    return writers, _faults(writers, services[0].home, store)


def _faults(writers: Writers, home: Path, store: str) -> dict[str, int]:
    with Hub.open(home) as hub, psycopg.connect(store) as db:
        hub.configure({"extraction.drain_budget_seconds": 120})
        for number in range(NAMESPACES):
            hub.search("box", f"team-{number}")  # which judges what a killed service had leased
        stored = db.execute("SELECT content, id FROM memories").fetchall()
        taken = db.execute(
            """SELECT text, (SELECT count(*) FROM capture_log WHERE message = m.id),
                (SELECT count(*) FROM memory_sources WHERE message = m.id) FROM messages m"""
        ).fetchall()
        copies = Counter(text for text, *_ in (*stored, *taken))
        return {
            "memories lost": len(writers.remembered.items() - set(stored)),
            "messages lost": sum(not copies[text] for text in writers.said),
            "stored twice": sum(count > 1 for count in copies.values()),
            "never captured": sum(not sources for _, _, sources in taken),
            "captured twice": sum(captures > 1 or sources > 1 for _, captures, sources in taken),
            "faults in the index": len(hub.check()),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=50)
    parser.add_argument("--minutes", type=float, default=60, help="begin no round after this long")
    options, started, begun = parser.parse_args(), time.monotonic(), []

    def rounds() -> Iterable[int]:
        while len(begun) < options.rounds and time.monotonic() - started < options.minutes * 60:
            begun.append(len(begun))
            yield begun[-1]

    with Cluster({}) as cluster, tempfile.TemporaryDirectory() as folder:
        writers, faults = run(cluster, cluster.new_database(), Path(folder), rounds())
    print(f"{len(begun)} rounds: {len(writers.remembered)} memories and {len(writers.said)} messages acknowledged")
    print(f"Requests sent again: {dict(Counter(writers.retries))}")
    print(faults)
    raise SystemExit(any(faults.values()))


if __name__ == "__main__":
    main()
