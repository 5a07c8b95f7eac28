"""A conversation's title and recap, chosen from its own sentences. It reads a bounded number of turns."""

import re
from bisect import bisect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from memtether.capture import prose
from memtether.episodes.replies import sentences
from memtether.episodes.requests import read_intent
from memtether.episodes.turns import Remark
from memtether.recall.query import has_topic
from memtether.text import HAN, content_words

_OPENING_TURNS, _MIDDLE_TURNS, _CLOSING_TURNS = 8, 24, 12
_MESSAGE_CHARS = 1_500
_TITLE_WIDTH, _LINE_WIDTH, _ITEM_WIDTH, _LEAD_WIDTH = 80, 220, 120, 60  # a Chinese character is two wide
_SETTLED, _LATER = 3, 3
_TELLING_WORDS = 3
_SLIGHT_MESSAGES, _SLIGHT_REPLY_WORDS = 3, 10
_MODEL_LINES = 8

_LABELS = {
    "aim": ("Aim", "目标"),
    "later": ("Then", "随后"),
    "settled": ("Settled", "已定"),
    "found": ("Concluded", "结论"),
    "asked": ("Last asked", "最后的请求"),
    "stopped": ("Stopped at", "停在"),
    "next": ("Next", "下一步"),
    "summary": ("Summary", "摘要"),
    "model": ("by a language model", "由语言模型撰写"),
    "user": ("user", "用户"),
    "assistant": ("assistant", "助手"),
    "memory": ("remembered", "已记住"),
}
_LABEL = re.compile(r"^[^:\n]{1,30}\): ", re.MULTILINE)
_MARKUP = re.compile(
    r"^\s*+(?:#{1,6} |[-*•>] |\d{1,2}[.)] |\d{1,2}、)|\*\*|`|\[Image #\d+\]|[✅❌✓✨\ufe0f\U0001f300-\U0001faff]"
)
_HEADING = re.compile(r"^#{1,2} +(.{8,120})$", re.MULTILINE)
_FOLDERS = re.compile(
    r"https?://(?=\S)|(?<![!-~])[@#]?(?:[A-Za-z]:)?[/\\]?(?:[\w.~-]{1,40}+[/\\]){2,}+(?=\w)", re.ASCII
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
_CHOICE = re.compile(
    r"\b(?:go(?:ing)? with|let['’]?s (?:use|keep|stick)|we(?:['’]ll| will) use|decided|settled on|option [A-D1-4]\b)"
    r"|就用|就按|决定|決定|[选選]\s?[A-D]|方案\s?[A-D一二三]|改用|统一用",
    re.IGNORECASE,
)
_CONCLUSION = re.compile(
    r"\b(?:root cause|the (?:real )?(?:cause|problem|issue|bug|fix) (?:is|was)|I(?:['’]d)? recommend|my recommendation"
    r"|we(?:['’]ll| will) (?:use|go with)|(?:we|you) (?:decided|agreed|chose))"
    r"|根本原因|根因|原因是|问题在于|[结結][论論][是:：]|我?(?:建[议議]|推[荐薦])(?:使?用|采用|[选選])",
    re.IGNORECASE,
)
_SUMMARY = re.compile(
    r"\b(?:summary|implemented|added|created|changes)\b|[总總][结結]|已[经經]?(?:完成|实现|添加)", re.I
)
_OUTCOME = re.compile(
    r"\b(?:I(?:['’]ve| have)|now|fixed|added|updated|implemented|committed|pushed|merged|created|removed"
    r"|pass(?:es|ing)?|complete[d]?|done|still|fail(?:s|ing)|because)\b|已|完成|成功|仍然|通[过過]|修[复復好]了",
    re.IGNORECASE,
)
_NEXT = re.compile(
    r"\b(?:next (?:steps?|up)|next[,:]|still (?:to do|needs?|open)|remaining (?:work|steps?|tasks?)|left to do|to-?do:"
    r"|(?:want|like) me to|shall I|should I|you(?:['’]ll| will) need to|not yet)"
    r"|下一步|接下[来來]|后续|後續|[还還](?:需要|剩|差)|待[办辦]|要不要|需要我|要我",
    re.IGNORECASE,
)
_QUESTION = re.compile(r"[?？]\s*$|^\W*(?:what|where|which|remind)\b|哪|什么|什麼|怎么|啥|来着", re.IGNORECASE)
_PLAN = re.compile(r"\b(?:tomorrow|next time|next steps? (?:is|are)|still to do)\b|明天|下次|下一步是", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Recap:
    title: str
    text: str  # a line for each part, which says whose words it holds


def write_recap(turns: Sequence[Remark], memories: Sequence[str] = ()) -> Recap:
    """`turns` and `memories` come oldest first. The memories are the active ones that were learned in these turns."""
    read = sampled(turns)
    asked = [said for turn in read if turn.role == "user" and (said := _typed(turn.text))]
    telling = list(dict.fromkeys([*filter(_names_a_subject, asked[:1]), *filter(_is_telling, asked)]))
    replies = [turn.text for turn in read if turn.role == "assistant"]
    plan = _heading(read[0].text) if read and read[0].role == "assistant" else ""
    opening = ("assistant", plan) if plan else _opening(telling, asked, replies)
    since = telling if plan else telling[1:]
    chinese = _is_chinese([*asked, opening[1]])
    settled = _settled(memories, asked, replies)
    parts = [
        ("aim", *opening),
        ("later", "user", _listed(_spread([each for each in since[:-1] if each not in settled[2]], _LATER))),
        settled,
        ("asked", "user", since[-1] if since else ""),
        *_ending(read, replies, used=(opening[1], settled[2])),
    ]
    lines, seen = [], {""}
    for part, speaker, said in parts:
        if said not in seen:
            seen.add(said)
            words = said if part in ("later", "settled") else _cut(said, _LINE_WIDTH)
            lines.append(f"{_LABELS[part][chinese]} ({_LABELS[speaker][chinese]}): {words}")
    return Recap(_title(opening[1]), "\n".join(lines))


def by_language_model(title: str, text: str) -> Recap:
    chinese = _is_chinese([text])
    lines = [_cut(" ".join(line.split()), 2 * _LINE_WIDTH) for line in text.splitlines() if line.strip()][:_MODEL_LINES]
    label = f"{_LABELS['summary'][chinese]} ({_LABELS['model'][chinese]}): "
    return Recap(_cut(" ".join(title.split()), _TITLE_WIDTH), label + "\n".join(lines))


def is_slight(turns: Sequence[Remark]) -> bool:
    """Whether a conversation is no work to carry on: a greeting, or only a question about another one."""
    asked = [turn.text[:_MESSAGE_CHARS] for turn in turns if turn.role == "user"]
    if not asked or len(asked) > _SLIGHT_MESSAGES:
        return False
    own = [text for text in asked if has_topic(text)]
    recalling = [text for text in own if _asks_what_was_said(text)]
    if recalling:
        return recalling == own
    replied = sum(_subject_words(turn.text) for turn in turns if turn.role == "assistant")
    return not any(map(_names_a_subject, own)) and replied < _SLIGHT_REPLY_WORDS


def _asks_what_was_said(message: str) -> bool:
    """Unlike "continue", which sets an agent to work."""
    return bool(_QUESTION.search(message)) and read_intent(message, first_turn=False).looks_back >= 0.5


def unlabelled(recap: str) -> str:
    """A recap's text without the words that open each line."""
    return _LABEL.sub("", recap)


def sampled(turns: Sequence[Remark]) -> list[Remark]:
    """Both ends, and exchanges at a stride that changes seldom, so that the recap does not churn."""
    end = len(turns) - _CLOSING_TURNS
    if end <= _OPENING_TURNS + _MIDDLE_TURNS:
        return list(turns)
    stride = 2 << ((end - _OPENING_TURNS) // _MIDDLE_TURNS).bit_length()
    middle = [turn for at in range(_OPENING_TURNS, end - 1, stride) for turn in turns[at : at + 2]]
    return [*turns[:_OPENING_TURNS], *middle, *turns[end:]]


def _plain(text: str) -> str:
    return " ".join(_FOLDERS.sub("", _MARKUP.sub("", text)).split())


def _heading(text: str) -> str:
    found = _HEADING.search(text[:_MESSAGE_CHARS].partition("```")[0])
    return _plain(found[1]) if found and found.start() < _LINE_WIDTH else ""


def _typed(message: str) -> str:
    """A message's own sentences, without pasted code and logs. A pasted document goes by its heading."""
    message = message[:_MESSAGE_CHARS]
    if heading := _heading(message):
        return heading
    own = [_plain(message[start:end]) for start, end in prose.sentences(prose.mask(message))]
    said = [each for each in own if _is_prose(each)]
    start = next((at for at, each in enumerate(said) if _names_a_subject(each)), 0)
    return " ".join(said[max(start - 1, 0) if start and _CHOICE.search(said[start - 1]) else start :])


def _is_prose(sentence: str) -> bool:
    letters = sum(map(str.isalpha, sentence)) + len(HAN.findall(sentence))
    return letters > 0.65 * _width(sentence.replace(" ", ""))


def _subject_words(text: str) -> int:
    return sum(word not in _ROUTINE for word in content_words(_COURTESY.sub("", text[:300])))


def _names_a_subject(text: str) -> bool:
    return _subject_words(text) >= 2 and has_topic(text)


def _is_telling(text: str) -> bool:
    return _subject_words(text) >= _TELLING_WORDS and has_topic(text)


def _is_chinese(texts: Sequence[str]) -> bool:
    return 3 * sum(bool(HAN.search(text)) for text in texts) > len(texts)


def _statements(reply: str) -> list[str]:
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
        lead = last if _width(last) <= _LEAD_WIDTH else ""
        found += [*said, last] if last != lead else said
    return list(filter(_is_prose, found))


def _opening(telling: Sequence[str], asked: Sequence[str], replies: Sequence[str]) -> tuple[str, str]:
    """The first request with a subject. After a mere "fix this", only the reply says what that was."""
    if telling:
        return "user", telling[0]
    answers = [said for reply in replies[:2] for said in _statements(reply) if _is_telling(said)]
    summaries = [said for said in answers if _SUMMARY.search(said) or _CONCLUSION.search(said)]
    if answers:
        return "assistant", (summaries or answers)[0]
    return "user", asked[0] if asked else ""


def _settled(memories: Sequence[str], asked: Sequence[str], replies: Sequence[str]) -> tuple[str, str, str]:
    if memories:
        return "settled", "memory", _listed(" ".join(each[:_MESSAGE_CHARS].split()) for each in memories[-_SETTLED:])
    if choices := [each for said in asked for each in sentences(said) if _states(_CHOICE, each)]:
        return "settled", "user", _listed(choices[-_SETTLED:])
    concluding = [reply for reply in replies if _CONCLUSION.search(reply)][-2:]
    conclusions = [said for reply in concluding for said in _statements(reply) if _states(_CONCLUSION, said)]
    conclusions = [said for said in conclusions if _subject_words(said) > _TELLING_WORDS]
    return "found", "assistant", conclusions[-1] if conclusions else ""


def _states(cue: re.Pattern[str], sentence: str) -> bool:
    return bool(cue.search(sentence)) and not sentence.endswith(("?", "？")) and _subject_words(sentence) >= 2


def _ending(turns: Sequence[Remark], replies: Sequence[str], used: Sequence[str]) -> list[tuple[str, str, str]]:
    """Where the last reply with substance left things, and the next step if the last exchange named one."""
    latest = (list(filter(_is_telling, _statements(reply))) for reply in reversed(replies[-3:]))
    said = next(filter(None, latest), [])
    steps = [("assistant", each) for each in said if _NEXT.search(each)]
    if turns and turns[-1].role == "user":
        steps = []  # whatever the reply offered has been answered
    asked = [_typed(turn.text) for turn in turns[-2:] if turn.role == "user"]
    steps += [("user", each) for last in asked for each in sentences(last) if _states(_PLAN, each)]
    told = [each for each in said if each not in used and not _NEXT.search(each) and not each.endswith(("?", "？"))]
    start = next((at for at, each in enumerate(told) if _OUTCOME.search(each)), 0)
    outcome = told[start : start + 1]
    if outcome and _width(outcome[0]) < _LINE_WIDTH // 2:
        outcome = told[start : start + 2]
    return [("stopped", "assistant", " ".join(outcome)), *(("next", *step) for step in steps[-1:])]


def _spread(texts: Sequence[str], count: int) -> list[str]:
    """The fullest text from each of `count` stretches."""
    stretches = (texts[len(texts) * at // count : len(texts) * (at + 1) // count] for at in range(count))
    return [max(each, key=lambda text: min(_subject_words(text), 8)) for each in stretches if each]


def _listed(texts: Iterable[str]) -> str:
    return " / ".join(dict.fromkeys(_cut(text, _ITEM_WIDTH) for text in texts))


def _title(aim: str) -> str:
    first = next((each for each in sentences(aim) if _names_a_subject(each)), aim)
    title = _cut(_COURTESY.sub("", first) or first, _TITLE_WIDTH).rstrip(".。:：,， ")
    return title[:1].upper() + title[1:] if title.partition(" ")[0].isalpha() else title


def _width(text: str) -> int:
    return len(text) + len(HAN.findall(text))


def _cut(text: str, width: int) -> str:
    if _width(text[: width + 1]) <= width:
        return text
    length = bisect(range(width), width - 1, key=lambda size: _width(text[:size])) - 1
    return re.sub(r" [!-~]{0,20}$", "", text[:length]).rstrip(",，;； ") + "…"
