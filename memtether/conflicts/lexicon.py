"""Looking words and phrases up in lexicon.toml."""

import functools
import re
import tomllib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import snowballstemmer

from memtether.assets import ASSETS
from memtether.text import HAN

LONGEST_PHRASE = 3  # in words
TABLES: dict[str, dict[str, str]] = tomllib.loads((ASSETS / "conflicts" / "lexicon.toml").read_text("utf-8"))
CUES = tuple(TABLES["cues"])


@dataclass(slots=True)
class LexiconEntry:
    """`marks` are cues and grammar. Words that share a sense are synonyms; those that share only a kind are rivals."""

    marks: set[str] = field(default_factory=set)
    senses: set[str] = field(default_factory=set)
    kinds: set[str] = field(default_factory=set)


@functools.lru_cache(maxsize=2**14)
def stem(word: str) -> str:
    if not word.isascii() or not word.isalpha():
        return word
    return str(snowballstemmer.stemmer("english").stemWord(word))  # a stemmer keeps state, so threads cannot share one


def _key(words: Sequence[str]) -> str:
    return ("" if HAN.match(words[0]) else "_").join(words)


@functools.cache
def _index() -> tuple[dict[str, set[str]], dict[str, LexiconEntry]]:
    marks: dict[str, set[str]] = defaultdict(set)
    meanings: dict[str, LexiconEntry] = defaultdict(LexiconEntry)

    def entry(phrase: str) -> LexiconEntry:
        return meanings[_key([stem(word) for word in phrase.split("_")])]

    for mark, phrases in (TABLES["cues"] | TABLES["grammar"]).items():
        for phrase in phrases.split():
            marks[phrase].add(mark)
    for table in ("single", "many", "people"):
        for sense, phrases in TABLES[table].items():
            for phrase in phrases.split():
                entry(phrase).senses.add(sense)
    for kind, groups in (TABLES["synonyms"] | TABLES["values"]).items():
        for aliases in (group.split("/") for group in groups.split()):
            for phrase in aliases:
                entry(phrase).senses.add(f"={aliases[0]}")
                entry(phrase).kinds |= {kind} & TABLES["values"].keys()
    return dict(marks), dict(meanings)


@functools.cache
def chinese_phrases() -> re.Pattern[str]:
    """Finds the known Chinese words, which a general segmenter often cuts through or joins to a neighbour."""
    known = {phrase for table in _index() for phrase in table if len(phrase) > 1 and HAN.match(phrase)}
    return re.compile(f"({'|'.join(sorted(known, key=lambda phrase: (-len(phrase), phrase)))})")


@functools.lru_cache(maxsize=2**14)
def look_up(words: tuple[str, ...]) -> LexiconEntry | None:
    """What is known of a lower-case word or phrase."""
    marks, meanings = _index()
    marked, meaning = marks.get(_key(words)), meanings.get(_key([stem(word) for word in words]))
    if meaning and words[-1].endswith(("ed", "ing", "ment")) and not meaning.senses.isdisjoint(TABLES["people"]):
        meaning = None  # "managed" shares its stem with "manager"
    if meaning:
        return LexiconEntry(marked or set(), meaning.senses, meaning.kinds)
    return LexiconEntry(marked) if marked else None
