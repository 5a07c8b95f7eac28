"""A Markdown text as sections, each with every heading that it stands under."""

import inspect
import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from memtether.errors import TooLarge
from memtether.formats.prose import is_label, plain, source

if TYPE_CHECKING:
    from markdown_it.token import Token
    from markdown_it.tree import SyntaxTreeNode as Node

_DEEPEST = 60  # a level of a list counts twice
_TAG_LEVEL, _BOLD_LEVEL = 0, 7
_MOST_HEADINGS = 12
_BOLD_LINE = re.compile(r"\*\*([^*\n]{0,60}[^*.。!！:：])\*\*")
_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s")
_TAG = re.compile(r"<(/?)([^\W\d][\w -]{0,60})>")


@dataclass(slots=True)
class NoteSection:
    headings: tuple[str, ...]
    nodes: list["Node"] = field(default_factory=list)
    is_leaf: bool = True  # no section lies inside it


def sections(text: str, *, is_plain_text: bool) -> list[NoteSection]:
    """A line in bold and a pair of tags such as `<never>` are headings too. In plain text, indenting makes no code."""
    found = [NoteSection(())]
    above: list[tuple[int, str]] = []
    for node in _parse(text, is_plain_text):
        if heading := _heading(node):
            above = _after(above, *heading)
            headings = tuple(title for _, title in above if title)
            found[-1].is_leaf &= len(headings) <= len(found[-1].headings)
            found.append(NoteSection(headings, is_leaf=heading[0] != _TAG_LEVEL))
        elif node.type != "hr":
            found[-1].nodes.append(node)
    return found


def _after(above: list[tuple[int, str]], level: int, title: str) -> list[tuple[int, str]]:
    """The headings in force once another is met. A tag stays until its closing tag, which has no title."""
    if level != _TAG_LEVEL:
        inside = max((place for place, (other, _) in enumerate(above, 1) if other < level), default=0)
        return [*above[:inside], (level, title)]
    if title:
        return [*above[-_MOST_HEADINGS:], (level, title)]
    opened = max((place for place, (other, _) in enumerate(above) if other == _TAG_LEVEL), default=len(above))
    return above[:opened]


def _heading(node: "Node") -> tuple[int, str] | None:
    if node.type == "heading":
        if tag := _TAG.fullmatch(source(node)):
            return _TAG_LEVEL, "" if tag[1] else tag[2].replace("_", " ")
        return int(node.tag[1]), " ".join(plain(source(node)).split())
    bold = _BOLD_LINE.fullmatch(source(node)) if node.type == "paragraph" else None
    return (_BOLD_LEVEL, bold[1]) if bold else None


def _parse(text: str, is_plain_text: bool) -> list["Node"]:
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    if is_plain_text and not _ITEM.match(text):
        text = inspect.cleandoc(text)  # as pasted from a string in a program
    unused = ["inline", "reference", *(["code"] if is_plain_text else [])]
    parser = MarkdownIt("commonmark", {"maxNesting": _DEEPEST}).enable("table").disable(unused)
    lines, as_written = re.split(r"\r\n?|\n", text), parser.parse(text)
    mended = _tags_as_headings(lines, as_written) | _labels_set_apart(lines, as_written)
    tokens = parser.parse("\n".join(mended.get(*line) for line in enumerate(lines))) if mended else as_written
    if any(token.level >= _DEEPEST - 1 for token in tokens):  # the parser drops what follows, without a word
        raise TooLarge(f"The notes nest lists or quotes {_DEEPEST // 2} levels deep or more. Flatten them.")
    return SyntaxTreeNode(tokens).children


def _tags_as_headings(lines: list[str], tokens: list["Token"]) -> dict[int, str]:
    """Markdown would take a tag on a line of its own, and the rules below it, for HTML."""
    from markdown_it.common.html_blocks import block_names

    verbatim = (token for token in tokens if token.type == "fence" or token.content.startswith("<!--"))
    left_alone = {number for token in verbatim for number in range(*token.map or (0, 0))}
    tags = {
        number: tag
        for number, line in enumerate(lines)
        if number not in left_alone and (tag := _TAG.fullmatch(line.rstrip()))
    }
    paired = {tag[2] for tag in tags.values() if tag[1]} & {tag[2] for tag in tags.values() if not tag[1]}
    paired -= {*block_names, "pre", "script", "style"}
    return {number: f"\n# {tag[0]}\n" for number, tag in tags.items() if tag[2] in paired}


def _labels_set_apart(lines: list[str], tokens: list["Token"]) -> dict[int, str]:
    """Markdown would join "Do:" to the last item of the list right above it, and so the two lists into one."""
    mended = {}
    for token in tokens:
        first, end = token.map or (0, 0)
        if token.type == "paragraph_open" and token.level and end - first > 1:
            line = lines[end - 1]
            label = plain(line.strip())
            is_outdented = _indent(line) <= _indent(lines[first]) and bool(_ITEM.match(lines[first]))
            is_title = is_label(label, words=5) and not label[:1].islower() and not label.endswith((".", "。"))
            if is_outdented and (is_title or label.endswith((":", "："))):
                mended[end - 1] = f"\n{line}"
    return mended


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
