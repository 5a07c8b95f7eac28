"""Telling a request to keep a message in confidence from a rule about what a program may store."""

import re
from typing import Literal

# Code, quotations and quoted lines are not the writer's own request.
_NOT_SAID = re.compile(
    r"""```.*?(?:```|\Z)|`[^`\n]{1,200}+`|"[^"\n]{1,600}+"|“[^“”]{1,600}+”|「[^「」]{1,600}+」|‘[^‘’\n]{1,200}+’(?!\w)
    |(?<!\w)'[^'\n]{1,200}+'(?!\w)|(?<=\n)[ \t]{0,40}+(?:>|//|\#|--|/?\*(?![*\w]))[^\n]*+|\A(?:>|//|/\*)[^\n]*+""",
    re.S | re.X,
)

# A request is a refusal, a verb of keeping, and words that point at the message.
_MEMORY = (
    r"(?:(?:your |the |my )?(?:long[ -]term )?memor(?:y|ies)|your (?:notes|records)|my (?:profile|record)|memtether)"
)
_DO_NOT = (
    r"(?:do not|don'?t|never|no need to|needn't|(?:don'?t|do not|not) (?:need|have|want) (?:you )?to"
    r"|(?:rather|prefer)(?: if| that)? you (?:didn'?t|not|don'?t))(?: ever| please)?"
)
_STORE = (
    r"(?:save|store|record|keep|note|write|log|retain|archive|hold on ?to"
    r"|(?:keep|make|take) (?:a |any )?(?:record|note)s? of)"
)
_STORED = r"(?:saved|stored|recorded|kept|noted|written down|logged|retained)"
_AHEAD = (
    r"(?:what follows|the following|(?:the|this|my) next (?:bit|part|thing|one|message|prompt|question)"
    r"|(?:what|anything|everything) i(?:'m| am)?(?: about to| going to| gonna| just)?"
    r" (?:say|said|tell(?:ing)? you|type|share)(?: next)?)"
)
_CHAT = (
    r"(?:(?:the rest of |anything (?:in|from) )?(?:this|our) (?:whole |entire )?(?:conversation|chat|convo|session))"
)
_THIS = (
    rf"(?:(?:any of )?(?:{_AHEAD}|{_CHAT}"
    r"|(?:this|that|it)(?: (?:one|part|bit|message|info|information|detail|stuff))?))"
    r"(?: about me)?"
)
_THEN = (
    r"(?= ?(?:[,.:;!)—–-]|(?:but|please|pls|plz|though|tho|ok|okay|lol|haha|btw|i|my|from now on|for later|until)\b|$))"
)
_OPENS_A_CLAUSE = (
    r"(?:^|(?<=[,.:;!?(\[*—–，。-]))[ ]?(?:(?:and|but|so|ok|okay|btw|also|well|now|just|strictly|totally|"
    r"completely|speaking|please|pls) ){0,4}"
)
_IN_CONFIDENCE = (
    r"(?:off[ -](?:the[ -])?record|not for the record|in (?:strict )?confidence"
    r"|between (?:you and (?:me|i)|us|ourselves))"
)
_DO_NOT_ZH = r"(?:[别別]|不要|不用|不必|[无無]需|不需要|[请請]勿|不[许准]|不(?:希望|想让?)[你被])"
_MEMORY_ZH = r"(?:记忆|記憶|小本本|心里记|[脑腦]子)"
_THIS_ZH = (
    r"(?:(?:我|[刚剛][才刚剛]?|接下[来來]|下面)+要?[说說讲講]的(?:[这這]些|[话話]|事|内容)?"
    r"|(?:[这那這][个条句件些段次個條]?|本次|下一[条句條])(?:事[情儿]?|[话話]|消息|信息|内容|[对對][话話]|聊天)?)"
)

# These can only be about the assistant's memory.
_PLAIN_REQUEST = re.compile(
    "|".join(
        (
            rf"\b{_DO_NOT} (?:remember|memori[sz]e)(?: {_THIS}| anything)?{_THEN}",
            rf"\b{_DO_NOT} (?:{_STORE}|put|add|commit) {_THIS} (?:in|into|to|on|as a) {_MEMORY}{_THEN}",
            rf"\b(?:not for|(?:keep|leave) {_THIS} out of) {_MEMORY}\b",
            rf"\b(?:skip|no|without|turn off|pause) (?:the )?memory for {_THIS}{_THEN}",
            rf"\b{_THIS} stays (?:in|within) {_CHAT}{_THEN}",
            rf"{_OPENS_A_CLAUSE}not (?:something |one )?to (?:remember|be remembered|be {_STORED}(?=:))"
            rf"{_THEN}",
            rf"\bforget (?:that )?i (?:said|mentioned|told you) {_THIS}\b",
            rf"{_OPENS_A_CLAUSE}(?:then )?forget {_THIS}"
            r" (?:afterwards?|(?:right )?(?:after|once|when) (?:you|answering))",
            # As an aside, or said of the message. Elsewhere the words are a topic.
            rf"{_OPENS_A_CLAUSE}{_IN_CONFIDENCE}(?= ?(?:\W\W|[^\w -]|$)|"
            r" (?:i|my|we|our|the|he|she|they|it|this|here|but|please|though|tho|ok|for|from|now)\b| [^\0-\x7f])",
            r"\A\W*off the record ",
            rf"\b(?:(?:keep|say|saying|telling you|tell you|ask you|ask)(?: {_THIS}| something)?"
            rf"|{_THIS}(?:'s| is| stays?| was| will be)"
            r"|(?:let's|we're|can we|i'm) (?:go|going|talk|speak|speaking)"
            r"|(?:from now on|everything)(?: we're| it's| is))"
            rf" (?:all |just |strictly |totally |completely )?{_IN_CONFIDENCE}",
            rf"\b{_IN_CONFIDENCE}(?: please| pls| btw| though)?[.!) ]*\Z(?<!us)(?<!us.)(?<!confidence)(?<!confidence.)",
            rf"{_DO_NOT_ZH}(?:把{_THIS_ZH})?(?:往|[写放存记記加][进入到進在])你?的?{_MEMORY_ZH}",
            r"[当當]我[没沒][说說]|[当當][没沒][听聽][见到过]|私下(?:跟|和)?你?[说說](?:一[句下])?[，,：:]",
            r"(?:[看听聽说說]|回?答)完[后了]?(?:你就?|[请請]|就(?=..吧))忘[掉了记記]",
        )
    ),
    re.I | re.M,
)
# These are also how one gives a rule about handling data.
_STORAGE_REQUEST = re.compile(
    rf"\b(?P<no>{_DO_NOT}) {_STORE}(?: or \w+)? (?P<what>{_THIS})(?: down)?(?: anywhere)?{_THEN}", re.I | re.M
)
_PASSIVE_REQUEST = re.compile(
    rf"(?P<no>\bi (?:do not|don'?t) want |{_OPENS_A_CLAUSE}(?=[\w ']{{2,40}}(?:n't|not)\b))(?P<what>{_THIS})"
    rf"(?: (?:should|must|need|is|does)(?:n't| not)(?: need)?)?(?: to)?(?: be)?"
    rf" (?:remembered|{_STORED})(?: anywhere)?{_THEN}",
    re.I | re.M,
)
_REQUEST_ZH = re.compile(
    rf"{_DO_NOT_ZH}(?:[给帮]我)?(?P<before>把{_THIS_ZH}给?)?"
    r"(?:(?P<storing>[记記][录錄]|保?存[档檔]?|留(?:[档檔底]|下?[记記][录錄]))|[记記][住着忆憶]?)(?:下[来來]?|起[来來])?"
    rf"(?P<after>{_THIS_ZH})?(?=[了啊哈吧哦啦哟喔]{{0,2}}(?:\W|$))"
)
_TALKING_ZH = re.compile(r"[说說听聽聊讲講问問]|吐槽|知道|告[诉訴]|牢骚|保密|秘密|私事|私密|私人|隐私(?!.)")
_A_PLACE_ZH = re.compile(r"[里裡中库表]$")
_FOR_THE_NEXT = re.compile(
    r"\b(?:next|following) (?:message|prompt|question)|\bi (?:say|type|tell you) next|下一?[条句條]|下[个個]问题", re.I
)
_FROM_NOW_ON = re.compile(
    rf"\b(?:{_CHAT}|from (?:now|here) on|until i say|(?:go|going) off[ -]the)"
    r"|(?:[这這][段次个個]|本次)(?:[对對][话話]|聊天)"
    r"|(?:[从從][现現]在|接下[来來])[^，。,]{0,12}都|[从從][现現]在(?:起|[开開]始)",
    re.I,
)
_LOOKS_AHEAD = re.compile(rf"{_AHEAD}(?<!said)|{_IN_CONFIDENCE}|接下[来來]|[下以]面|以下|要[说說]|件事|个事|秘密", re.I)
_SMALL_WORDS = re.compile(
    r"\b(?:can|could|may|i|ok|okay|so|please|pls|hey|btw|just|tell|ask|you|something|a|an|quick|question|now|for|"
    r"second|moment|minute|is|this)\b|\W|接下[来來]|[下以][面下]|[说說讲講跟和你我要的话話想个件事儿啊哈吧先]|内容|秘密|告[诉訴]",
    re.I,
)
_BACK_ON = re.compile(
    r"\bback on(?: the)? record\b|\bon the record again\b"
    r"|\byou can (?:start )?remember(?:ing)?(?: things)? (?:again|now)"
    r"|(?:可以|恢[复復]|[继繼][续續])(?:[继繼][续續]|正常|[开開]始)?[记記][录錄忆憶]?了?吧?(?:\W|$)",
    re.I,
)
_FILLER_ZH = re.compile(r"[你您请請就也都可先但是呢啊的]|千万|麻烦|不过|所以|最好|希望")
_THE_MESSAGE_ZH = re.compile(
    rf"{_THIS_ZH}|.*(?:以[下上]|[下上]面|接下来|[刚剛][才刚剛]|我[说說]|[从從][现現]在|[这這][句段]).*"
)
_REFUSAL = re.compile(f"{_DO_NOT}|{_DO_NOT_ZH}|forget", re.I)
_OWN_LAPSE = re.compile(r"(?:\b(?:i|we|they|people)(?: \w+ly| just| still| can| even)? |我们?)$", re.I)
_ABOUT_THE_WRITER = re.compile(r"\b(?:i|my|me)\b|我(?![们們])", re.I)
_CALLED_PRIVATE = re.compile(r"\bthis(?: is|'s)?(?: \w+ly| very)? (?:private|personal|confidential|a secret)", re.I)
_TO_BE_KEPT = re.compile(
    r"\W*(?:(?:please|and|also) |[请請另外]{1,2})?(?:remember|note|rule|keep in mind|from now on"
    r"|[记記][住一]|注意|规[则定范]|以后|今后)",
    re.I,
)
# "When I press cancel, don't save it" says what a program should do.
_CONDITION = re.compile(
    r"(?:\b(?:if|when(?:ever)?|unless|once|until)\b|如果|时候|[的败功出消]时)[^.!?。！？\n]*$", re.I
)
_LOOK_BACK = 200


def asks_for_confidence(text: str) -> bool:
    return _request_in(_own_words(text)) is not None


def reach_of_request(text: str) -> Literal["next", "all"] | None:
    """Which later messages a request takes in. One with nothing to confide yet is about the next."""
    request = _request_in(said := _own_words(text))
    if request is None:
        return None
    clause = re.split(r"[.!?:;。！？：\n]", said[: request.start()])[-1] + request[0]
    clause += re.split(r"[,.!?:;，。！？：\n]", said[request.end() :], maxsplit=1)[0]
    if _FROM_NOW_ON.search(clause):
        return "all"
    rest = _SMALL_WORDS.sub("", said[: request.start()] + " " + said[request.end() :])
    return "next" if _FOR_THE_NEXT.search(clause) or (not rest and _LOOKS_AHEAD.search(said)) else None


def ends_confidence(text: str) -> bool:
    return bool(_BACK_ON.search(_own_words(text)))


def _own_words(text: str) -> str:
    return _NOT_SAID.sub("\0", text).replace("’", "'")


def _request_in(said: str) -> re.Match[str] | None:
    for pattern, is_about_the_message in (
        (_PLAIN_REQUEST, None),
        (_STORAGE_REQUEST, _points_at_the_message),
        (_PASSIVE_REQUEST, _points_at_the_message),
        (_REQUEST_ZH, _points_at_the_message_zh),
    ):
        for request in pattern.finditer(said):
            before = said[max(0, request.start() - _LOOK_BACK) : request.start()]
            if _OWN_LAPSE.search(before) and _REFUSAL.match(request[0]):
                continue
            if not is_about_the_message or (is_about_the_message(request, before) and not _CONDITION.search(before)):
                return request
    return None


def _points_at_the_message(request: re.Match[str], before: str) -> bool:
    """In "the CVV is sensitive, never store it", the pronoun stands for a thing just named, and it is a rule."""
    what, introduces = request["what"].lower(), request.string.startswith(":", request.end())
    if introduces or what not in ("it", "this", "that") or not before.strip():
        return True
    if _TO_BE_KEPT.match(request.string):
        return False
    is_confided = _ABOUT_THE_WRITER.search(before) or _CALLED_PRIVATE.search(before)
    return bool(is_confided) or (what != "it" and request["no"].lower() != "never")


def _points_at_the_message_zh(request: re.Match[str], before: str) -> bool:
    """What is not to be recorded stands first in its clause. Where that is a thing, it is a rule."""
    topic = _FILLER_ZH.sub("", re.split(r"\W", before)[-1])
    if _A_PLACE_ZH.search(topic):
        return False
    if request["before"] or request["after"] or _THE_MESSAGE_ZH.fullmatch(topic) or not before.strip():
        return True
    if _TO_BE_KEPT.match(request.string):
        return False
    if topic:
        return bool(_ABOUT_THE_WRITER.match(topic) or (not request["storing"] and _TALKING_ZH.search(topic)))
    confides = _ABOUT_THE_WRITER.search(before) or _TALKING_ZH.search(before)
    return not request["storing"] or bool(confides) or not _FILLER_ZH.sub("", before).strip()
