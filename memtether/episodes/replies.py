"""A reply as evidence: its prose, clipped, and cut into passages."""

import re
import textwrap
from collections.abc import Iterator
from itertools import pairwise, takewhile

REPLY_CHARS = 6_000
PASSAGE_CHARS = 600
_READ_CHARS = 10 * REPLY_CHARS  # from each end of a huge reply
_GAP = "\n\n[…]\n\n"

_FENCE = re.compile(r"[ \t>]*+(?:(?:[-*]|\d+[.)]) +)?(`{3,}+(?!.*`)|~{3,}+)(.*)")
_PROSE_FENCES = frozenset(("markdown", "md"))
_OUTPUT_FENCES = frozenset(("diff", "patch", "console", "log"))
_CODE_LINES = 120
_CODE_MARK = "\ue000"  # for private use, so no reply needs it
_MACHINE_BLOCK = re.compile(
    r"<(think|thinking|tool[_-](?:use|call|result|response)|function_(?:calls|results)|memtether-memory)\b[^<>]{0,300}>"
    r".*?(?:</\1>|\Z)",
    re.DOTALL,
)
_LINK = re.compile(r"!?\[([^\[\]\n]{0,200}+)\]\([^()\s]{1,500}+\)")
_EMPHASIS = re.compile(r"(?<![A-Za-z0-9/*])\*\*(?=[^\s/*])([^*\n]{1,300}+)\*\*")
_RULE = re.compile(r"\s*+(?:[-*_=─]{3,}+|<no message>|Cancelled|\[Request interrupted.*|Tool use:.*)\s*+")
_TABLE_RULE = re.compile(r"\s*+\|[-:| ]++")
_HEADING = re.compile(r"#{1,6} ")
_ITEM = re.compile(r"\s*+(?:[-*•+|]|\d{1,3}[.)、]|[A-Z][.)、])")
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])(?<!\b[A-Za-z0-9]\.)(?<!\bvs\.)(?<![ `]\.)\s+|(?<=[。！？])(?![”」）)])\s*")
# An agent announcing its next tool call.
_NARRATION = re.compile(
    r"(?:(?:now|next|first|then|finally|ok(?:ay)?|good|great|perfect|so)\b[,.! ]{0,3}){0,2}"
    r"(?:let me(?! know)|let['’]s|I['’]ll|I will|I['’]m going to|I need to|I['’]m (?:now )?\w+ing)\b"
    r"|now,? (?:I |we |\w+ )"
    r"|(?:(?:现在|現在|接下来|接下來|首先|然后|最后|好的)[，,]?){0,2}(?:[让讓]我|我[来來将將先会會]|我们(?:来|先))"
    r"|(?:现在|現在|接下来|接下來)[，,]?我?[们們]?(?!已|可以|应该)",
    re.IGNORECASE,
)
_TOOL_STEP = re.compile(
    r"[让讓]我|\b(?:let me|check|look|read|run|search|see|verify|examin|inspect|explor|find|try|start|open|updat|fix"
    r"|commit|push|test|extend|edit|add|creat|remov|writ|mak|modif|implement|confirm|review)"
    r"|[查看检檢试試读讀搜改修]|运行|執行|创建|添加|更新|确认",
    re.IGNORECASE,
)
_REASON = re.compile(r"\b(?:because|since|instead|rather than)\b|因为|因為|而不是", re.IGNORECASE)
_NARRATION_CHARS = 200


def as_evidence(reply: str) -> str:
    """What is kept of a reply: prose, lists and tables, in at most `REPLY_CHARS`. Redact the reply first."""
    lines = _outside_fences(_MACHINE_BLOCK.sub("", reply))
    prose = _clipped("\n".join(lines), 2 * _READ_CHARS)
    prose = _EMPHASIS.sub(r"\1", _LINK.sub(r"\1", prose))
    lines = ("" if _RULE.fullmatch(line) else line.rstrip() for line in prose.splitlines())
    paragraphs = [each for each in _paragraphs("\n".join(lines)) if not _is_diff(each)]
    kept = [each if _ITEM.match(after) else _without_narration(each) for each, after in pairwise([*paragraphs, ""])]
    return _clipped("\n\n".join(filter(None, kept)), REPLY_CHARS)


def with_code(reply: str) -> str:
    """The evidence with its blocks of code in their places, or "" if the reply has none."""
    blocks: list[str] = []
    prose = "\n".join(_code_set_aside(reply.replace(_CODE_MARK, ""), blocks))
    pieces = as_evidence(prose).split(_CODE_MARK) if blocks else []
    if len(pieces) < 3 or len(pieces) % 2 == 0:
        return ""
    return "".join(blocks[int(each)] if place % 2 else each for place, each in enumerate(pieces))


def passages(text: str) -> list[str]:
    """Pieces of about `PASSAGE_CHARS` at most. A heading or lead-in stays with what it introduces."""
    found: list[str] = []
    for paragraph in _paragraphs(text):
        for piece in _pieces(paragraph):
            if found and _belong_together(found[-1], piece):
                found[-1] += "\n" + piece
            else:
                found.append(piece)
    return found


def sentences(line: str) -> list[str]:
    return [each for each in _SENTENCE_BREAK.split(line.strip()) if each]


def _outside_fences(text: str) -> Iterator[str]:
    """A fence that is never closed runs to the end. One marked as Markdown holds a document, which is prose."""
    fences: list[tuple[str, bool]] = []
    for line in text.splitlines():
        fence = _FENCE.fullmatch(line)
        in_prose = not fences or fences[-1][1]
        if fence and fences and fence[1].startswith(fences[-1][0]) and not fence[2].strip():
            fences.pop()
        elif fence and in_prose:
            fences.append((fence[1], fence[2].strip().lower() in _PROSE_FENCES))
            yield ""
        elif in_prose:
            yield line


def _code_set_aside(text: str, blocks: list[str]) -> Iterator[str]:
    """The lines, with a mark for each block of code that is added to `blocks`. Those stop at `REPLY_CHARS` in all."""
    lines, room, in_document = iter(text.splitlines()), REPLY_CHARS, False
    for line in lines:
        if not (fence := _FENCE.fullmatch(line)):
            yield line
        elif (language := fence[2].strip().lower()) in _PROSE_FENCES or (in_document and not language):
            in_document = bool(language)
        else:
            code = _code_until(fence[1], lines)
            is_wanted = language not in _OUTPUT_FENCES and not _is_diff(code) and re.search(r"\w", code)
            if is_wanted and len(code) <= room:
                room -= len(code)
                blocks.append(f"{fence[1]}{language}\n{code}\n{fence[1]}")
                yield f"\n{_CODE_MARK}{len(blocks) - 1}{_CODE_MARK}\n"


def _code_until(fence: str, lines: Iterator[str]) -> str:
    inside = list(takewhile(lambda line: not line.strip().startswith(fence), lines))
    return textwrap.dedent("\n".join([*inside[:_CODE_LINES], *(["…"] if inside[_CODE_LINES:] else [])]))


def _paragraphs(text: str) -> list[str]:
    return [each.strip("\n") for each in re.split(r"\n[ \t\r]*+\n", text) if each.strip()]


def _is_diff(paragraph: str) -> bool:
    """Clients echo their edits, and a fence inside one ends the fence around it."""
    return paragraph.count("\n+") >= 3


def _without_narration(paragraph: str) -> str:
    if "\n" in paragraph or _ITEM.match(paragraph):
        return paragraph
    said = sentences(paragraph)
    kept = [each for each in said if not _is_narration(each)]
    return paragraph if kept == said else " ".join(kept)


def _is_narration(sentence: str) -> bool:
    if len(sentence) > _NARRATION_CHARS or not _NARRATION.match(sentence) or _REASON.search(sentence):
        return False
    return sentence.endswith((":", "：")) or bool(_TOOL_STEP.search(sentence[:40]))


def _clipped(text: str, size: int) -> str:
    """The middle goes, at line breaks where there are any: a reply opens with its answer and ends with its outcome."""
    if len(text) <= size:
        return text
    half = (size - len(_GAP)) // 2
    head, tail = text[:half], text[-half:]
    if (end := head.rfind("\n", half // 2)) > 0:
        head = head[:end]
    tail = tail[tail.find("\n", 0, half // 2) + 1 :]
    return head.rstrip() + _GAP + tail.lstrip("\n")


def _pieces(paragraph: str) -> Iterator[str]:
    """A long paragraph is cut between lines, and each part of a table gets its header."""
    lines = [line for line in paragraph.splitlines() if not _TABLE_RULE.fullmatch(line)]
    header, piece = "", ""
    for line in lines:
        header = (header or line[: PASSAGE_CHARS // 3] + "\n") if line.lstrip().startswith("|") else ""
        for part in _parts(line):
            if piece and len(piece) + len(part) > PASSAGE_CHARS:
                yield piece.rstrip()
                piece = "" if header.startswith(part[: PASSAGE_CHARS // 3]) else header
            piece += part
        piece = piece.rstrip() + "\n"
    if piece.strip():
        yield piece.rstrip()


def _parts(line: str) -> list[str]:
    if len(line) <= PASSAGE_CHARS:
        return [line]
    spaced = [each + " " for each in sentences(line)]
    return [each[start : start + PASSAGE_CHARS] for each in spaced for start in range(0, len(each), PASSAGE_CHARS)]


def _belong_together(before: str, piece: str) -> bool:
    last_line = before.rpartition("\n")[2]
    if _HEADING.match(last_line) or last_line.endswith((":", "：")):
        return len(before) < PASSAGE_CHARS // 3 or len(before) + len(piece) < PASSAGE_CHARS
    return not _HEADING.match(piece) and len(before) + len(piece) < PASSAGE_CHARS // 2
