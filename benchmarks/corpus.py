"""Text and stores for the speed benchmark.

Sentences are walked at random from the word pairs of capture's training examples, so they have a real vocabulary with
real word frequencies, two in three in English and the rest in Chinese, and none repeats.
"""

import contextlib
import json
import random
import sqlite3
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import rjieba

from memtether import Hub
from memtether.assets import ASSETS
from memtether.inference import load_embedder
from memtether.models import MEMORY_TYPES
from memtether.settings import DEFAULT_MODEL
from memtether.text import HAN, search_text

REAL_VECTORS = 100_000
_CHUNK = 5_000


def sentences(count: int, *, requests: bool, seed: int) -> list[str]:
    """Statements of 8 to 30 words, or requests."""
    following: dict[bool, dict[str, list[str]]] = {False: defaultdict(list), True: defaultdict(list)}
    for path in sorted((ASSETS / "capture/examples").glob("*.tsv")):
        for line in path.read_text(encoding="utf-8").splitlines():
            label, _, text = line.partition("\t")
            if text and (label == "none") == requests:
                chinese = bool(HAN.search(text))
                words = rjieba.cut(text) if chinese else text.split()
                for word, after in zip(["", *words], [*words, ""], strict=True):
                    following[chinese][word].append(after)
    chance, made = random.Random(seed), {}
    while len(made) < count:
        chinese, words = len(made) % 3 == 2, [""]
        while word := chance.choice(following[chinese][words[-1]]):
            words.append(word)
        if 8 < len(words) <= 31:
            made[("" if chinese else " ").join(words).strip()] = None
    return list(made)


def embedded(folder: Path, count: int) -> tuple[list[str], np.ndarray]:
    """Statements with their vectors, kept in `folder`. Past 100,000, each vector is a blend of real ones."""
    folder.mkdir(parents=True, exist_ok=True)
    if not (listed := folder / "statements.json").exists():
        listed.write_text(json.dumps(sentences(REAL_VECTORS, requests=False, seed=1)), encoding="utf-8")
    texts = json.loads(listed.read_text(encoding="utf-8"))[:count]
    chunks = []
    for start in range(0, len(texts), _CHUNK):
        if not (path := folder / f"vectors-{start}.npy").exists():
            chunk = json.loads(listed.read_text(encoding="utf-8"))[start : start + _CHUNK]
            np.save(path, load_embedder(DEFAULT_MODEL).embed(chunk).astype(np.float16))
        chunks.append(np.load(path))
    real = np.concatenate(chunks)[:count]
    chunks, chance = [real], np.random.default_rng(1)
    for _ in range(REAL_VECTORS, count, REAL_VECTORS):
        first, second, third = (chance.permutation(real).astype(np.float32) for _ in range(3))
        blend = first + (second - third) / 2
        chunks.append((blend / np.linalg.norm(blend, axis=1, keepdims=True)).astype(np.float16))
    if count > REAL_VECTORS:
        texts += sentences(count - REAL_VECTORS, requests=False, seed=2)
    return texts, np.concatenate(chunks)[:count]


def build_home(folder: Path, count: int) -> Path:
    """A home with this many memories in one namespace, loaded by SQL and so without conflict checks."""
    home = folder / f"home-{count}"
    if (home / "built").exists():
        return home
    fill(home, *embedded(folder, count))
    (home / "built").touch()
    return home


def fill(home: Path, texts: list[str], vectors: np.ndarray) -> None:
    Hub.open(home).close()
    now, count = time.time_ns() // 1000, len(texts)
    with contextlib.closing(sqlite3.connect(home / "memory.db")) as db, db:
        db.execute("PRAGMA cache_size = -1000000")
        db.execute("CREATE TEMP TABLE loaded (key INTEGER PRIMARY KEY, type, content, search_text, valid_from, vector)")
        db.executemany(
            "INSERT INTO loaded VALUES (?, ?, ?, ?, ?, ?)",
            (
                (n + 1, MEMORY_TYPES[n % 3], text, search_text(text), now - (count - n) * 10**7, vector.tobytes())
                for n, (text, vector) in enumerate(zip(texts, vectors, strict=True))
            ),
        )
        db.execute(
            """INSERT INTO memories (key, type, content, search_text, valid_from, stated_at, confidence)
            SELECT key, type, content, search_text, valid_from, valid_from, 0.9 FROM loaded"""
        )
        db.execute("INSERT INTO memories_vectors SELECT key, ?, vector FROM loaded", (DEFAULT_MODEL,))
        db.execute(
            """INSERT INTO memory_versions (memory, version, content, valid_from, recorded_from)
            SELECT id, 1, content, valid_from, recorded_from FROM memories"""
        )
        db.execute("INSERT INTO memories_fts (memories_fts) VALUES ('optimize')")
        db.execute("""INSERT INTO meta VALUES ('masking', '[true,[]]')""")
    with Hub.open(home) as hub:
        hub.warm_up()
