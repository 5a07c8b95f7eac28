"""Finding the sentences that a person wrote themselves, among code, logs and quotations."""

import re
from collections.abc import Iterator

Span = tuple[int, int]

OPAQUE = "\ue000"  # stands for a character of a placeholder, a link or inline code
QUOTED = "\ue001"  # stands for a character of a quotation
_GAP = "\n"

_BLOCK_OPENING = re.compile(r'`{3,}|~{3,}|"""|<([A-Za-z][\w:-]{0,40})(?:\s[^<>]{0,300})?>')
_CLOSING_TAG = re.compile(r"</([\w:-]{1,41})>")
_MEMORY_TAG = "memtether-memory"
_COMMENT = re.compile(r"(?<=\n)(?:#{1,6}|--) [^\r\n]*")  # or a heading
_LINE = re.compile(r"[^\r\n]+")
_MACHINE_LINE_START = re.compile(
    r"""\s{0,80}(?: [>$|{}] | // | /\* | \#! | \#include | @@ | \+\+\+ | diff\ --git | PS\ [A-Z]:
    | [\w.-]{1,40}@[\w.-]{1,40}[:\ ][~/]
    | \[?\d{4}[-/]\d\d[-/]\d\d[T\ ]\d\d:\d\d | \[?\d\d:\d\d:\d\d
    | \[?(?:TRACE|DEBUG|INFO|WARN(?:ING)?|ERROR|FATAL|FAILED)\b
    | Traceback\ \( | File\ " | at\ [\w.$<>]{1,200}\ ?\( | [\w.]{0,80}(?:Error|Exception|Warning):
    | (?:error|warning|fatal)[:\[]
    | npm\ (?:ERR|WARN) | (?:def|class|func|fn|function)\ \w{1,80}\ ?[(:{] | import\ [\w.]{1,80}(?:\ as\ \w+)?;?$
    | from\ [\w.]{1,80}\ import\b | (?:(?:export|const|let|var)\ )?[\w.\[\]]{1,80}\ ?[:+]?=[^=] | "[\w -]{1,60}":
    | (?:SELECT|INSERT|UPDATE|CREATE|ALTER|DELETE)\ | (?:Assistant|AI|System|ChatGPT|Claude|助手)[:：] )""",
    re.VERBOSE,
)
_MACHINE_LINE_END = ("{", "}", ");", "];", "},", "],", "):", "/>")
_CODE_LINE = re.compile(
    r"\s*+(?:(?:\S++ ){0,2}\S+;\s*$|\*/|\* @|@\w+[( ]|[A-Z]:[/\\]|(?:abstract |final )?(?:class|interface) [A-Z]\w*+"
    r"(?:\s*$| extends| implements))"
)
_HUMAN = re.compile(r"\b(?:I|[Ww]e|[Mm]y|[Oo]ur|[Rr]emember)\b|[.?!]\s*$|[\u4e00-\u9fff]")
_LINE_CHARS = 120
_INDENTED = re.compile(r"(?: {4}|\t)\s*+(?![-*•]|\d+[.)、])")
_SYMBOL = re.compile(r"[{}\[\]<>=;|\\_^]")

_REST_OF_LINE = re.compile(r"(?:(?!```)[^\r\n])*+")
_ITEM = r"(?:[ \t]{2}|\t|[ ]?(?:[-*•·+][ ]|\||\d{1,2}[.)、]))"
_ATTACHED = re.compile(
    rf"""(?:\s*+(?i:(?:and|also|plus)(?:\ th(?:is|ese)(?:\ one)?)?|(?:还有|以及)(?:这.)?)[:：])?
    (?: \s*+(?P<fence>`{{3,}}+|~{{3,}}+)(?s:.*?)(?:(?P=fence)|\Z)
    | (?:[ \t]*+\r?\n)++{_ITEM}(?![ \t]*+```)[^\r\n]*+ )""",
    re.VERBOSE,
)
_ITEM_LINE = re.compile(_ITEM)
_PARAGRAPH = re.compile(r"\s*+(?P<first>[^\r\n]++)(?P<more>\r?\n[ \t]*+\S[^\r\n]*+)*+")

_OPAQUE = re.compile(
    r"⟦[^⟦⟧]*+⟧|\[[^\[\]\n]{1,60}\]|`[^`\n]{1,200}`|https?://[!-~]*[\w/]|《[^《》\n]{1,60}》", re.ASCII
)
_QUOTATION = re.compile(
    r"""“[^“”]*+”|「[^「」]*+」|『[^『』]*+』|‘[^‘\n]{1,600}?’(?![a-z])|(?<!\d)"[^"]{1,3000}+"
    |(?<![A-Za-z0-9])'(?=\w)(?:[^'\n]|'(?=[a-z])){1,600}+'""",
    re.VERBOSE,
)
_WRAPPED_LINE = re.compile(r"(?<=[^\n]{59}[a-z,])\r?\n(?=[a-z])")
_SENTENCE_END = re.compile(rf"[。！？；\r\n]+|(?<![.!?;…])[.!?;…]++(?=\s|$|[^\x00-\x7f{OPAQUE}{QUOTED}])")
_ABBREVIATION = re.compile(r"(?:\b(?:Mrs?|Ms|Dr|Prof|St|Mt|Jr|Sr|vs|approx|e\.g|i\.e|[A-Z]\.[A-Z])|\b[A-BD-HJ-QS-W])\Z")


def _blocks(text: str) -> Iterator[Span]:
    """Fenced code and tagged blocks. An unclosed fence or memory block runs to the end."""
    last_closing = {tag[1].lower(): tag.start() for tag in _CLOSING_TAG.finditer(text)}
    position = 0
    while opening := _BLOCK_OPENING.search(text, position):
        position = opening.end()
        if not opening[1]:
            found = text.find(opening[0], position)
            position = len(text) if found < 0 else found + len(opening[0])
        elif last_closing.get(name := opening[1].lower(), -1) >= position:
            position = next(tag.end() for tag in _CLOSING_TAG.finditer(text, position) if tag[1].lower() == name)
        elif name == _MEMORY_TAG:
            position = len(text)
        else:
            continue
        yield opening.start(), position


def _is_machine_line(line: str) -> bool:
    symbols = len(_SYMBOL.findall(line))
    return bool(
        _MACHINE_LINE_START.match(line)
        or line.rstrip().endswith(_MACHINE_LINE_END)
        or (line.isascii() and _CODE_LINE.match(line))
        or _INDENTED.match(line)
        or symbols > max(3, len(line) // 8)
    )


def mask(text: str) -> str:
    """A copy of equal length, with code, logs and blocks blanked, and whatever must not be split filled in."""
    pieces, position = [], 0
    for start, end in _blocks(text):
        pieces += [text[position:start], _GAP * (end - start)]
        position = end
    masked = "".join(pieces) + text[position:]
    indent = len(masked) - len(masked.lstrip(" \t\ufeff"))
    masked = _GAP * indent + masked[indent:]
    return _hide_lines(_COMMENT.sub(lambda found: _GAP * len(found[0]), masked))


def _hide_lines(text: str) -> str:
    lines = [found for found in _LINE.finditer(text) if not found[0].isspace()]
    filled = [_OPAQUE.sub(lambda found: OPAQUE * len(found[0]), line[0]) for line in lines]
    machine = [
        bool(_MACHINE_LINE_START.match(line[0])) or _is_machine_line(plain)
        for line, plain in zip(lines, filled, strict=True)
    ]
    pieces, position = [], 0
    for index, (line, plain) in enumerate(zip(lines, filled, strict=True)):
        amid_code = 0 < index < len(lines) - 1 and machine[index - 1] and machine[index + 1]
        hidden = machine[index] or (amid_code and not _HUMAN.search(plain))
        pieces += [text[position : line.start()], _GAP * len(plain) if hidden else plain]
        position = line.end()
    text = _QUOTATION.sub(lambda found: QUOTED * len(found[0]), "".join(pieces) + text[position:])
    return _WRAPPED_LINE.sub(lambda found: " " * len(found[0]), text).replace("’", "'")


def end_of_attachment(text: str, line_at: int, words_end: int, *, is_named: bool) -> int | None:
    """Where the code, list or table ends that follows the line at `line_at`. None if the line stands alone.

    After a line that ends in a colon, a plain paragraph counts too: one of several lines, of code, or that `is_named`.
    """
    line = _REST_OF_LINE.match(text, line_at)
    position = line.end() if line else words_end
    end = None
    while part := _ATTACHED.match(text, position):
        end = position = part.end()
    if end is None and text[:position].rstrip().endswith((":", "：")) and (part := _PARAGRAPH.match(text, position)):
        end = part.end() if is_named or part["more"] or _is_machine_line(part["first"]) else None
    return end and len(text[:end].rstrip())


def attachment_above(text: str, floor: int, line_at: int) -> Span | None:
    """The code, list or table that ends right above `line_at`, with the line that introduces it. Not before `floor`."""
    above = text[floor:line_at].rstrip()
    start = len(above)
    if (mark := above[-3:]) in ("```", "~~~"):
        fence = above[len(above.rstrip(mark[0])) :]
        start = above.rfind(fence, 0, -len(fence))
    elif "\n" in text[floor + len(above) : line_at]:
        while start and _ITEM_LINE.match(above, line := above.rfind("\n", 0, start - 1) + 1):
            start = line
    if not 0 <= start < len(above):
        return None
    if (lead := above[:start].rstrip()).endswith((":", "：")):
        start = lead.rfind("\n") + 1
    return floor + start, floor + len(above)


def hides_a_paste(text: str, masked: str) -> bool:
    """Whether more than a line or so of the text was blanked."""
    return masked.count(_GAP) - text.count(_GAP) > _LINE_CHARS


def sentences(masked: str) -> Iterator[Span]:
    """The span of each sentence in a masked text, with its closing punctuation."""
    start = 0
    for end in _SENTENCE_END.finditer(masked + _GAP):
        if end[0] == "." and _ABBREVIATION.search(masked, max(0, end.start() - 7), end.start()):
            continue
        sentence = masked[start : end.end()]
        if stripped := sentence.strip():
            first = start + len(sentence) - len(sentence.lstrip())
            yield first, first + len(stripped)
        start = end.end()
