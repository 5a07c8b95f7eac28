"""The single thing that a reply proposes, and the question that it closes with."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from memtether.proposals.markdown import Line, asks, is_question, sentences, terms
from memtether.text import content_words

RECOMMENDING = re.compile(
    r"\b(?<!you )(?<!not )(?<!n['’]t )(?:(?:recommend\w*|suggest\w*|propos\w+)\b(?! against| avoid| not)"
    r"|i(?:['’]d| would)(?! (?:need|be|not|avoid|skip|argue)\b)|i lean|my (?:pick|lean|vote|rec|take|preference)"
    r"|we (?:should|could)|(?:it|calls?) could|could be|would be (?:better|to|for)|better to|best (?:fit|option|choice)"
    r"|(?:right|best|better|proper|robust|clean\w*|simplest|safest) (?:fix|approach|solution|way|design))\b"
    r"|(?<!不)(?<!不太)(?:建[议議]|推[荐薦]|[倾傾]向)(?!不要)|[好妥佳]的做法|最好|我的[设設][计計]|我[会會][选選]"
    r"|可以(?:改|合并|用|把|考虑)",
    re.IGNORECASE,
)
_OFFERING = re.compile(
    r"\b(?:if you(?:['’]d)? (?:want|like|agree|prefer)|let me know|i can|say the word|your call)\b"
    r"|如果你?您?(?:同意|愿意|需要)|如需|[请請](?:告[诉訴]|确认|確認)|我可以",
    re.IGNORECASE,
)
_ASKING = re.compile(
    r"^(?:(?:so|and|or|if you(?:['’]d)? (?:want|like|agree|prefer)),? )?"
    r"(?:(?:do you |would you )?(?:want|like|prefer)(?: me| us)?(?: to)?|(?:should|shall|can|may|do) (?:i|we)"
    r"|(?:i|we) (?:can|could)|are you (?:ok|okay|happy|fine)(?: with)?|ready to)\b"
    r"|^(?:[你您]?(?:是否)?(?:需要|要不要|希望|想要?|要)我?(?:[帮幫][你您])?|是否|我可以|是)",
    re.IGNORECASE,
)
# What is left of "Want me to go ahead and implement this?" says nothing.
_EMPTY_WORD_LIST = """
go ahead proceed implement implementing make change changes apply start started set like want sound sounds good look
looks right ok okay fine work works agree approve think way route direction approach plan build add happy ready let
know need yes use adopt take 改 做 实现 实施 开始 觉得 看 行 不行 同意 方案 设计 需要 按 是否 采用 调整 加上 现在 這樣
嗎
"""
EMPTY_WORDS = terms(_EMPTY_WORD_LIST) | frozenset(_EMPTY_WORD_LIST.split())
_CHORE = re.compile(
    r"(?:go ahead and |now )?(?:commit|push|(?:re-?)?run|(?:open|create) (?:a|the) (?:pr|pull request))\b"
    r"|(?:现在|先)?(?:提交|推送|运行|跑)",
    re.IGNORECASE,
)
_NARRATING = re.compile(r"(?:now,? )?(?:i['’]ll|i will|let me|let['’]s)\b|让我|我来|我将", re.IGNORECASE)
DANGLING = re.compile(
    r"(?:it|this|that)(?:['’]s| is| would| will| way| keeps| gives| lets)\b|[这這][样樣]", re.IGNORECASE
)
_REFERRING = re.compile(r"\b(?:this|these|that|it)\b|[这這此]|上述|以上", re.IGNORECASE)
_ALTERNATIVE = re.compile(r"\b(?:alternative(?:ly)?|otherwise)\b|^or\b|^或者|另一[种種个個]", re.IGNORECASE)
_CLOSING_LINES = 3


@dataclass(frozen=True, slots=True)
class Proposal:
    lines: tuple[Line, ...]
    start: int
    found: Literal["recommended", "offered", "shown"]


def without_asking(sentence: str) -> str:
    """ "Want me to add an index?" as "add an index"."""
    asked = _ASKING.sub("", sentence.strip(), count=1)
    return re.sub(r"(?: for you| if you like)?[吗嗎呢]?[?？.。]?$", "", asked).strip()


def is_offer(sentence: str) -> bool:
    return is_question(sentence) or bool(_OFFERING.search(sentence))


def is_chore(offer: str) -> bool:
    """Whether a yes to it only lets the work go on: "Want me to commit?"."""
    return bool(_CHORE.match(without_asking(offer)))


def closing_offer(lines: Sequence[Line]) -> str:
    """The question or offer near a reply's end that "yes" would answer."""
    closing = [line for line in lines if not line.attached][-_CLOSING_LINES:]
    said = [sentence for line in closing for sentence in sentences(line.text)]
    offers = [each for each in said if is_question(each)] or [each for each in said if is_offer(each)]
    return offers[-1] if offers else ""


def find_proposal(lines: Sequence[Line]) -> Proposal | None:
    """What "yes" agrees to: the last recommendation, else what the offer spells out, else what was shown."""
    offer = closing_offer(lines)
    offered = without_asking(offer)
    detail = len(terms(offered) - EMPTY_WORDS)
    spelled_out = [Line("prose", offered)] if detail > (5 if _REFERRING.search(offered) else 2) else []
    spelled_out += _itemised(lines)
    start = _last_recommendation(lines)
    if start is not None and (passage := _passage(lines, start)):
        return Proposal((*passage, *(spelled_out if detail > 3 else [])), start, "recommended")
    if spelled_out:
        return Proposal(tuple(spelled_out), len(lines) - 1, "offered")
    start = _last_shown(lines)
    if start is not None and (passage := _passage(lines, start)):
        return Proposal((*passage, *([Line("prose", offered)] if detail > 1 else [])), start, "shown")
    return None


def _itemised(lines: Sequence[Line]) -> Sequence[Line]:
    """The list that ends a reply, after "Shall I do this? It will:"."""
    last = max((position for position, line in enumerate(lines) if not line.attached), default=0)
    return lines[last + 1 :] if lines and asks(lines[last]) and introduces(lines[last]) else []


def statements(lines: Sequence[Line]) -> list[Line]:
    """Lines without the questions that they put to the user."""
    kept = (line if line.attached else _without_questions(line) for line in lines)
    return [line for line in kept if line.text]


def _without_questions(line: Line) -> Line:
    said = [each for each in sentences(line.text) if not is_question(each) and not _only_offers(each)]
    return replace(line, text=" ".join(said))


def _only_offers(sentence: str) -> bool:
    return is_offer(sentence) and len(content_words(sentence)) < 7


def _last_recommendation(lines: Sequence[Line]) -> int | None:
    for position in reversed(range(len(lines))):
        stated = [line.text for line in statements([lines[position]]) if not line.attached]
        if any(RECOMMENDING.search(text) and not _NARRATING.match(text) for text in stated):
            return position
    return None


def _last_shown(lines: Sequence[Line]) -> int | None:
    """The line that introduces the last table or code, else the last prose that states something."""
    verbatim = [position for position, line in enumerate(lines) if line.verbatim]
    before = verbatim[-1] if verbatim else len(lines)
    stating = [position for position in range(before) if not lines[position].attached and statements([lines[position]])]
    return stating[-1] if stating else None


def _passage(lines: Sequence[Line], start: int) -> list[Line]:
    """A line from its recommendation on, with the lists, tables and code that it introduces."""
    end = start + 1
    while end < len(lines) and (lines[end].attached or lines[end].continues or introduces(lines[end - 1])):
        end += 1
    if DANGLING.match(lines[start].text):
        before = [position for position in range(start) if not lines[position].attached]
        return statements(lines[max(before, default=start) : end])
    passage = statements(lines[start:end])
    if len(passage) > 1 and len(terms(passage[0].text)) < 2:
        passage = passage[1:]  # a bare "Recommendation"
    if not passage or passage[0].attached:
        return passage
    return [replace(passage[0], text=_from_recommendation(passage[0].text)), *passage[1:]]


def _from_recommendation(text: str) -> str:
    said = sentences(text)
    opening = next((number for number, each in enumerate(said) if RECOMMENDING.search(each)), 0)
    if len(terms(said[opening])) < 4 or DANGLING.match(said[opening]):
        opening = max(opening - 1, 0)  # "I'd choose that" leans on the sentence before
    first, *rest = said[opening:]
    return " ".join([first, *(each for each in rest if not _ALTERNATIVE.search(each))])


def introduces(line: Line) -> bool:
    return line.is_title or line.text.endswith((":", "："))
