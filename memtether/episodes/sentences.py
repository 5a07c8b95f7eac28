"""The plain sentences of a message or a reply, and how much each says."""

import re
from bisect import bisect
from collections.abc import Iterable

from memtether.capture import prose
from memtether.episodes.replies import sentences
from memtether.recall.query import has_topic
from memtether.text import HAN, content_words

MESSAGE_CHARS = 1_500  # that are read
TELLING_WORDS = 3
_HEADING_WITHIN, _LEAD_WIDTH = 220, 60

_MARKUP = re.compile(
    r"^\s*+(?:#{1,6} |[-*•>] |\d{1,2}[.)] |\d{1,2}、)|\*\*|`|\[Image #\d+\]|[✅❌✓✨\ufe0f\U0001f300-\U0001faff]"
)
_HEADING = re.compile(r"^#{1,2} +(.{8,120})$", re.MULTILINE)
_FOLDERS = re.compile(
    r"https?://(?=\S)|(?<![!-~])[@#]?(?:[A-Za-z]:)?[/\\]?(?:[\w.~-]{1,40}+[/\\]){2,}(?=[\w.~-]{1,40}+[/\\]\w)", re.ASCII
)
_COURTESY = re.compile(
    r"^(?:(?:ok(?:ay)?|hi|hey|hello|so|now|great|good|perfect|excellent|done|please|pls|yes|yeah|sure|thanks|hmm+"
    r"|(?:can|could|would) (?:you|we)|help me|let['’]?s|I(?: want| need| would like|['’]d like)(?: you)? to)\b[\s,.!]*+"
    r"|(?:好的|你好|[现現]在(?!的)|请你|请|請|麻烦|我想你|我希望你|你?(?:可以)?[帮幫]我)[\s，,。！]*+)+",
    re.IGNORECASE,
)
_ROUTINE_WORDS = """
commit push git merge main pr branch changes change fix error errors issue problem try retry still work works working go
ahead let lets proceed done run tests test agent compact right sounds looks perfect get code file one make need want see
修复 问题 错误 报错 提交 重试 还是 解决 修改 文件 代码 现在 繼續 問題 看看
"""
_ROUTINE = frozenset(_ROUTINE_WORDS.split())


def heading_of(text: str) -> str:
    """The title of a plan or a pasted document."""
    found = _HEADING.search(text[:MESSAGE_CHARS].partition("```")[0])
    return _plain(found[1]) if found and found.start() < _HEADING_WITHIN else ""


def typed(message: str) -> list[str]:
    """A message's own sentences, without pasted code and logs. A pasted document goes by its heading."""
    message = message[:MESSAGE_CHARS]
    if heading := heading_of(message):
        return [heading]
    own = [_plain(message[start:end]) for start, end in prose.sentences(prose.mask(message))]
    return list(filter(_is_prose, own))


def statements(reply: str) -> list[str]:
    """A reply's sentences outside tables. A heading or short lead-in is joined to the line that follows it."""
    found, lead = [], ""
    for line in reply.splitlines():
        said = [] if line.lstrip().startswith(("|", "[…]")) else sentences(_plain(line))
        if not said:
            continue
        introduces = line.startswith("#") or said[-1].endswith((":", "："))
        last = said.pop().rstrip(":：") if introduces else ""
        if lead and said:
            said[0] = f"{lead}: {said[0]}"
        lead = last if width_of(last) <= _LEAD_WIDTH else ""
        found += [*said, last] if last != lead else said
    return list(filter(_is_prose, found))


def joined(said: Iterable[str]) -> str:
    """Items of a list have no full stops, and would run together."""
    text = ""
    for each in said:
        text += ("; " if text[-1:].isalnum() else " ") + each
    return text.strip()


def without_courtesy(sentence: str) -> str:
    return _COURTESY.sub("", sentence)


def _is_prose(sentence: str) -> bool:
    letters = sum(map(str.isalpha, sentence)) + len(HAN.findall(sentence))
    return letters > 0.65 * width_of(sentence.replace(" ", ""))


def subject_words(text: str) -> int:
    return sum(word not in _ROUTINE for word in content_words(_COURTESY.sub("", text[:300])))


def names_a_subject(text: str) -> bool:
    return subject_words(text) >= 2 and has_topic(text)


def is_telling(text: str) -> bool:
    return subject_words(text) >= TELLING_WORDS and has_topic(text)


def width_of(text: str) -> int:
    return len(text) + len(HAN.findall(text))


def cut(text: str, width: int) -> str:
    if width_of(text[: width + 1]) <= width:
        return text
    length = bisect(range(width), width - 1, key=lambda size: width_of(text[:size])) - 1
    return re.sub(r" [!-~]{0,20}$", "", text[:length]).rstrip(",，;； ") + "…"


def _plain(text: str) -> str:
    return " ".join(_FOLDERS.sub("", _MARKUP.sub("", text)).split())
