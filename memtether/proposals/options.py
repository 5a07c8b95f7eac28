"""The alternatives that a reply lays out: labelled sections, list items, table rows, or "X or Y?"."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from memtether.proposals.markdown import Line, asks, is_question, plain, sentences, terms
from memtether.proposals.offers import without_asking
from memtether.text import content_words

NOUN = r"(?:option|approach|design|plan|path|solution|alternative|choice|route|方案|选项|選項|方法|方式|思路|做法)"
SIGN = r"[a-h](?![a-z'’])|[1-9](?!\d|\.\d)|[一二三四五六]"
NAMED = rf"(?:option ?|{NOUN} ?(?!(?-i:a) [a-z]))#?"  # what comes before a sign; not "design a table"
_SERIES = ("abcdefgh", "123456789", "一二三四五六", "①②③④⑤⑥")
_LABEL = re.compile(
    rf"(?:{NOUN} ?#?(?P<named>{SIGN})(?! (?-i:[a-z])| ?[是更的比最和])"  # not "Option A is simpler"
    rf"|[(（]?(?P<bare>{SIGN})(?:[.)）、:：]| [-–—]|(?= \()|$)|(?P<circled>[①-⑥]))[ .)）、:：，,–—-]*",
    re.IGNORECASE,
)
_RUN_IN_LABEL = re.compile(
    rf"(?:{NOUN} ?({SIGN})(?: ?[:：,，)—–-]| is\b| ?是)|(?<![a-z0-9])[(（]?([a-d1-4])[)）]) ?", re.IGNORECASE
)
_CLOSING = 3  # lines, and sentences of each, in which "X or Y?" is looked for
_MOST = 9  # options in a menu, and menus in a reply
_CHOOSING = re.compile(
    r"\b(?:which|options?|approaches|alternatives|choices|ways|either|pick|choose|prefer|your call|lean|go with)\b"
    r"|哪|[两兩二三四几幾][种種条條个個]|[可候][选選]|[选選][择擇项項]|[倾傾]向|你[来來]定|第 ?[一二三\d] ?[个個种種]",
    re.IGNORECASE,
)
_OR = re.compile(r"(,? or |[，,]? ?(?:还是|還是|或者|或是))")
_STEM = re.compile(r".*(?:\b(?:be|use|with|for|in|on|to|as) |: |[用存选選：]|放在)", re.IGNORECASE)
_OPTION_COLUMN = re.compile(r"option|approach|alternative|方案|[选選][项項]", re.IGNORECASE)
_NAME_END = re.compile(r"[:：,，。;；(（]|\. | [-–—] ")


@dataclass(frozen=True, slots=True)
class Option:
    sign: str  # "b", "2" or "二"; empty if the reply gave it none
    name: str
    lines: tuple[Line, ...]  # without its label

    @property
    def head(self) -> str:
        return self.lines[0].text if self.lines else ""


@dataclass(frozen=True, slots=True)
class Menu:
    """A run of options. Steps and findings are listed in the same way, so only some menus are `exclusive`."""

    options: tuple[Option, ...]
    start: int
    end: int
    exclusive: bool
    named: bool = False  # "Option A", not just "1."
    inline: bool = False

    def own_words(self, option: Option) -> frozenset[str]:
        """The words of an option's name that no other option uses."""
        others = " ".join(other.head for other in self.options if other is not option)
        return terms(option.name) - terms(others)

    def at(self, wanted: int) -> Option | None:
        """The option in a place. Labels count, since a clipped reply may begin at "Option B"."""
        if wanted < 0:
            return self.options[wanted]
        places = (place(option.sign) if option.sign else number for number, option in enumerate(self.options))
        return dict(zip(places, self.options, strict=True)).get(wanted)


def place(sign: str) -> int:
    """Where a label comes in its series, from 0."""
    return max(series.find(sign.lower()) for series in _SERIES)


def with_options_apart(lines: list[Line]) -> list[Line]:
    """The lines, with options that share one ("A) this, B) that") each given its own."""
    if any(menu.exclusive and len(menu.options) > 1 for menu in _labelled(lines)):
        return lines
    return [piece for line in lines for piece in _apart(line)]


def _apart(line: Line) -> list[Line]:
    labels = [] if line.attached else list(_RUN_IN_LABEL.finditer(line.text))
    signs = [label[1] or label[2] for label in labels]
    if len(signs) < 2 or [place(sign) for sign in signs] != list(range(len(signs))):
        return [line]
    texts = [line.text[label.end() : following.start()] for label, following in itertools.pairwise(labels)]
    last, *closing = sentences(line.text[labels[-1].end() :]) or [""]
    trimmed = [re.sub(r"(?:\bor|\band|还是|或者?)$", "", text.strip()).strip(" ,;?，；？") for text in [*texts, last]]
    options = [f"Option {sign}: {text}" for sign, text in zip(signs, trimmed, strict=True)]
    pieces = [line.text[: labels[0].start()].strip(), *options, " ".join(closing)]
    return [Line("prose", text) for text in pieces if text]


def find_menus(lines: Sequence[Line]) -> list[Menu]:
    """Every menu in a reply, the one that an answer most likely means first."""
    menus = [*_labelled(lines), *_bulleted(lines), *_tabled(lines), *_inline(lines)]
    return sorted(menus, key=_likelihood, reverse=True)[:_MOST]


def _likelihood(menu: Menu) -> tuple[int, ...]:
    # Named options are often listed twice, and the recap says less.
    size = sum(len(line.text) for option in menu.options for line in option.lines) if menu.named else 0
    return menu.named, menu.exclusive, bool(menu.options[0].sign), not menu.inline, size, menu.start


def _label(line: Line) -> tuple[str, str, str] | None:
    """The style of a line's label, its sign, and the text after it."""
    if line.verbatim:
        return None
    if found := _LABEL.match(line.text):
        sign = found["named"] or found["bare"] or found["circled"]
        style = "named" if found["named"] else "letter" if sign.isascii() and sign.isalpha() else "number"
        return style, sign.lower(), line.text[found.end() :]
    if len(line.marker) == 2:
        return "number", line.marker[0], line.text
    return None


def _labelled(lines: Sequence[Line]) -> Iterator[Menu]:
    runs: list[tuple[str, list[int]]] = []
    open_runs: dict[tuple[str, str, int], tuple[int, list[int]]] = {}
    for position, line in enumerate(lines):
        if label := _label(line):
            style, sign, _ = label
            key = (style, line.kind, 0 if style == "named" else line.depth)
            expected, starts = open_runs.get(key, (-1, []))
            if place(sign) != expected:
                starts = []
                runs.append((style, starts))
            starts.append(position)
            open_runs[key] = (place(sign) + 1, starts)
    for style, starts in runs:
        if len(starts) > 1 or style == "named":
            yield _menu(lines, starts, style)


def _bulleted(lines: Sequence[Line]) -> Iterator[Menu]:
    starts: list[int] = []
    for position, line in enumerate([*lines, Line("prose", "")]):
        if line.marker == "-" and line.depth == 1 and not _label(line):
            starts.append(position)
        elif line.depth == 0:
            if 1 < len(starts) <= _MOST and (menu := _menu(lines, starts, "bullet")).exclusive:
                yield menu
            starts = []


def _menu(lines: Sequence[Line], starts: list[int], style: str) -> Menu:
    ends = [*starts[1:], _section_end(lines, starts[-1])]
    options = tuple(_option(lines[start:end]) for start, end in zip(starts, ends, strict=True))
    around = [*lines[max(starts[0] - 1, 0) : starts[0]], *lines[ends[-1] : ends[-1] + 2]]
    choosing = any(_CHOOSING.search(line.text) for line in around if not line.verbatim)
    return Menu(options, starts[0], ends[-1], choosing or style in ("named", "letter"), named=style == "named")


def _section_end(lines: Sequence[Line], start: int) -> int:
    """Where the last option stops and the reply's closing words begin."""
    first = lines[start]
    for position in range(start + 1, len(lines)):
        line = lines[position]
        resumes_a_list = line.marker not in ("", "-", "1.") and lines[position - 1].marker in ("", "-")
        if line.kind == "heading" or line.depth < first.depth or resumes_a_list:
            return position
        if line.marker and line.depth == first.depth:
            return position
        describes = line.continues or (first.is_title and position == start + 1) or line.text.endswith((":", "："))
        if not line.attached and (asks(line) or not describes):
            return position
    return len(lines)


def _option(lines: Sequence[Line]) -> Option:
    _, sign, text = _label(lines[0]) or ("", "", lines[0].text)
    body = [replace(lines[0], kind="prose", text=text, marker="")] if text else []
    body += lines[1:]
    return Option(sign, _NAME_END.split(body[0].text if body else "")[0], tuple(body))


def _tabled(lines: Sequence[Line]) -> Iterator[Menu]:
    for position, line in enumerate(lines):
        if line.kind != "table":
            continue
        header, _, *rows = ([plain(cell) for cell in row.strip("|").split("|")] for row in line.text.split("\n"))
        if 1 < len(rows) <= _MOST and _OPTION_COLUMN.search(header[0]):
            options = tuple(_row_option(row) for row in rows)
            yield Menu(options, position, position + 1, exclusive=True)


def _row_option(cells: list[str]) -> Option:
    _, sign, first = _label(Line("prose", cells[0])) or ("", "", cells[0])
    name, *details = [cell for cell in (first, *cells[1:]) if cell] or [""]
    text = f"{name} ({'; '.join(details)})" if details else name
    return Option(sign, name, (Line("prose", text),))


def _inline(lines: Sequence[Line]) -> Iterator[Menu]:
    for position in range(max(len(lines) - _CLOSING, 0), len(lines)):
        said = [] if lines[position].verbatim else sentences(lines[position].text)[-_CLOSING - 1 :]
        for sentence, following in zip(said, [*said[1:], ""], strict=False):
            asks_which = is_question(following) and _CHOOSING.search(following)
            if (is_question(sentence) or asks_which) and (options := _either(sentence)):
                yield Menu(options[:_MOST], position, position + 1, exclusive=True, inline=True)


def _either(sentence: str) -> tuple[Option, ...]:
    pieces = _OR.split(sentence)
    if len(pieces) != 3:
        return ()
    left, joint, right = without_asking(pieces[0]), pieces[1], without_asking(pieces[2])
    if joint == ", or " and ", " in left and not re.match(r"(?:if|since|given|for|when)\b", left, re.IGNORECASE):
        return tuple(_phrase(each, each) for each in [*left.split(", "), right])
    # In "exports should be CSV or Parquet", both options share the opening words.
    shared = None if joint[0] in ",，" or len(content_words(right)) > 2 else _STEM.match(left)
    stem = shared[0] if shared else ""
    stated = re.sub(r"^should (.{1,40}) be $", r"\1 should be ", stem, flags=re.IGNORECASE)
    first, second = (_phrase(name, stated + name) for name in (left.removeprefix(stem), right))
    return first, second


def _phrase(name: str, text: str) -> Option:
    return Option("", name, (Line("prose", text.strip(" ,.;?，。；？")),))
