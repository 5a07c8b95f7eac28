"""Choices written out as one decision that reads without its conversation."""

import re
from collections.abc import Sequence

from memtether.proposals import answers, markdown
from memtether.proposals.choices import PICKING_WORDS, Choice, names_a_rival, own_terms
from memtether.proposals.markdown import terms
from memtether.text import HAN, content_words, shorten

LONGEST = 4000  # which the default budget of a block still holds
_LONGEST_PROSE = 700  # only tables and code earn more
_LONGEST_SUBJECT = 160
_LONGEST_CHANGE = 300
_ENOUGH = 3  # words that say what a decision is about
_ASKED_READ = 2000
_LABELS = {
    "en": ("Decided: ", "Noted: ", "With this change: ", "The user said: ", "Background: "),
    "zh": ("决定：", "记录：", "调整：", "用户原话：", "背景："),
}
_FRAMING_WORD_LIST = """
two three four several couple options option ways approaches choices solutions possible reasonable main handle forward
recommendation recommended summary next steps questions see help 两种 三种 几个 两个 可选 可选方案 思路 建议 如下 以下
解决方案 选项 总结 办法
"""
_FRAMING_WORDS = PICKING_WORDS | terms(_FRAMING_WORD_LIST)
_DECISION = re.compile(rf"(.+)\n(?:{'|'.join(labels[0] for labels in _LABELS.values())})(.+)")
_CODE = re.compile(r"[={}]|\?\?|\w\(\w")
_EITHER = re.compile(r"[\w.+#-]{1,30} (?:or|vs\.?) [\w.+#-]{1,30}|[!-~]{1,30} ?[还還]是 ?[!-~]{1,30}")
_ADVISING = re.compile(
    r"^(?:I(?:['’]d| would)? (?:recommend|suggest|propose)(?: that)?|I(?:['’]d| would)|We (?:could|should)"
    r"|My (?:suggestion|recommendation)(?: is to| is)?)[ :]+|^(?:我[会會的]?)?(?:建[议議]|推[荐薦])是?[：:]?(?=\w)"
)


def write(choices: Sequence[Choice], asked: str) -> str:
    first = choices[0]
    if "numbered" in first.traits:
        about = _topic(asked, choices)
        body = "\n".join(["", *map(_item, choices)])
        change = ""
    else:
        about = subject(first, asked)
        body = _body(first)
        change = shorten(answers.amendment(first.answer), _LONGEST_CHANGE)
    decided, noted, changed, said, background = _LABELS["zh" if HAN.search(first.answer + body[:80]) else "en"]
    label = noted if first.only_noted else decided
    if first.background:
        about += f"\n{background}{_clip(markdown.render(first.background), _LONGEST_CHANGE)}"
    head = f"{about}\n{label}".lstrip()
    tail = f"\n{changed}{change}" if change else ""
    if "guessed" in first.traits and "numbered" not in first.traits and len(own_terms(first.answer)) > 1:
        tail = f"\n{said}{shorten(' '.join(first.answer.split()), _LONGEST_CHANGE)}"  # it may say more than the guess
    return (head + _clip(body, LONGEST - len(head) - len(tail)) + tail).replace(": \n", ":\n", 1)


def answer_the_same_question(one: str, other: str) -> bool:
    """Whether two written decisions choose differently on one specific question, so that only one can hold."""
    first, second = _DECISION.match(one), _DECISION.match(other)
    if not first or not second or first[1] != second[1] or first[2] == second[2]:
        return False
    return markdown.is_question(first[1]) and _substance(first[1]) >= _ENOUGH


def subject(choice: Choice, asked: str) -> str:
    """What is being decided: in the user's words, unless the reply's lead-in or heading says more."""
    leads = [lead for lead in choice.leads if not names_a_rival(lead, choice.rivals)]
    topic = _topic(asked, [choice])
    if markdown.is_question(topic) and _substance(topic) > 1:
        return topic
    best = max([topic, *leads[:2]], key=lambda text: min(_substance(text), _ENOUGH))
    return shorten(best.rstrip(":："), _LONGEST_SUBJECT)


def _substance(text: str) -> int:
    return len(terms(text) - _FRAMING_WORDS)


def _topic(asked: str, choices: Sequence[Choice]) -> str:
    """The sentence of the user's request that bears on the choice, a question if there is one."""
    rivals = [rival for choice in choices for rival in choice.rivals]
    known = terms(markdown.render(choices[0].lines)).union(*rivals)
    prose = [line for line in markdown.parse(asked[:_ASKED_READ]) if not line.verbatim]
    said = [each for line in prose for each in markdown.sentences(line.text) if not _CODE.search(each)]
    for sentence in sorted(
        said, key=lambda each: (markdown.is_question(each), bool(terms(each) & known)), reverse=True
    ):
        pair = _EITHER.search(sentence)
        if pair and terms(pair[0]) & known:
            sentence = sentence.replace(pair[0], "哪个" if HAN.search(pair[0]) else "which")
        if names_a_rival(sentence, rivals):
            sentence = _without(frozenset().union(*rivals), sentence)
        is_about_it = markdown.is_question(sentence) or terms(sentence) & known
        if _substance(sentence) > (0 if is_about_it else 1) and not answers.pointers(sentence):
            return shorten(sentence, _LONGEST_SUBJECT)
    return ""


def _without(unwanted: frozenset[str], sentence: str) -> str:
    for word in content_words(sentence):
        if terms(word) & unwanted:
            sentence = re.sub(rf"(?<![a-z]){re.escape(word)}(?![a-z])", "…", sentence, flags=re.IGNORECASE)
    return re.sub(r"…(?: ?(?:or|[还還]是)? ?…)+", "…", sentence)


def _body(choice: Choice) -> str:
    body = _ADVISING.sub("", markdown.render(choice.lines))
    if choice.manner != "remember" and not any(line.verbatim for line in choice.lines):
        body = _clip(body, _LONGEST_PROSE)
    return f"\n{body}" if choice.lines[0].verbatim or choice.lines[0].marker else body


def _item(choice: Choice) -> str:
    about = subject(choice, "")
    body = shorten(_body(choice), _LONGEST_CHANGE)
    if choice.manner != "own_words" and (change := answers.amendment(choice.answer)):
        body += f" ({shorten(change, _LONGEST_CHANGE)})"
    return f"- {body}" if body.startswith(about) else f"- {about} → {body}"


def _clip(text: str, room: int) -> str:
    """As many whole lines as fit, with any open code fence closed."""
    if len(text) <= room:
        return text
    kept = text[: max(room - 12, 0)]
    kept = kept.rpartition("\n")[0] or kept
    fences = re.findall(r"^(?:`{3,9}|~{3,9})", kept, re.MULTILINE)
    return f"{kept}\n…\n{fences[-1]}" if len(fences) % 2 else f"{kept} …"
