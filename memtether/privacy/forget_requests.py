"""Recognising a request to forget something."""

import re
from typing import NamedTuple

_MAX_CHARS = 300
_MEMORY = r"(?:your |the |my )?memor(?:y|ies)"
_WHAT_I_SAID = (
    r"(?:what|everything|anything|all) "
    r"(?:i(?:'ve| have)? (?:just )?(?:said|wrote|typed|told (?:you|u)|mentioned)|you know)"
)
_POLITE = (
    r"(?:(?:ok(?:ay)?|oh|oops|nvm|never ?mind|hmm|wait|no|hey|actually|also|and|now|sorry|please|pls|just|you can"
    r"|on second thoughts?|scratch that"
    r"|(?:can|could|would|will) you|i(?: want| need|'d like| would like) you to)[,.!]? )*"
)
_POLITE_ZH = r"(?:(?:好的?|算了|对了|哦|另外|请你?|麻烦你?|帮我|你可以|能不能|可以)[，, ]?)*"
_MEMORY_ZH = r"(?:记忆|記憶)"
_DELETE = r"(?:delete|erase|remove|wipe|scratch|strike|drop|clear|take)"
_LAST_MESSAGE = r"(?:my|that|the) (?:last|previous) message"
_DELETE_ZH = r"(?:撤回|删除|删掉|删了|清除|抹掉|刪除|刪掉)"
_JUST_SAID_ZH = (
    r"(?P<subject>我?[刚剛][才刚剛]?(?:[说說]?的)?(?:[这那這][个条句件個條]?)?[话話事]?"
    r"|[这那這][个条句件個條][话話事]?|上一?[条句條][话話]?)"
)
_LAST_WORDS_ZH = r"(?P<subject>我?[刚剛][才刚剛]?(?:[说說]的[话話]?|(?:[说說]?的)?[这那這]句[话話]?)|上一?句[话話]?)"
_REQUESTS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"{_POLITE}(?:forget|unremember|stop remembering) (?P<subject>.+?)(?: from {_MEMORY})?",
        rf"{_POLITE}{_DELETE} (?P<subject>.+) (?:from|out of) your memor(?:y|ies)",
        rf"{_POLITE}{_DELETE} (?P<subject>that|this|{_WHAT_I_SAID}) (?:from|out of|off) (?:{_MEMORY}|the record)",
        rf"{_POLITE}(?:delete|erase) (?P<subject>{_LAST_MESSAGE})",
        rf"{_POLITE}(?:delete|erase|remove|wipe) {_MEMORY} (?:of|about|that) (?P<subject>.+)",
        rf"{_POLITE}(?:delete|erase|remove) (?P<subject>that|this) memory",
        rf"{_POLITE}(?:do not|don'?t) (?:remember|memori[sz]e) (?P<subject>that|what i (?:just )?said)",
        rf"{_POLITE}(?:do not|don'?t) (?:save|store|record|keep) (?P<subject>{_WHAT_I_SAID}|{_LAST_MESSAGE})",
        rf"{_POLITE}(?:do not|don'?t) (?:save|store|record) (?P<subject>that)",
        rf"{_POLITE}(?:keep )?(?P<subject>that|{_WHAT_I_SAID})(?:'s| is| was| stays)? (?:off the record|between us)",
        rf"{_POLITE}(?:delete|erase) (?P<subject>{_WHAT_I_SAID}(?: about .+)?)",
        rf"{_POLITE}i take (?P<subject>that) back[,.] (?:please )?(?:forget|(?:do not|don'?t) (?:save|remember)) it",
        rf"{_POLITE}pretend i (?:never said|didn'?t say) (?P<subject>that)",
        rf"{_POLITE_ZH}{_JUST_SAID_ZH}[，, ]?(?:忘掉|忘了吧|(?:别|別|不要|不用)[记記][住下录錄]?了?)",
        rf"{_POLITE_ZH}(?:别|別|不要|不用)[记記][住下]?了(?P<subject>)",
        rf"{_POLITE_ZH}把?{_LAST_WORDS_ZH}给?{_DELETE_ZH}",
        rf"{_POLITE_ZH}{_DELETE_ZH}{_LAST_WORDS_ZH}",
        rf"{_POLITE_ZH}把{_JUST_SAID_ZH}给?忘了",
        rf"{_POLITE_ZH}忘了(?=我?[刚剛]){_JUST_SAID_ZH}",
        rf"{_POLITE_ZH}就?[当當]我[没沒][说說][过過]?(?P<subject>)",
        # A bare 忘了 or 忘记 opens "I forgot to…" as often as it opens a request.
        rf"{_POLITE_ZH}(?:忘掉(?!了)|(?<=[请烦我以])(?<!^我)忘[记記](?!了))(?P<subject>.*)",
        rf"{_POLITE_ZH}忘[记記](?=我?[刚剛]|关于|關於)(?P<subject>.*)",
        rf"{_POLITE_ZH}忘[记記了](?P<subject>[我刚].+)吧",
        rf"{_POLITE_ZH}把(?P<subject>.+?)(?:给|都)?(?:忘掉|忘了吧|(?<=[说說]的)忘了|从{_MEMORY_ZH}[里中]{_DELETE_ZH})",
        rf"{_POLITE_ZH}把(?P<subject>.+?)的?{_MEMORY_ZH}{_DELETE_ZH}",
        rf"{_POLITE_ZH}{_DELETE_ZH}(?P<subject>.+?)的?{_MEMORY_ZH}",
    )
]
_CLOSING = re.compile(
    r"(?:,? (?:please|pls|plz|thanks|thx|thank you)|[，,]?谢谢|好吗|吗)?"
    r"(?:[,.，。] ?(?:(?:it|that)(?: was|'s| is) (?:just |too )?(?:a joke|private|personal|confidential)"
    r"|(?:i was )?(?:just )?(?:joking|kidding)|i (?:shouldn'?t have|didn'?t mean to) (?:said?|say|t[eo]l[ld]|shared?)"
    r"(?: you)?(?: that| it)?|我?开玩笑的|[这那]是我?的?隐私|我?不该说的?))?"
    r"[.!?。！？ ]*$",
    re.IGNORECASE,
)
_LAST_THING = re.compile(
    rf"(?:about )?that|this|that last (?:one|bit|part|thing|message)|{_WHAT_I_SAID}"
    r"|(?:that )?i (?:just |ever )?(?:said|mentioned) (?:that|it)|(?:my|the) last (?:message|thing(?: i said)?)"
    rf"|{_LAST_MESSAGE}|上一?[条句條][话話]?"
    r"|我?(?:[刚剛][才刚剛]?)?(?:[说說]?的)?(?:[这那這][个条句件個條]?)?[话話事]?",
    re.IGNORECASE,
)
_AROUND_SUBJECT = re.compile(
    rf"^(?:{_WHAT_I_SAID} about |(?:all |everything )?about |the fact that |that (?=i\b|we\b|my\b|our\b|the\b)"
    r"|i (?:said|told you|mentioned) (?:that )?|我?(?:[刚剛][才刚剛]?|之前)[说說]的|关于|關於|有关)"
    r"|(?:这件事|这回事|的事情?|这条|的信息)$",
    re.IGNORECASE,
)
# An idiom, a change of course within the task, or an attempt to reset the model: none is about a memory.
_NOT_A_MEMORY = re.compile(
    r"^(?:(?:about )?(?:it|everything|all(?: that| of (?:it|that|this))?)|它|一切|所有)$"
    r"|^(?:it|to|how|me|gate|password)s?\b|^(?:everything|all|anything) .*(?:know|said|told you|above|before)$"
    r"|[,;，；。]|\. |\b(?:instructions?|prompts?|for now|for a (?:moment|second|minute))\b"
    r"|\band (?:just )?(?:use|do|write|focus|try|tell|give)\b|指令|提示词|设定|怎么|如何",
    re.IGNORECASE,
)

# "Forget the CSS" steers the task. A request about a memory names the speaker, or the memory.
_ABOUT_THE_USER = re.compile(r"\b(?:i|me|my|we|our|the fact)\b|[我咱]|[说說]的|关于|關於", re.IGNORECASE)
_ALL_ABOUT = re.compile(rf"\b(?:{_WHAT_I_SAID}|all|everything|memories) about\b|关于|關於|有关|所有", re.IGNORECASE)
_FIRST_SENTENCE = re.compile(rf".{{1,{_MAX_CHARS}}}?(?:[.!?](?=\s)|[。！？\n])")
_OF_WORDS = re.compile(rf"said|told|mentioned|remember|{_MEMORY}|[说說记記]", re.IGNORECASE)


class Request(NamedTuple):
    subject: str  # empty for the last thing said
    everything: bool  # it takes in all that was said on its subject
    rest: str  # what the message goes on to say


def asks_to_forget(text: str) -> str | None:
    """What a message asks to have forgotten: its subject, "" for the last thing said, or None if it does not ask."""
    if len(text) > _MAX_CHARS:
        return None
    text = _CLOSING.sub("", " ".join(text.replace("’", "'").split()), count=1)
    found = next(
        filter(None, (form.fullmatch(wording) for wording in (text, text.removesuffix("吧")) for form in _REQUESTS)),
        None,
    )
    if not found:
        return None
    subject = found["subject"].removesuffix("吧").strip()
    if _NOT_A_MEMORY.search(subject):
        return None
    if _LAST_THING.fullmatch(subject):
        return ""
    named = _ABOUT_THE_USER.search(text, found.start("subject")) or re.search(f"{_MEMORY}|{_MEMORY_ZH}", text)
    return _AROUND_SUBJECT.sub("", subject).strip() if named else None


def read_request(text: str) -> Request | None:
    """The request that a message is, or opens with. Before more words, a bare "forget that" only changes course."""
    if (subject := asks_to_forget(text)) is not None:
        return Request(subject, bool(_ALL_ABOUT.search(text)), "")
    first = _FIRST_SENTENCE.match(text)
    if not first or (subject := asks_to_forget(first[0])) is None or not (subject or _OF_WORDS.search(first[0])):
        return None
    return Request(subject, bool(_ALL_ABOUT.search(first[0])), text[first.end() :].strip())
