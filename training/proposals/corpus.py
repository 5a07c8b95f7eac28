"""Examples to learn from: the fictional ones in examples/, and real histories."""

import json
import random
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from memtether.episodes.replies import as_evidence, with_code
from memtether.proposals import Exchange
from memtether.proposals.acceptance import LOOKED_BACK

EXAMPLES = Path(__file__).with_name("examples")
_PAIRINGS = 4  # replies that each stock answer is paired with


@dataclass(frozen=True, slots=True)
class Example:
    """`accepts` and `lasts` are both None for real junk, of which it is known only that one of them is false."""

    group: str  # what must stay on one side of a split
    before: tuple[Exchange, ...]  # the latest first
    answer: str
    accepts: bool | None
    lasts: bool | None
    expected: str = ""  # words that the decision must hold
    source: str = "written"

    @property
    def wanted(self) -> bool:
        return bool(self.accepts and self.lasts)


def written(path: Path) -> Iterator[Example]:
    lasts = path.name.startswith("lasting")
    for number, conversation in enumerate(path.read_text(encoding="utf-8").split("\n===\n")):
        asked, *lines = conversation.strip().split("\n")
        reply = "\n".join(line for line in lines if not line.startswith((">+", ">-")))
        before = (Exchange(asked[2:], with_code(reply) or as_evidence(reply)),)
        for line in lines:
            if line.startswith((">+", ">-")):
                answer, _, expected = line[3:].replace("\\n", "\n").partition(" => ")
                yield Example(f"{path.stem}:{number}", before, answer, line[1] == "+", lasts, expected)


def brief(chance: random.Random) -> Iterator[Example]:
    for language, listed in tomllib.loads((EXAMPLES / "brief.toml").read_text(encoding="utf-8")).items():
        for kind in ("lasting", "steps"):
            for line in listed[kind].strip().split("\n"):
                asked, proposed = line.split(" | ")
                for frame in chance.sample(listed["frames"], 2):
                    before, yes = (Exchange(asked, frame.format(proposed)),), chance.choice(listed["yes"])
                    yield Example(f"{language}:{asked}", before, yes, True, kind == "lasting", source="brief")


def fictional() -> list[Example]:
    stock = tomllib.loads((EXAMPLES / "answers.toml").read_text(encoding="utf-8"))
    chance = random.Random(0)
    examples = list(brief(chance))
    for language, answers in stock.items():
        own = [example for path in sorted(EXAMPLES.glob(f"*-{language}.txt")) for example in written(path)]
        examples += own
        for each in chance.sample(own, len(own) // 2):
            examples.append(replace(each, answer=each.answer + chance.choice(answers["tails"]), source="longer"))
        for kind, accepts in (("accept", True), ("decline", False)):
            for answer in answers[kind]:
                paired = chance.sample(own, _PAIRINGS)
                said = [answer] * (_PAIRINGS - 1) + [answer + chance.choice(answers["tails"])]
                for each, words in zip(paired, said, strict=True):
                    examples.append(replace(each, answer=words, accepts=accepts, source="stock"))
    return examples


def real(folder: Path) -> Iterator[Example]:
    """Every typed message but those labelled `lasting` or `doubtful`, which count neither way."""
    for path in sorted(folder.glob("*.labels.jsonl")):
        name = path.name.removesuffix(".labels.jsonl")
        labels = {row["id"]: row["label"] for row in _rows(path)}
        asked: dict[str, str] = {}
        replies: dict[str, str] = {}
        earlier: dict[str, tuple[Exchange, ...]] = {}
        for row in _rows(folder / f"{name}.jsonl"):
            session = row["session"]
            if row["role"] == "assistant":
                replies[session] = row["text"]
                continue
            label = labels.get(row["id"], "junk")
            reply = as_evidence(replies.pop(session, ""))
            latest = Exchange(asked.get(session, ""), reply)
            earlier[session] = (latest, *earlier.get(session, ()))[:LOOKED_BACK] if reply else ()
            if label in ("accepts", "junk"):
                known = True if label == "accepts" else None
                yield Example(name, earlier[session], row["text"].strip(), known, known, source="real")
            asked[session] = row["text"]


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]
