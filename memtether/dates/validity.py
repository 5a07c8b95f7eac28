"""When a statement became true, if its words say so."""

import re
from datetime import date, datetime, timedelta

from memtether.dates.grammar import Mention, mentions, midnight, normalised
from memtether.models import MemoryType

_SINCE_BEFORE = re.compile(r"(?:\b(?:since|as of|effective|starting) (?:(?:the|last|early|late) )?|自从? ?)$")
_SINCE_AFTER = re.compile(r"份?[初底]? ?(?:起|开始|以来|就)")
_NOT_A_START_BEFORE = re.compile(
    r"(?:\b(?:until|till|by|before|than|least|unlike|next|every|each|due|released|published|made|built|written)"
    r" (?:(?:in|on|the|last) )?|(?:比|截至|截止到?|直到|每年|每周?|明年|后年|下个?|至少) ?)$"
)
_NOT_A_START_AFTER = re.compile(r"'s| ?(?:之前|以前|前|为止|的)")
_LOOKS_BACK_BEFORE = re.compile(r"\bsince (?:(?:the|early|late) )?$")
_PAST = re.compile(
    r"\b(?:\w{2,}[a-df-z]ed|was|were|got|had|went|took|began|bought|sold|left|met|became|quit|won)\b|[了过]|的$",
    re.ASCII,
)
_AHEAD = re.compile(
    r"\b(?:will|'ll|going to|(?:decided|agreed|wanted|promised) to|plan\w*|due|deadline|scheduled|booked|expires?"
    r"|until|next|(?:am|'m|are|'re) \w+ing)\b|计划|打算|准备|将|要|截止|到期|定[在于了]|[订约改]",
    re.ASCII,
)
_RECENT = timedelta(days=270)


def valid_from(statement: str, said_at: datetime, kind: MemoryType) -> datetime | None:
    """The day from which a statement holds, in the time zone it was said in, or None for "from when it was said".

    It is never in the future: a plan or a deadline is known from the moment it is mentioned. A date in a preference
    or a constraint is usually part of the rule, so there only "since" counts.
    """
    text, today = normalised(statement), said_at.date()
    narrates = bool(_PAST.search(text)) and not _AHEAD.search(text)
    for mention in mentions(text, today):
        before, after = text[max(0, mention.start - 30) : mention.start], text[mention.end : mention.end + 8]
        if _NOT_A_START_BEFORE.search(before) or _NOT_A_START_AFTER.match(after):
            continue
        since = bool(_SINCE_BEFORE.search(before) or _SINCE_AFTER.match(after))
        if kind in ("preference", "constraint") and not since:
            continue
        looks_back = bool(_LOOKS_BACK_BEFORE.search(before)) or after.startswith("以来")
        looks_back |= before.endswith("for ") and text.startswith(("the last", "the past"), mention.start)
        if _has_come(mention, today, since=since, looks_back=looks_back, narrates=narrates):
            return midnight(mention.days.likeliest, said_at)
    return None


def _has_come(mention: Mention, today: date, *, since: bool, looks_back: bool, narrates: bool) -> bool:
    day = mention.days.likeliest
    if day > today or day.year < 1900:
        return False
    if mention.is_loose:
        return looks_back and day < today
    if not mention.lacks_year or narrates:
        return True
    # "From October", said in September, is next month and not eleven months back.
    return since and (looks_back or today - day < _RECENT)
