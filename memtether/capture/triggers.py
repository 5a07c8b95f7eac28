"""Trigger words: where they are a request to remember, and where they are just words."""

import functools
import re
from dataclasses import dataclass

_POLITE = (
    r"(?:(?:and|also|oh|so|but|please|pls|just|do|(?:can|could|will|would) you|i (?:want|need) you to) ){0,3}"
    r"(?:[这這](?:个|個|点|条|件事)|另外|还有|请|請|麻烦|你|帮我|幫我|给我|一定|千万|务必|要|先|顺便){0,4}"
)
_OBJECT = (
    r"(?: (?:this|that|it|these|the following)(?= ?(?:\W*$|for |please))| that\b)?"
    r"(?: for (?:later|good|next time|the future|future \w+)| going forward| from now on| please)?"
    r"(?:一下|[这這](?:一?点|个|個|条|件事)(?=\W*$))?[哈啊哦吧呀]?"
)
_NOT_ADDRESSED = re.compile(r"\s*(?:when|how|what|me)\b|密码|账号|登录|[了的吗没]", re.IGNORECASE)
_REMINDER = re.compile(r"\s*to\b", re.IGNORECASE)
# People also say these to stress a detail of the task at hand.
_EVERYDAY = frozenset(("note that", "keep in mind", "don't forget", "别忘了"))
_NAMES_A_PREFERENCE = re.compile("preference|偏好", re.IGNORECASE)
_POINTER = re.compile(
    r"\W*+(?:(?:this|these|those|the above)(?:(?: \w+(?<!s))? \w+)?(?: for [\w ]{1,30})?"
    r"|(?:[这這那][个個条段些张份种套]|上面的?|以上)(?:(?![是不已要用别很在了有没得])[\u4e00-\u9fff]){0,4})\W*",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Trigger:
    """`length` is how much of the clause to leave out. A `firm` one can only mean "store this"."""

    length: int
    firm: bool
    names_a_preference: bool = False
    polite: bool = False


@functools.lru_cache(maxsize=8)
def _opening(keywords: tuple[str, ...]) -> re.Pattern[str]:
    spellings = (re.escape(word.strip().replace("’", "'")).replace("'", "'?") for word in keywords if word.strip())
    choice = "|".join(sorted(spellings, key=len, reverse=True)) or "(?!)"
    return re.compile(rf"{_POLITE}(?P<word>{choice})s?(?!(?<=[a-z])[a-z]){_OBJECT}", re.IGNORECASE)


def find_trigger(clause: str, following: str, keywords: tuple[str, ...]) -> Trigger | None:
    """The trigger that opens a clause. `following` is the character after the clause."""
    found = _opening(keywords).match(clause)
    if not found or _NOT_ADDRESSED.match(rest := clause[found.end() :]):
        return None
    alone = not any(map(str.isalnum, rest))
    if _NAMES_A_PREFERENCE.search(found["word"]):
        return Trigger(len(clause) if alone else 0, firm=True, names_a_preference=True)
    if reminder := _REMINDER.match(rest):
        return Trigger(found.end() + reminder.end(), firm=False)
    word = found["word"].lower().replace("dont", "don't")
    in_passing = (word in _EVERYDAY and not alone) or (found[0].lower() == "remember" and following == ",")
    polite = found[0].lower().endswith(" that") and " you " in found[0].lower()
    return Trigger(len(clause) if alone else found.end(), firm=not in_passing, polite=polite)


def only_points(words: str) -> bool:
    """Whether the words after a trigger name a thing without giving it, as "this command" does."""
    return bool(_POINTER.fullmatch(words))
