"""Telling a request to keep a message in confidence from a rule about what a program may store."""

import re

# Code, quotations and quoted lines are not the writer's own request.
_NOT_SAID = re.compile(
    r"""```.*?(?:```|\Z)|`[^`\n]{1,200}+`|"[^"\n]{1,600}+"|“[^“”]{1,600}+”|「[^「」]{1,600}+」|‘[^‘’\n]{1,200}+’(?!\w)
    |(?<!\w)'[^'\n]{1,200}+'(?!\w)|(?<=\n)[ \t]{0,40}+(?:>|//|\#|--|/?\*(?![*\w]))[^\n]*+|\A(?:>|//|/\*)[^\n]*+""",
    re.S | re.X,
)

_MEMORY = r"(?:(?:your |the |my )?memor(?:y|ies)|your (?:notes|records)|memtether)"
_DO_NOT = (
    r"(?:do not|don'?t|never|no need to|needn't|(?:don't|not) (?:need|have|want you) to|rather you (?:didn't|not))"
)
_AHEAD = (
    r"(?:what follows|the following|the next (?:bit|part|thing)|what i(?:'m about to| just)? (?:say|said|tell you))"
)
_THIS = rf"(?:(?:any of )?(?:this|that|it)(?: (?:one|part|bit|message))?|{_AHEAD})"
_THEN = r"(?= ?(?:[,.:;!)—–-]|(?:but|please|pls|though|ok|i|my)\b|$))"
_IN_CONFIDENCE = r"(?:off[ -](?:the[ -])?record|between (?:you and me|us|ourselves))"
_DO_NOT_ZH = r"(?:[别別]|不要|不用|不必|[无無]需|不需要|[请請]勿|不[许准])"
_MEMORY_ZH = r"(?:记忆|記憶)"
_THIS_ZH = r"(?:[这那這][个条句件些段個條]?(?:事[情儿]?|[话話]|消息|内容)?)"

# These can only be about the assistant's memory.
_PLAIN_REQUEST = re.compile(
    "|".join(
        (
            rf"\b{_DO_NOT} (?:remember|memori[sz]e)(?: {_THIS})?{_THEN}",
            rf"\b{_DO_NOT} (?:save|store|record|keep|note|put|add|write) {_THIS} (?:in|into|to|as a) {_MEMORY}{_THEN}",
            rf"\b(?:not for|(?:keep|leave) {_THIS} out of) {_MEMORY}\b",
            rf"\bforget (?:that )?i (?:said|mentioned|told you) {_THIS}\b",
            # As an aside, or said of the message. Elsewhere the words are a topic.
            r"(?:^|(?<=[,.:;!?(\[*—–，。-]))[ ]?(?:(?:and|but|so|ok|okay|btw|also|well|now|just|strictly|totally|"
            rf"completely|speaking|please|pls) ){{0,4}}{_IN_CONFIDENCE}(?= ?(?:\W\W|[^\w -]|$)|"
            r" (?:i|my|we|our|the|he|she|they|it|this|here|but|please|though|tho|ok|for)\b| [^\0-\x7f])",
            r"\A\W*off the record ",
            rf"\b(?:(?:keep|say|saying|telling you|tell you)(?: {_THIS}| something)?|{_THIS}(?:'s| is| stays?| was))"
            rf" (?:all |just |strictly |totally |completely )?{_IN_CONFIDENCE}",
            rf"\b{_IN_CONFIDENCE}(?: please| pls| btw| though)?[.!) ]*\Z(?<!us)(?<!us.)",
            rf"{_DO_NOT_ZH}(?:把{_THIS_ZH})?(?:往|[写放存记記加][进入到進])你?的?{_MEMORY_ZH}",
            r"[当當]我[没沒][说說]|私下(?:跟|和)?你?[说說](?:一[句下])?[，,：:]",
        )
    ),
    re.I | re.M,
)
# These are also how one gives a rule about handling data.
_STORAGE_REQUEST = re.compile(
    rf"\b(?P<no>{_DO_NOT}) (?:save|store|record|keep|note|write|log)(?: or \w+)? (?P<what>{_THIS})"
    rf"(?: down)?(?: anywhere)?{_THEN}",
    re.I | re.M,
)
_REQUEST_ZH = re.compile(
    rf"{_DO_NOT_ZH}(?P<before>把{_THIS_ZH})?(?:(?P<storing>[记記][录錄]|保?存)(?:下[来來]?)?|[记記](?:住|下[来來]?)?)"
    rf"(?P<after>{_THIS_ZH})?(?=[了啊哈吧哦]?(?:\W|$))"
)
_FILLER_ZH = re.compile(r"[你您请請就也都可先但是呢啊的]|千万|麻烦|不过|所以|最好|希望")
_THE_MESSAGE_ZH = re.compile(rf"{_THIS_ZH}|.*(?:以[下上]|[下上]面|接下来|[刚剛][才刚剛]|我[说說]|[这這][句段]).*")
_REFUSAL = re.compile(f"{_DO_NOT}|{_DO_NOT_ZH}|forget", re.I)
_OWN_LAPSE = re.compile(r"(?:\b(?:i|we|they|people)(?: \w+ly| just| still| can| even)? |我们?)$", re.I)
_ABOUT_THE_WRITER = re.compile(r"\b(?:i|my|me)\b|我(?![们們])", re.I)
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
    said = _NOT_SAID.sub("\0", text).replace("’", "'")
    for pattern, is_about_the_message in (
        (_PLAIN_REQUEST, None),
        (_STORAGE_REQUEST, _points_at_the_message),
        (_REQUEST_ZH, _points_at_the_message_zh),
    ):
        for request in pattern.finditer(said):
            before = said[max(0, request.start() - _LOOK_BACK) : request.start()]
            if _OWN_LAPSE.search(before) and _REFUSAL.match(request[0]):
                continue
            if not is_about_the_message or (is_about_the_message(request, before) and not _CONDITION.search(before)):
                return True
    return False


def _points_at_the_message(request: re.Match[str], before: str) -> bool:
    """In "the CVV is sensitive, never store it", the pronoun stands for a thing just named, and it is a rule."""
    what, introduces = request["what"].lower(), request.string.startswith(":", request.end())
    if introduces or what not in ("it", "this", "that") or not before.strip():
        return True
    if _TO_BE_KEPT.match(request.string):
        return False
    return bool(_ABOUT_THE_WRITER.search(before)) or (what != "it" and request["no"].lower() != "never")


def _points_at_the_message_zh(request: re.Match[str], before: str) -> bool:
    """What is not to be recorded stands first in its clause. Where that is a thing, it is a rule."""
    topic = _FILLER_ZH.sub("", re.split(r"\W", before)[-1])
    if request["before"] or request["after"] or _THE_MESSAGE_ZH.fullmatch(topic) or not before.strip():
        return True
    if _TO_BE_KEPT.match(request.string):
        return False
    if topic:
        return bool(_ABOUT_THE_WRITER.match(topic))
    return not request["storing"] or bool(_ABOUT_THE_WRITER.search(before)) or not _FILLER_ZH.sub("", before).strip()
