"""Reading everything that a statement claims. Only the words that sameness.toml calls small are passed over."""

import functools
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from memtether.assets import ASSETS
from memtether.conflicts.lexicon import TABLES, LexiconEntry, look_up, stem
from memtether.conflicts.notation import QUANTITY, standardised
from memtether.text import HAN, words

_WORDS = tomllib.loads((ASSETS / "conflicts" / "sameness.toml").read_text("utf-8"))
_LONGEST_PHRASE = 4
PREPOSITIONS = frozenset({"at", "to", "for", "with", "as", "of"})
_OWNERS = {"my": "I", "our": "we", "your": "you"}
_IMPLIED = frozenset(_WORDS["forms"]["implied"].split())
_DENIALS = "不没无非未别勿"
_LINKING = "的了是在向给个都也得"  # small words that the segmenter often joins to a neighbour
_BREAK = ","
_RELATIVES = "|".join(filter(HAN.match, " ".join(_WORDS["people"].values()).split()))
_REWRITES = [
    (re.compile(pattern, re.IGNORECASE), full)
    for pattern, full in [
        (r"\bcan'?t\b|\bcannot\b", "can not"),
        (r"\bwon't\b", "will not"),
        (r"n't\b|(?<=\bdo)nt\b|(?<=\bdoes)nt\b", " not"),
        (r"^(?:please )?do not\b", "never"),
        (r"\blet's\b", "we"),
        (r"\b(?:(do|does) )?not ((?:\w+ ){1,5})(?:any ?more|any longer)\b", r"no longer \2"),
        (r"\b(prefers?(?! to )(?: \w+){1,3}) to(?= \w+(?: \w+)?\W*$)", r"\1 than"),
        (r"\bwas born\b", "born"),
        (r"\b(?:was|were)(?= (?!based|used|married|engaged|\w*interested)\w+ed\b)", "is"),
        (r"\bnon-", "not "),
        (r"^([^,;]{1,80}) (?:is|are) (?:not allowed|not permitted|forbidden|banned|prohibited)\W*$", r"never \1"),
        (r"\b(?:is|was) the (?:year|day|month)(?= I | we )", "is"),
        (r"\bv(?=\d+(?:\.\d+)*\b)", ""),
        (r"(?<=\w) (?:going|went) to(?= (?:the|an?|my|our) )", " go to"),
        (r"不(?![再错少])([^,。;]{1,16})了(?=[,。;!]|$)", r"不再\1"),
        (rf"我(?={_RELATIVES})", "我的"),
        (r"\bhalf of\b|一半", "⟦percent 50⟧"),
        (r"(?<=[我你他她们])(?=[向给跟对])|(?<=[向给跟对])(?=[我你他她])", " "),
        (r"(?<=我)家(?=的?[猫狗有])", ""),
        (r"(?<=\d)\s?(?:[只条台辆]|口(?=人))", " "),
        (r"'m\b|(?<=\bi)m\b", " am"),
        (r"'re\b", " are"),
        (r"'ll\b", " will"),
        (r"'ve\b", " have"),
        (r"'d\b", " would"),
        (r"\b(it|that|he|she|there)'s\b", r"\1 is"),
        (r"'s\b|(?<=s)'(?= )", " 's"),
        (r"(?<=[\w⟧])/(?=(?:second|minute|hour|day|week|month|year)\b)", " per "),
        (r"([\d⟧](?: \w+){0,3}) an? (second|minute|hour|day|night|week|month|year)\b", r"\1 per \2"),
        (r"(?<=[是有了开养])[一1] ?[个名位只辆台条款家]|(?<=[是有])个", " "),
    ]
]
_TOKEN = re.compile(
    rf"{QUANTITY.pattern}|`[^`]+`|{HAN.pattern}+|[,;。、\n]|(?:(?!{HAN.pattern})[^\s,;。、⟦`\"“”「」()])+"
)
_PLAIN = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
CASE_MATTERS = re.compile(r"^[-/~.$`]|_|/|^[a-z]+[A-Z]|^\d*[KMGT][bB]")


@dataclass(frozen=True, slots=True)
class Part:
    """One thing that a statement says. Two parts that share a key say the same."""

    word: str
    keys: frozenset[str]
    link: frozenset[str]  # the kinds of small word between it and the part before
    name: bool = False
    figure: bool = False  # a number, a measure or a piece of code
    within: str = ""  # the Chinese word that it is one character of

    @property
    def chinese(self) -> bool:
        return bool(HAN.match(self.word))

    @property
    def scoping(self) -> bool:
        """It denies, limits or orders what follows it."""
        return not self.keys.isdisjoint(_WORDS["scoping"])

    @property
    def person(self) -> bool:
        return not self.keys.isdisjoint(_WORDS["people"])

    @property
    def speaker(self) -> bool:
        return not self.keys.isdisjoint(_WORDS["speakers"])

    @property
    def root(self) -> str:
        return _root(self.word)

    @property
    def listed(self) -> bool:
        """Its synonyms are known."""
        return any(key.startswith("~") for key in self.keys)

    @property
    def carrier(self) -> bool:
        return not self.name and not _plain("carriers").isdisjoint({_root(self.word), self.within})

    @property
    def slot(self) -> bool:
        return not self.name and _root(self.within or self.word) in _plain("slots")

    @property
    def participle(self) -> bool:
        return self.word.endswith("ed") or self.word in _irregular()

    @property
    def passive(self) -> bool:
        return self.participle and "be" in self.link


@dataclass(frozen=True, slots=True)
class Claim:
    parts: tuple[Part, ...]
    done: bool  # Chinese marks it as complete
    voices: frozenset[str]  # who is speaking or spoken to: I, we or you

    @property
    def chinese(self) -> bool:
        return any(part.chinese for part in self.parts)


@functools.cache
def _irregular() -> dict[str, str]:
    groups = (group.split("/") for group in _WORDS["forms"]["irregular"].split())
    return {form: base for base, *forms in groups for form in forms}


def _root(word: str) -> str:
    return stem(_irregular().get(word, word))


@functools.cache
def _small() -> dict[str, str]:
    return {phrase: kind for kind, phrases in _WORDS["small"].items() for phrase in phrases.split()}


@functools.cache
def _plain(kind: str) -> frozenset[str]:
    return frozenset(map(_root, _WORDS["forms"][kind].split()))


@functools.cache
def _senses() -> dict[str, frozenset[str]]:
    """By the roots of a phrase, or by its very words where a root would be too loose."""
    senses = defaultdict(set)
    for table in ("speakers", "scoping", "people"):
        for sense, phrases in _WORDS[table].items():
            for phrase in phrases.split():
                senses[f"={phrase}"].add(sense)
    for groups in (*_WORDS["synonyms"].values(), *TABLES["values"].values()):
        for aliases in (group.split("/") for group in groups.split()):
            for phrase in aliases:
                senses["_".join(map(_root, phrase.split("_")))].add(f"~{aliases[0]}")
    return {phrase: frozenset(found) for phrase, found in senses.items()}


def _meanings(phrase: tuple[str, ...]) -> frozenset[str]:
    joiner = "" if HAN.match(phrase[0]) else "_"
    exact, rooted = "=" + joiner.join(phrase), joiner.join(map(_root, phrase))
    return _senses().get(exact, frozenset()) | _senses().get(rooted, frozenset())


@functools.cache
def _chinese_phrases() -> re.Pattern[str]:
    known = {phrase.lstrip("=") for phrase in (*_small(), *_senses(), *_plain("carriers"), *_plain("slots"))}
    phrases = (each for each in known if len(each) > 1 and HAN.match(each))
    return re.compile(f"({'|'.join(sorted(phrases, key=lambda each: (-len(each), each)))})")


def load_words() -> None:
    """Index the tables, which the first comparison would otherwise wait for."""
    _chinese_phrases()


def _chinese_words(run: str) -> Iterator[str]:
    for place, piece in enumerate(_chinese_phrases().split(run)):
        for word in [piece] if place % 2 else words(piece):
            joined = (
                not place % 2 and len(word) > 1 and word[0] in "不没我向给"
            )  # the segmenter joins these to anything
            yield from [word[0], word[1:]] if joined else [word]


def _tokens(text: str) -> Iterator[str]:
    text = standardised(text).strip()
    for pattern, full in _REWRITES:
        text = pattern.sub(full, text)
    for token in _TOKEN.findall(text):
        bare = token.rstrip(".!:") if token[0] not in "⟦`" else token
        if HAN.match(token):
            yield from _chinese_words(token)
        elif token in ",;。、\n—" or not bare:
            yield _BREAK
        else:
            yield from bare.split("-") if _PLAIN.fullmatch(bare) else [bare]
            yield from [_BREAK] * (bare != token)


def _phrases(text: str) -> Iterator[tuple[str, ...]]:
    """The tokens, with the longest known phrases joined."""
    tokens = list(_tokens(text))
    start = 0
    while start < len(tokens):
        spans = (tokens[start:end] for end in range(min(start + _LONGEST_PHRASE, len(tokens)), start + 1, -1))
        phrase = next((span for span in spans if _is_phrase(span)), tokens[start : start + 1])
        yield tuple(phrase)
        start += len(phrase)


def _written(phrase: tuple[str, ...] | list[str]) -> str:
    return ("" if HAN.match(phrase[0]) else "_").join(phrase).lower()


def _is_phrase(tokens: list[str]) -> bool:
    return _written(tokens) in _small() or bool(_meanings(tuple(token.lower() for token in tokens)))


def _part(phrase: tuple[str, ...], link: frozenset[str], name: bool) -> Part:
    word, meanings = _written(phrase), _meanings(tuple(token.lower() for token in phrase))
    if (len(phrase) == 1 and not _PLAIN.fullmatch(phrase[0])) or CASE_MATTERS.search(phrase[0]):
        exact = phrase[0].strip("`⟦⟧") if CASE_MATTERS.search(phrase[0]) else word.strip("⟦⟧")
        return Part(word, meanings | {exact}, link, figure=not meanings)
    # A stem would take Ann for Anne, who may also open the sentence.
    exact_only = name or (phrase[0][0].isupper() and word.endswith("e") and not meanings)
    return Part(word, meanings | {word, *([] if exact_only else [f"{_root(word)}-"])}, link, name)


def _active(parts: list[Part]) -> list[Part]:
    """Puts "A is owned by B" as "B owns A"."""
    for place, (verb, by) in enumerate(pairwise(parts[1:-1]), 1):
        if verb.passive and by.word == "by" and not any("break" in part.link or part.scoping for part in parts[:place]):
            agent, patient = parts[place + 2 :], parts[:place]
            if not any(part.link for part in agent[1:]):
                return [*agent, replace(verb, word=_root(verb.word), link=frozenset()), *patient]
    return parts


@functools.lru_cache(maxsize=4096)
def claim_of(text: str) -> Claim:
    parts: list[Part] = []
    voices: set[str] = set()
    link: dict[str, str] = {}  # the small words since the last part, by kind
    opens = True
    for phrase in [*_phrases(text), (_BREAK,)]:
        # A capital in mid-sentence makes a name, even of a small word: Go, plan A, the US.
        name = phrase[0][0].isupper() and not opens and phrase[0] != "I" and not text.isupper()
        kind = None if name else _small().get(_written(phrase))
        opens = phrase == (_BREAK,)
        if opens:
            # With nothing after it, a preposition is the point: "dark mode is on".
            ending = [word for kind, word in link.items() if kind in PREPOSITIONS and word.isascii()]
            parts += [Part(word, frozenset({word}), frozenset()) for word in ending]
            link = {"break": _BREAK} if parts else {}
        elif kind is None:
            parts.append(_part(phrase, frozenset(link), name))
            link = {}
        elif kind in _OWNERS:
            voices.add(_OWNERS[kind])
            link["own"] = phrase[0]
        elif kind != "empty":
            link[kind] = _written(phrase)
    voices |= {key for part in parts for key in part.keys if key in _WORDS["speakers"]}
    return Claim(tuple(_active(parts)), "了" in text or "已" in text, frozenset(voices))


def characters(part: Part) -> tuple[list[Part], frozenset[str]]:
    """A Chinese word in pieces, and any link that it ends on. A segmenter cuts the same characters unevenly."""
    pieces, link = [], part.link
    for character in part.word:
        if character in _LINKING:
            link |= {_small()[character]} - {"empty"}
            continue
        senses = {sense for sense in _meanings((character,)) if sense.startswith("~") or character in _DENIALS}
        pieces.append(Part(character, frozenset({character, *senses}), link, within=part.word))
        link = frozenset()
    return pieces, link


def entry_of(part: Part) -> LexiconEntry:
    """What the judge's lexicon knows of a part. Its senses are too loose to equate two words by themselves."""
    return look_up(tuple((part.within or part.word).split("_"))) or LexiconEntry()


def implied_attributes(claim: Claim) -> set[str]:
    """The attributes that its values can only be of, and that so go without saying: Vim is an editor."""
    return {kind for part in claim.parts for kind in entry_of(part).kinds & _IMPLIED}
