"""The labelled messages: real histories, messages written for the purpose, and the scorer's one-line examples."""

import json
import random
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Literal

from memtether.capture.excerpts import Excerpt, excerpts_of
from memtether.capture.retraining import load_examples
from memtether.models import MemoryType
from memtether.privacy.authorship import human_text
from memtether.settings import ExtractionSettings

Origin = Literal["real", "written", "contrast", "example"]

FOLDS = 3
_REQUESTS = 200  # put together for each fold and language
_CHINESE = re.compile("[\u4e00-\u9fff]")
_HERE = Path(__file__).parent
_MARK = re.compile(r"\{\{([fpdcg])([!~]*)\|(.+?)\}\}", re.S)
_TYPES: dict[str, MemoryType] = {"f": "fact", "p": "preference", "d": "decision", "c": "constraint", "g": "progress"}
# Each person is in one fold, and the folds hold like numbers of lasting messages in each language.
_PEOPLE = (
    ("zh-lowcode-platform", "chat-exporter", "radiation-map", "rag-server", "email-helper", "colour-space"),
    ("zh-ui-components", "zh-ui-library", "zh-news-crawler", "task-runner", "encrypted-storage", "manga-reader"),
)


@dataclass(frozen=True)
class Mark:
    """The words of a message that should be remembered. None is a label that was not given."""

    start: int
    end: int
    type: MemoryType
    rule: bool | None
    personal: bool | None
    worth: float = 1.0


@dataclass(frozen=True)
class Target:
    """What one excerpt should score, and how far that is to be trusted."""

    worth: float
    weight: float
    mark: Mark | None = None


@dataclass(frozen=True)
class Labelled:
    text: str
    marks: tuple[Mark, ...]
    origin: Origin
    fold: int
    at_work: bool
    label: str  # lasting, accepts, doubtful or junk
    parts: tuple[str, ...] = ()  # the examples that it was put together from

    @property
    def is_chinese(self) -> bool:
        return bool(_CHINESE.search(self.text))

    @cached_property
    def excerpts(self) -> list[Excerpt]:
        return [each for each in excerpts_of(self.text, ExtractionSettings()) if not each.veto]

    @cached_property
    def targets(self) -> list[Target]:
        return [self._target(*each.span) for each in self.excerpts]

    def _target(self, start: int, end: int) -> Target:
        trust = {"doubtful": 0.4, "accepts": 0.0}.get(self.label, 1.0)
        shared = [(min(end, mark.end) - max(start, mark.start), mark) for mark in self.marks]
        overlap, mark = max(shared, key=lambda each: each[0], default=(0, None))
        if mark is None or overlap <= 0:
            unsure = self.origin == "real" and self.label != "junk"
            return Target(0.15 if self.label == "doubtful" else 0.0, trust * (0.5 if unsure else 1))
        if overlap < (mark.end - mark.start) * 0.4:
            return Target(0.5, trust * 0.2)  # a fragment
        diluted = overlap < (end - start) * 0.35
        return Target(mark.worth * (0.8 if diluted else 1), trust, mark)


def real(folder: Path) -> Iterator[Labelled]:
    """Histories in the plain message format, each with a NAME.labels.jsonl. `spans.jsonl` marks the lasting words."""
    spans = defaultdict(list)
    for span in _lines(_HERE / "spans.jsonl"):
        spans[span["file"], span["id"]].append(span)
    for path in sorted(folder.glob("*.labels.jsonl")):
        name = path.name.removesuffix(".labels.jsonl")
        labels = {line["id"]: line["label"] for line in _lines(path)}
        fold = next((number for number, names in enumerate(_PEOPLE) if name in names), len(_PEOPLE))
        for row in _lines(folder / f"{name}.jsonl"):
            if row["role"] == "user" and (typed := human_text(row["text"])):
                label = labels.get(row["id"], "junk")
                marks = _moved(spans[name, row["id"]], row["text"], typed, label)
                yield Labelled(typed, marks, "real", fold, True, label)


def _moved(spans: list[dict], text: str, typed: str, label: str) -> tuple[Mark, ...]:
    """The marks, placed in what is left of a message once its client's own text is gone."""
    marks = []
    for span in spans:
        words = human_text(text[span["start"] : span["end"]])
        if words and (start := typed.find(words)) >= 0:
            worth = (1.0 if span["grade"] == 2 else 0.85) - (0.25 if label == "doubtful" else 0)
            marks.append(Mark(start, start + len(words), span["type"], span["standing"], span["personal"], worth))
    return tuple(marks)


def written() -> Iterator[Labelled]:
    """One message a line, with each lasting statement as `{{type and flags|words}}`."""
    for path in sorted((_HERE / "messages").glob("*.txt")):
        lines = path.read_text("utf-8").splitlines()
        for number, line in enumerate(lines):
            text, marks = _unmarked(line.replace("\\n", "\n"))
            # Neighbouring lines resemble each other, within a file and across the two languages.
            fold = number * FOLDS // len(lines)
            origin: Origin = "contrast" if path.stem == "contrasts" else "written"
            yield Labelled(text, marks, origin, fold, "casual" not in path.name, "lasting" if marks else "junk")


def _unmarked(line: str) -> tuple[str, tuple[Mark, ...]]:
    text, marks, position = "", [], 0
    for found in _MARK.finditer(line):
        text += line[position : found.start()]
        letter, flags, words = found.groups()
        marks.append(Mark(len(text), len(text) + len(words), _TYPES[letter], "!" in flags, "~" in flags))
        text, position = text + words, found.end()
    return text + line[position:], tuple(marks)


def examples() -> Iterator[Labelled]:
    """`rules.txt` lists those that are meant for every conversation. No other preference is."""
    rules = set((_HERE / "rules.txt").read_text("utf-8").splitlines())
    for example in load_examples():
        message = Labelled(example.text, (), "example", zlib.crc32(example.text.encode()) % FOLDS, False, "junk")
        if example.label != "none":
            rule = example.text in rules
            mark = Mark(
                0, len(example.text), example.label, rule if rule or example.label == "preference" else None, None
            )
            message = replace(message, marks=(mark,), label="lasting")
        yield message


def requests(lines: Sequence[Labelled]) -> Iterator[Labelled]:
    """One-line examples put together as people write to a chat assistant: a question, a remark, and often a fact.

    Without them all long messages are working talk, and a fact counts for less the more is said around it.
    """
    chance = random.Random(0)
    for fold, chinese in product(range(FOLDS), (False, True)):
        alike = [each for each in lines if (each.fold, each.is_chinese) == (fold, chinese) and len(each.text) < 140]
        plain = [each for each in alike if len(each.excerpts) == 1 and not each.excerpts[0].statement.frame]
        plain = [each for each in plain if each.excerpts[0].statement.mood == "statement"]
        questions = [each for each in alike if not each.marks and each.text.endswith(("?", "？", "吗", "呢"))]
        facts, remarks = [each for each in plain if each.marks], [each for each in plain if not each.marks]
        for _ in range(_REQUESTS):
            parts = [chance.choice(kind) for kind in (questions, remarks, chance.choice((facts, facts, remarks)))]
            chance.shuffle(parts)
            yield _joined(parts, "。" if chinese else ".", "" if chinese else " ")


def _joined(parts: Sequence[Labelled], stop: str, gap: str) -> Labelled:
    texts = tuple(part.text for part in parts)
    text = gap.join(each + stop if each[-1].isalnum() else each for each in texts)
    marks = tuple(
        replace(mark, start=text.index(part.text), end=text.index(part.text) + mark.end)
        for part in parts
        for mark in part.marks
    )
    return Labelled(text, marks, "example", parts[0].fold, False, "lasting" if marks else "junk", texts)


def _lines(path: Path) -> Iterator[dict]:
    return (json.loads(line) for line in path.read_text("utf-8").split("\n") if line)


def load(histories: Path) -> list[Labelled]:
    lines = list(examples())
    return [*real(histories), *written(), *lines, *requests(lines)]
