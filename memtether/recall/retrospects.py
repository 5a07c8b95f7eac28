"""Requests that ask about a period, as "what did we decide yesterday?" does. Most dates in a request are no such thing:
"I ran ten miles yesterday, what should I eat?" still needs last year's allergy."""

import re
from datetime import date
from typing import Literal

from memtether.dates.grammar import mentions, normalised
from memtether.text import content_words

Retrospect = Literal["", "topic", "everything"]  # what of the period is asked for

_CLAUSE = re.compile(r"[;!?。;!?,]|[.:] ")
_ASKS_BACK = re.compile(
    r"\b(?:wh(?:at|ich|o|ere|y|en)|how)\b.*\b(?:did|was|were|had|ha(?:ve|s) (?:we|i|been)|happened|changed|got)\b"
    r"|^\W*(?:did|was|were|recap|summari[sz]e|remind me|list)\b|\b(?:decisions|notes) (?:from|of|made)\b"
    r"|[了过]些?(?:什么|什麼|啥|哪|谁)|的是(?:什么|什麼|啥|哪|谁)|(?:什么|什麼|哪些).{0,4}(?:决定|決定|结论|进展)|总结|總結|回顾"
)
_OTHER_TIMES = re.compile(
    r"\b(?:since|before|after|until|than|compared?|between|from .* to|as of|by|still|now)\b"
    r"|以来|[之以]后|之前|为止|比|现在"
)
_RECAP_WORDS = """
decide decided decision decisions agree agreed settle settled choose chose pick picked discuss discussed talk talked say
said tell told mention mentioned note noted notes make made work worked working done happen happened change changed
learn learned recap summarise summarize remind list anything everything things get got
决定 決定 定 定下 确定 敲定 结论 商量 讨论 討論 聊 说 說 讲 告诉 提到 做 干
发生 进展 总结 總結 回顾 记 事 事情 内容 咱们 些 啥 哪些
"""
_NO_TOPIC = frozenset(content_words(_RECAP_WORDS)) | frozenset(_RECAP_WORDS.split())


def retrospect_of(text: str, today: date) -> Retrospect:
    read = normalised(text)
    dates = list(mentions(read, today))
    if len(dates) != 1 or _OTHER_TIMES.search(f"{read[: dates[0].start]} {read[dates[0].end :]}"):
        return ""
    before, after = read[: dates[0].start], read[dates[0].end :]
    clause = f"{_CLAUSE.split(before)[-1]} {_CLAUSE.split(after)[0]}"
    # A date that stands alone belongs to the clause after it: "Last week, what did we settle?"
    if not _ASKS_BACK.search(clause if content_words(clause) else after):
        return ""
    return "everything" if _NO_TOPIC.issuperset(content_words(f"{before} {after}")) else "topic"
