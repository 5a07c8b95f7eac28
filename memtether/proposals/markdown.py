"""A reply as a flat list of lines of prose, headings, tables and code."""

import functools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import snowballstemmer

from memtether.text import content_words

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_BOLD = re.compile(r"(`[^`]*`)|\*\*")
_TITLE = re.compile(r"[^.。!！?？;；,，]{1,70}")
_DECORATION = re.compile(r"^[\s\u2600-\u27bf\u2b50\ufe0f\U0001f300-\U0001faff]+")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!vs\.)(?<!^\w\.) +|(?<=[。！？])|(?<=\?)(?=[一-鿿])")
_QUESTION = re.compile(r"(?:[?？]|[吗嗎呢])\W{0,3}$")


@dataclass(frozen=True, slots=True)
class Line:
    kind: Literal["prose", "heading", "table", "code"]
    text: str
    depth: int = 0  # how many lists it is inside
    marker: str = ""  # "-" or "2.", if it opens a list item
    continues: bool = False  # in the same paragraph as the line before

    @property
    def verbatim(self) -> bool:
        return self.kind in ("table", "code")

    @property
    def is_title(self) -> bool:
        """Whether it only names what follows. A stored reply has lost the bold that would say so."""
        return self.kind == "heading" or (self.kind == "prose" and bool(_TITLE.fullmatch(self.text)))

    @property
    def attached(self) -> bool:
        """Whether it belongs to the prose before it."""
        return self.verbatim or self.depth > 0


@functools.cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # slow to import, and a hook waits for the engine's imports

    return MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline")


def parse(reply: str) -> list[Line]:
    source = re.split(r"\r\n?|\n", reply)
    tokens = _parser().parse(reply)
    lines: list[Line] = []
    depth = 0
    marker = ""
    for position, token in enumerate(tokens):
        if token.type in ("list_item_open", "list_item_close"):
            depth += token.nesting
            marker = f"{token.info}." if token.info else "-"
        elif token.type in ("fence", "code_block") and re.search(r"\w", token.content):
            fence = token.markup or "```"
            lines.append(Line("code", f"{fence}{token.info}\n{token.content.rstrip()}\n{fence}", depth))
        elif token.type == "table_open" and token.map:
            rows = source[token.map[0] : token.map[1]]
            lines.append(Line("table", "\n".join(map(str.strip, rows)), depth))
        elif token.type == "heading_open":
            lines.append(Line("heading", plain(tokens[position + 1].content), depth))
        elif token.type == "paragraph_open":
            opens_item = position > 0 and tokens[position - 1].type == "list_item_open"
            lines += _paragraph(tokens[position + 1], depth, marker if opens_item else "")
    return [line for line in lines if re.search(r"\w", line.text)]


def _paragraph(inline: "Token", depth: int, marker: str) -> Iterator[Line]:
    for number, text in enumerate(inline.content.split("\n")):
        yield Line("prose", plain(text), depth, "" if number else marker, continues=number > 0)


def plain(text: str) -> str:
    unmarked = _BOLD.sub(lambda found: found[1] or "", text)
    return " ".join(_DECORATION.sub("", unmarked).split())


def sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE_END.split(text) if sentence.strip()]


def is_question(sentence: str) -> bool:
    return bool(_QUESTION.search(sentence))


def asks(line: Line) -> bool:
    return not line.verbatim and any(map(is_question, sentences(line.text)))


def terms(text: str) -> frozenset[str]:
    """The stems of a text's content words, so that "warn" finds "a warning"."""
    return frozenset(map(_stem, content_words(text)))


@functools.lru_cache(maxsize=4096)
def _stem(word: str) -> str:
    return str(snowballstemmer.stemmer("english").stemWord(word))  # a stemmer cannot be shared between threads


def render(lines: Iterable[Line]) -> str:
    return "\n".join(f"{line.marker} {line.text}" if line.marker else line.text for line in lines)
