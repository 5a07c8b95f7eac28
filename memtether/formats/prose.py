"""Markdown blocks as statements that stand alone: each is led by whatever introduces it."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from memtether import limits
from memtether.models import Skipped
from memtether.reasons import say
from memtether.text import HAN, shorten

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode as Node

Leads = tuple[str, ...]

_MARKER = re.compile(r"\A(?:\[[ xX]\] |[•·] ?|\d{1,2}、)")
_MARKUP = re.compile(r"\\(?P<escaped>[!-/:-@\[-`{-~])|`[^`\n]{1,500}`|\*\*(?P<bold>[^\s*/][^*\n]{0,500})\*\*")
_HTML = re.compile(r"<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1>|\Z)|<[^<>]*>", re.S | re.I)
_SENTENCE_GAP = re.compile(r"(?<=[a-z)`]{2}[.!?]) +(?=[A-Z])|(?<=[。！？])(?![”」）]|$)")
_SENTENCE_ENDS = (".", "!", "?", "。", "！", "？")
_COLONS = (":", "：")
_CODE = ("fence", "code_block")
_LISTS = ("bullet_list", "ordered_list")
_LONG_PARAGRAPH = 400
_WRAPPED_LINE = 60
_LONGEST_LEAD = 200
_LONGEST_LEAD_WITHOUT_COLON = 120
_LONGEST_WHOLE_ITEM = 600
_LONGEST_CODE = limits.CONTENT_CHARS - 2_000  # leaves room for what leads it


def led(leads: Leads, text: str) -> str:
    """A statement behind its headings and lead-ins, as in "Deploys / Never: push to main"."""
    if not leads:
        return text
    path = " / ".join(shorten(lead.rstrip(":：.。 "), _LONGEST_LEAD) for lead in leads)
    return f"{path}:\n{text}" if text.startswith("```") else f"{path}: {text}"


def is_label(text: str, words: int = 3) -> bool:
    """Whether a text is too short to say anything by itself."""
    return len(text.split()) <= words and len(HAN.findall(text)) <= 2 * words and len(text) <= 10 * words


def source(node: "Node") -> str:
    return node.children[0].content.strip() if node.children else ""


def plain(text: str) -> str:
    """Escapes and bold go; inline code stays as it is."""
    return _MARKUP.sub(lambda markup: markup["escaped"] or markup["bold"] or markup[0], text)


def statements(nodes: Sequence["Node"], leads: Leads) -> Iterator[str | Skipped]:
    """The statements in some blocks, in order."""
    introduction: Leads = ()
    for node, code, following in _with_their_code(nodes):
        own = (*leads, *introduction)
        if node.type == "paragraph" and not code:
            lines = _lines(source(node))
            taken = _take_introduction(lines, following)
            introduction = taken if lines or not taken else (*introduction[-2:], *taken)
            yield from _labelled(lines, own)
            continue
        yield from _block(node, code, own)
        if node.type not in _LISTS or not following or following.type not in _LISTS:
            introduction = ()


def _with_their_code(nodes: Sequence["Node"]) -> Iterator[tuple["Node", list["Node"], "Node | None"]]:
    """Each block, the code right below it if it is a paragraph, and the block after that."""
    groups: list[list[Node]] = []
    for node in nodes:
        if node.type in _CODE and groups and groups[-1][0].type == "paragraph":
            groups[-1].append(node)
        elif node.type != "html_block" or _HTML.sub("", node.content).strip():
            groups.append([node])
    for group, following in zip(groups, [*groups[1:], None], strict=False):
        yield group[0], group[1:], following[0] if following else None


def _block(node: "Node", code: list["Node"], leads: Leads) -> Iterator[str | Skipped]:
    if code or node.type in _CODE:
        yield from _with_code(_lines(source(node)) if code else [], code or [node], leads)
    elif node.type == "table":
        yield from (led(leads, row) for row in _table_rows(node))
    elif node.type == "html_block":
        yield from _labelled(_lines(_HTML.sub("", node.content)), leads)
    elif node.type == "heading":  # inside a list or a quote
        yield led(leads, plain(source(node)))
    elif node.type in _LISTS:
        is_numbered = node.type == "ordered_list" and len(node.children) > 1 and bool(leads)
        for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
            yield from _item(item, leads, f"{number}. " if is_numbered else "")
    else:
        yield from statements(node.children, leads)


def _item(item: "Node", leads: Leads, number: str) -> Iterator[str | Skipped]:
    """A short item is one statement with all that is inside it, unless it only labels a sub-list."""
    kinds = [child.type for child in item.children]
    if kinds[:1] == ["paragraph"] and {"paragraph", *_LISTS, *_CODE} >= set(kinds):
        is_only_a_label = kinds[-1] in _LISTS and is_label(plain(source(item.children[0])))
        if not is_only_a_label and (whole := _whole(item)) and len(whole) <= _LONGEST_WHOLE_ITEM:
            if any(map(str.isalnum, whole)):
                yield led(leads, number + whole)
            return
    yield from statements(item.children, leads)


def _whole(node: "Node") -> str:
    if node.type in _CODE:
        return _fenced(node)
    if node.type in _LISTS:
        markers = (f"{item.info}. " if item.info else "- " for item in node.children)
        items = (_whole(item).replace("\n", "\n  ") for item in node.children)
        return "\n".join(map(str.__add__, markers, items))
    if node.type == "table":
        return "\n".join(_table_rows(node))
    if node.type in ("paragraph", "heading"):
        return _MARKER.sub("", " ".join(plain(source(node)).split()))
    return "\n".join(filter(None, map(_whole, node.children)))


def _with_code(lines: list[str], code: list["Node"], leads: Leads) -> Iterator[str | Skipped]:
    """The last line stays with the code that it introduces."""
    fenced = "\n".join(map(_fenced, code))
    if len(fenced) > _LONGEST_CODE:
        yield from _labelled(lines, leads)
        yield Skipped(say("long_code", limit=_LONGEST_CODE))
    else:
        yield from _labelled([*lines[:-1], "\n".join([*lines[-1:], fenced])], leads)


def _fenced(node: "Node") -> str:
    code = textwrap.dedent(node.content).strip("\n")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{node.info if node.type == 'fence' else ''}\n{code}\n{fence}"


def _take_introduction(lines: list[str], following: "Node | None") -> Leads:
    """Remove the words that introduce the next block. Any short line above a list may turn its meaning."""
    if not lines or following is None:
        return ()
    has_colon = lines[-1].endswith(_COLONS)
    if not has_colon and following.type not in (*_LISTS, "table"):
        return ()
    longest = _LONGEST_LEAD if has_colon else _LONGEST_LEAD_WITHOUT_COLON
    if len(lines[-1]) <= longest:
        return (lines.pop(),)
    *earlier, last = _SENTENCE_GAP.split(lines[-1])
    if len(last) <= longest:
        lines[-1] = " ".join(earlier)
        return (last,)
    return ("…" + last[1 - longest :],) if has_colon else ()


def _labelled(lines: list[str], leads: Leads) -> Iterator[str]:
    """Within a paragraph, a line that ends in a colon leads the lines below it."""
    label: Leads = ()
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if line.endswith(_COLONS) and following and not following.endswith(_COLONS) and len(line) <= _LONGEST_LEAD:
            label = (line,)
        else:
            yield led((*leads, *label), line)


def _lines(text: str) -> list[str]:
    """A line is a statement, unless it was only wrapped. A long paragraph is a statement a sentence."""
    groups: list[list[str]] = []
    for line in map(str.strip, plain(text).split("\n")):
        if groups and _runs_on(groups[-1][-1], line):
            groups[-1].append(line)
        else:
            groups.append([_MARKER.sub("", line)])
    found: list[str] = []
    for joined in map(" ".join, groups):
        found += _SENTENCE_GAP.split(joined) if len(joined) > _LONG_PARAGRAPH else [joined]
    return [statement for statement in found if any(map(str.isalnum, statement))]


def _runs_on(line: str, following: str) -> bool:
    if line.endswith(_SENTENCE_ENDS + _COLONS) or _MARKER.match(following):
        return False
    return line.endswith((",", "，", "、")) or (
        len(line) >= _WRAPPED_LINE and (following[:1].islower() or len(line) >= _WRAPPED_LINE + 12)
    )


def _table_rows(table: "Node") -> Iterator[str]:
    header, *rows = ([plain(source(cell)) for cell in row.children] for part in table.children for row in part.children)
    names = [shorten(name, _LONGEST_LEAD) for name in header]
    for row in rows:
        yield "; ".join(f"{name}: {cell}".removeprefix(": ") for name, cell in zip(names, row, strict=True) if cell)
