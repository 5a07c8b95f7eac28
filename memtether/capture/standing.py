"""Which memories apply to any conversation, whatever its topic."""

import re

from memtether.capture.cues import STANDING
from memtether.models import MemoryType

_HOW_TO_ANSWER_OR_WORK = re.compile(
    r"\b(?:answers?|repl(?:y|ies)|respon(?:d|ses?)|explain|explanations?|tone|concise|brief|terse|verbose|jargon|emojis?"
    r"|bullets?|bullet points?|markdown|call me|address me|(?:talk|speak|write) to me|spelling|metric units?|code"
    r"|comments?|docstrings?|commits?|tabs|indent\w*|naming|type hints?|variable names?|semicolons?|tests?)\b"
    r"|回答|回复|回覆|解释|解釋|语气|語氣|简洁|簡潔|啰嗦|废话|表情|称呼|叫我|用中文|用英文|代码|程式碼|注释|註解|缩进|縮排|命名|提交信息|测试",
    re.IGNORECASE,
)
# A rule put to the assistant, whatever type it was given: "…so don't use red", "we use uv here, not pip".
_RULE = re.compile(
    r"(?:^|\bso |, |\bplease )(?:(?:do not|don['’]?t|never|always) (?:use|suggest|recommend|write|add|run)|explain)\b"
    r"|(?:^|\bwe |\balways )use [^,.;]{1,30},? not \w|(?:^|[，,]|所以|请)(?:别|不要)(?:用|推荐|给我)",
    re.IGNORECASE,
)
_MY_ALLERGY = re.compile(
    r"\bI(?:'m| am| have)\b[^.,]{0,30}\ballerg|^allergic to|我对.{1,12}过敏|我對.{1,12}過敏", re.IGNORECASE
)


def is_standing(type: MemoryType, content: str) -> bool:
    """Constraints, rules and allergies are, and preferences about how to answer or work. A taste in olives is not."""
    if (
        (type == "constraint" and STANDING.search(content))
        or _MY_ALLERGY.search(content)
        or (type != "progress" and _RULE.search(content))
    ):
        return True
    return type == "preference" and bool(_HOW_TO_ANSWER_OR_WORK.search(content))
