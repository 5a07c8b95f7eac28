"""Labelled values: those of generated messages, and those of ordinary text, none of which is a secret."""

import json
import random
import re
from collections.abc import Iterator
from pathlib import Path

from memtether.assets import ASSETS
from memtether.privacy.credentials import ruled_credentials
from memtether.privacy.features import candidates
from memtether.privacy.spans import BLANK, blanked
from training.credentials.values import Values

Example = tuple[list[str], bool]

_HERE = Path(__file__).parent
_CHOICE = re.compile(r"\(([^()]*)\)")
_SLOT = re.compile(r"\{(\w+)\}")
_DEFINITION = re.compile(r"(\w+) = (\(.*)", re.S)
_SECRET = re.compile("⟪(.*?)⟫")
# Escaped characters wait as others until the choices are made.
_ESCAPES = {r"\(": "\1", r"\)": "\2", r"\|": "\3", r"\{": "\4", r"\}": "\5", r"\n": "\n"}
_UNESCAPED = str.maketrans("\1\2\3\4\5", "()|{}")
_LONGEST_TEXT, _MOST_OF_ONE_VALUE = 3000, 3


def ordinary_texts(histories: Path | None) -> list[str]:
    files = sorted([*ASSETS.glob("*/examples/*.tsv"), *(_HERE.parent / "capture" / "messages").glob("*.txt")])
    lines = [line for file in files for line in file.read_text("utf-8").splitlines()]
    texts = [re.sub(r"\{\{.{1,3}\||\}\}", "", line.split("\t")[-1]) for line in lines]
    for file in sorted(histories.glob("*.jsonl")) if histories else ():
        rows = map(json.loads, filter(None, file.read_text("utf-8").split("\n")))
        texts += [row["text"][:_LONGEST_TEXT] for row in rows if "text" in row]
    return texts


def look_alikes() -> list[str]:
    """Harmless messages that were written to be mistaken for secrets."""
    lines = (_HERE.parents[1] / "tests" / "privacy" / "messages" / "harmless.txt").read_text("utf-8").splitlines()
    return [line.replace("\\n", "\n").replace("\\t", "\t").replace("¦", "") for line in lines]


def harmless_values(texts: list[str]) -> dict[str, list[list[str]]]:
    """Each value, with its features in the first places where it stands."""
    found: dict[str, list[list[str]]] = {}
    for text in texts:
        text = blanked(text, ruled_credentials(text))
        for (start, end), features in candidates(text, 0, len(text)):
            if len(places := found.setdefault(text[start:end], [])) < _MOST_OF_ONE_VALUE:
                places.append(features)
    return found


class Generator:
    def __init__(self, texts: list[str], seen: list[str]) -> None:
        self._chance = random.Random(0)
        self._asides = [text for text in texts if 5 < len(text) < 80 and not re.search(r"[\d⟪⟫]", text)]
        words = sorted({word for text in self._asides for word in re.findall(r"\b[a-z]{3,9}\b", text)})
        values = Values(self._chance, words, [value for value in seen if len(value) < 30 and not value.isdecimal()])
        secrets = {"PASSWORD": values.password, "KEY": values.key, "CODE": values.code}
        self._secrets = secrets | {"BACKUP_CODE": values.backup_code}
        self._harmless = {name: getattr(values, name) for name in ("user", "host", "id", "term", "number")}
        self._harmless["word"] = lambda: self._chance.choice(words)
        self._harmless |= {"english": self._english, "chinese": self._chinese}
        self._han = re.findall(r"[\u4e00-\u9fff，]{8,}", " ".join(self._asides))
        self._prose = [text.split() for text in self._asides if text.isascii() and text.count(" ") > 5]
        source = (_HERE / "messages.txt").read_text("utf-8")
        lines = [_escaped(line) for line in source.splitlines() if line and not line.startswith("#")]
        self._slots = dict(found.groups() for found in map(_DEFINITION.fullmatch, lines) if found)
        self._patterns = [line for line in lines if not _DEFINITION.fullmatch(line)]

    def examples(self, rounds: int) -> Iterator[Example]:
        for pattern in self._patterns * rounds:
            parts = _SECRET.split(self._message(pattern))
            text = "".join(parts).replace("[redacted]", BLANK * 10)
            is_secret = [bool(place % 2) for place, part in enumerate(parts) for _ in part]
            for (_, end), features in candidates(text, 0, len(text)):
                yield features, is_secret[end - 1]

    def _message(self, pattern: str) -> str:
        """The pattern filled in, often among other sentences."""
        pick = self._chance.choice
        before, after = (pick(["", "", "", pick(self._asides), self._other_pattern()]) for _ in range(2))
        joint = pick([". ", "\n", ", ", "\n\n", " "] if pattern.isascii() else ["。", "，", "\n", " "])
        return joint.join(filter(None, [before, self._filled(pattern), after])).translate(_UNESCAPED)

    def _english(self) -> str:
        words = self._chance.choice(self._prose)
        return " ".join(words[self._chance.randrange(len(words)) :][: self._chance.randint(1, 6)])

    def _chinese(self) -> str:
        characters = self._chance.choice(self._han)
        return characters[self._chance.randrange(len(characters)) :][: self._chance.randint(1, 8)]

    def _other_pattern(self) -> str:
        return self._filled(self._chance.choice(self._patterns)) if self._chance.random() < 0.3 else ""

    def _filled(self, pattern: str) -> str:
        changes = 1
        while changes:
            pattern, changes = _CHOICE.subn(lambda found: self._chance.choice(found[1].split("|")), pattern)
        return _SLOT.sub(lambda slot: self._value(slot[1]), pattern)

    def _value(self, slot: str) -> str:
        if slot in self._secrets:
            return f"⟪{self._secrets[slot]()}⟫"
        return self._harmless[slot]() if slot in self._harmless else self._filled(self._slots[slot])


def _escaped(line: str) -> str:
    for written, waiting in _ESCAPES.items():
        line = line.replace(written, waiting)
    return line
