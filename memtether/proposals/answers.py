"""The form of a user's answer, before the reply is looked at."""

import re
from dataclasses import dataclass

from memtether.proposals.markdown import is_question, plain
from memtether.proposals.options import NAMED, NOUN, SIGN, place

_SHORT = 40  # characters: any message this short may be an option's name, or a way to say yes
_NAME = 24
_LONGEST = 1500
_OPENING = 120
_CLAUSE = re.compile(r"(?:[^,;!?.，。；！？\n(（]|\.(?=\w))+[?？]?")
_SENTENCE = re.compile(r"(?:[^!?.。！？\n]|\.(?=\w))+[?？]?")
_AGREEING = re.compile(
    r"^\W*(?:y|ye\w+|yup|ok\w*|sure|alright|right|fine|good|great|perfect|cool"
    r"|nice|exactly|absolutely|correct|approved|lgtm|fair|do|use|keep|please)\b"
    r"|\b(?:agree\w*|sounds?|looks? (?:good|great)|makes sense|works|let['’]?s|go (?:with|for|ahead)|going with"
    r"|i(?:['’]d|['’]ll)? (?:like|prefer|take|rather|want)|(?:is|are) fine|your (?:recomm|sugg|propos)\w+)\b"
    r"|^\W*(?:[好是](?![像象不])|[行对對嗯就用要👍])|可以|同意|[没沒][问問][题題]|不[错錯]|道理|[按照听聽][你您这這]"
    r"|[选選采採]",
    re.IGNORECASE,
)
_VERB = (
    r"(?:go(?:ing)? (?:with|for)|do|use|take|pick|choose|prefer|try|implement|with|like|number"
    r"|用|(?<![二三四多])[选選][择擇]?|按|走|做|就|试试)"
)
_LABELLED = re.compile(
    rf"(?:{NAMED}|#)({SIGN})"
    rf"|(?:^(?:(?:ok|okay|yes|yeah|just|好的?) )?|{_VERB} ?)[(（]?({SIGN})[)）]?"
    r"(?= ?(?:$|please|then|it is|is (?:fine|good|best|better)|sounds|works|for now|but|and|吧|[来來]|的?方案|[但不]))"
    r"|(?<![a-z0-9`.+-])(?!^A (?!is|with|seems|looks|sounds|would|for)[a-z])((?-i:[A-D]))(?![a-z0-9'’+#`:])",
    re.IGNORECASE,
)
_TAKING = re.compile(rf"(?<![a-z]){_VERB} ?(?:the |{NOUN} ?|#|第 ?)?\w{{1,6}}$", re.IGNORECASE)
_WITH = re.compile(" with ")
_SET_ASIDE = re.compile(
    rf"(?:instead of|rather than|over|than|skip|drop|forget|而不是|比|放弃) ?(?:{NOUN} ?)?(?:{SIGN})", re.IGNORECASE
)
_ADOPTING = re.compile(
    r"\b(?:go(?:ing)? with|use|adopt|take|let['’]?s do|do it) (?:that|this|it"
    r"|those)\b|\byour (?:recomm|sugg|propos|design)"
    r"|[按照][你您这這]|[听聽][你您]的|就[这這][么麼样樣]|就用|采[纳用]",
    re.IGNORECASE,
)
_PRAISE = re.compile(
    r"\b(?:good|great|fine|ok\w*|right|best|better|nice\w*|clean\w*|simple\w*|safe\w*|easie\w+|enough|sense|works"
    r"|reasonable|ideal|perfect|like|love|prefer\w*|lean\w*|want|fits?|wins?|way to go|let['’]?s|please|yes|go)\b"
    r"|好|行|可以|合[适適理]|不[错錯]|[简簡][单單洁潔]|[稳穩]|[够夠]|喜[欢歡]|[倾傾]向|[实實][现現施]|[执執]行|吧|用",
    re.IGNORECASE,
)
_ORDINALS = {"first": 0, "former": 0, "1st": 0, "前者": 0, "second": 1, "2nd": 1, "third": 2, "3rd": 2, "fourth": 3}
_ORDINALS |= {"last": -1, "latter": -1, "后者": -1, "後者": -1, "最后一个": -1, "最後一個": -1}
_ORDINAL = re.compile(
    rf"(?:^|\b(?:the|your) )({'|'.join(filter(str.isascii, _ORDINALS))})(?= (?:one|idea|way|{NOUN})|$| please| but)"
    r"|(前者|[后後]者|最[后後]一[个個])|第 ?([一二三四五六1-6]) ?[个個种種条條]",
    re.IGNORECASE,
)
_NEGATION = re.compile(
    r"\b(?:no(?! problem| objection)|not|nope|nah|neither|never|don['’]?t|won['’]?t"
    r"|can['’]?t|without)\b|不(?![错錯过過])|[别別]|[没沒](?!有?[问問毛意错錯])",
    re.IGNORECASE,
)
_CONTRAST = re.compile(r"\b(?:but|except|though|as long as|provided)\b|但是?|不[过過]|只是|前提是", re.IGNORECASE)
_ADDITION = re.compile(
    r"[,，.。] ?(?:(?:and also|and|also|plus)\b|另外|并且|而且|同时|(?=(?:keep|only|with"
    r"|without|call it|make it) |再?加|保留))"
    r"|(?<=\b[a-d1-9]) (?=with(?:out)? )",
    re.IGNORECASE,
)
NEXT_STEP = re.compile(
    r"\b(?:commit|push|merge|pr|pull request|deploy|(?:re-?)?run|tests?|continue|next|readme|docs|changelog|fix\w*"
    r"|investigate|debug\w*|check|verify|review|try|research)\b"
    r"|提交|推送|部署|运行|跑|[测測][试試]|[继繼][续續]|下一步|接下来|文档|修复|检查|验证|分析|试试",
    re.IGNORECASE,
)
_ONLY_A_STEP = re.compile(
    r"(?:(?:yes|yeah|yep|okay|ok|sure|good|great|please|now|just|go ahead|and|then|them|the|it|this|that|all|changes"
    r"|好的?|可以|是的|行|嗯|[请請先吧并]|一下|代码|[\W_])*+(?:commit|push|merge|deploy|continue"
    r"|go on|keep going|carry on|next"
    r"|(?:re-?)?run|tests?|(?:open|create) a pr|提交|推送|部署|[继繼][续續]|下一步|运行|跑|[测測][试試]))++(?:\W"
    r"|it|them|this|that"
    r"|please|now|the changes|[吧]|一下|代码)*+",
    re.IGNORECASE,
)
_REMEMBER = re.compile(
    r"(?:(?:and|please|pls|now|ok|so|can you|could you) ){0,3}"
    r"(?:(?:remember|memori[sz]e) (?:all (?:of )?)?(?:this|that|it|these|the above)"
    r"(?: (?:one|schema|design|decision|plan|table|layout|approach|convention|setup|structure|list))?"
    r"|(?:save|add|commit) (?:this|that|it) to (?:your )?memory|keep (?:this|that) in mind)"
    r"(?: for (?:later|next time|the future)| going forward| from now on| please)?\??"
    r"|[请請]?(?:[帮幫]我)?(?:把?(?:[这這][个個些]|上面的?)\w{0,4})?[记記](?:住|下[来來]|一下)(?:[这這][个個些点]\w{0,4}"
    r"|它)?[吧哦啊]?",
    re.IGNORECASE,
)
_MOVING_ON = re.compile(r"(?:now|next|then|thanks|please$)\b|接下[来來]|然[后後]|[现現]在|[谢謝]", re.IGNORECASE)
_NUMBERED = re.compile(
    r"(?:^|(?<=[\s,;，；。]))q?([1-9])(?:[.)、:：](?!\d)|\.(?=\d+\D)| ?[-–] |(?=[a-d]\b)| (?=[一-鿿]))", re.I
)


@dataclass(frozen=True, slots=True)
class Pointer:
    """An option as an answer points at it. `sign` is empty for an ordinal."""

    place: int
    sign: str
    remark: str  # what else its clause says, unless that plainly takes the option


def may_accept(answer: str) -> bool:
    """The cheap first check, which turns most messages away."""
    if not answer or len(answer) > _LONGEST or _ONLY_A_STEP.fullmatch(answer):
        return False
    if len(answer) <= _SHORT or before_remember(answer) is not None or numbered_parts(answer):
        return True
    first = clauses(answer)[:2]
    if len(answer) <= _OPENING and len(first) > 1 and len(first[0]) <= _NAME:
        return True
    return any(_AGREEING.search(clause) or pointers(clause) for clause in first)


def agrees(answer: str) -> bool:
    """Whether it opens with a common way of saying yes."""
    return any(_AGREEING.search(clause) for clause in clauses(opening(answer))[:1])


def opening(answer: str) -> str:
    """The words that say yes or no."""
    return " ".join(answer.split())[:_OPENING]


def clauses(answer: str) -> list[str]:
    divided = _CONTRAST.sub(lambda found: f",{found[0]}", answer)
    return [plain(clause) for clause in _CLAUSE.findall(divided) if clause.strip()]


def choosing_clauses(answer: str) -> list[str]:
    """The opening clauses that could name a choice: those before any amendment that neither ask nor refuse."""
    first = clauses(answer)[:3]
    amended = next((number for number, clause in enumerate(first) if number and _CONTRAST.match(clause)), len(first))
    return [clause for clause in first[:amended] if not is_question(clause) and not refuses(clause)]


def refuses(clause: str) -> bool:
    return bool(_NEGATION.search(clause))


def pointers(clause: str) -> list[Pointer]:
    """The options that a clause points at, but for those that it sets aside ("B instead of A")."""
    clause = _SET_ASIDE.sub("", clause)
    found: dict[int, Pointer] = {}
    for match in [*_LABELLED.finditer(clause), *_ORDINAL.finditer(clause)]:
        said = "".join(match.groups("")).lower()
        position = _ORDINALS.get(said, place(said))
        is_taken = _TAKING.search(clause[: match.end()]) or (not match.start() and _WITH.match(clause, match.end()))
        rest = "" if is_taken else f"{clause[: match.start()]} {clause[match.end() :]}"
        found.setdefault(position, Pointer(position, said if match.re is _LABELLED else "", rest))
    return list(found.values())


def praises(remark: str) -> bool:
    """There are few ways to praise an option and many to fault one, so a remark without praise chooses nothing."""
    return bool(_PRAISE.search(remark))


def names_a_label(answer: str) -> bool:
    """Whether it takes an option by its letter or as "option 2", which no other list would be meant by."""
    found = (pointer for clause in choosing_clauses(answer) for pointer in pointers(clause))
    return any(each.sign.isalpha() or (each.sign and re.search(NOUN, answer, re.IGNORECASE)) for each in found)


def adopts(answer: str) -> bool:
    """Whether it takes up what was said ("go with that"), which is more than a bare "ok" does."""
    return bool(_ADOPTING.search(opening(answer)))


def before_remember(answer: str) -> list[str] | None:
    """The clauses before "remember this". None if it is not said, or if what to remember comes after it."""
    said = clauses(opening(answer))
    for number, (clause, following) in enumerate(zip(said, [*said[1:], ""], strict=False)):
        if _REMEMBER.fullmatch(clause) and (not following or _CONTRAST.match(following) or _MOVING_ON.match(following)):
            return said[:number]
    return None


def numbered_parts(answer: str) -> dict[int, str]:
    """The parts of "1. yes 2. CSV", by the place of the question that each answers."""
    before, *pieces = _NUMBERED.split(answer)
    if len(pieces) < 4 or len(before) > _SHORT:
        return {}
    paragraphs = (text.strip().split("\n\n")[0] for text in pieces[1::2])
    return {int(number) - 1: text.strip(" ,;，；") for number, text in zip(pieces[::2], paragraphs, strict=True)}


def amendment(answer: str) -> str:
    """The change that comes with a yes: "keep the index" in "B, but keep the index"."""
    found = _CONTRAST.search(answer, 1, _OPENING) or _ADDITION.search(answer, 1, _OPENING)
    change = _SENTENCE.match(answer, found.end()) if found else None
    if not found or not change or is_question(change[0]):
        return ""
    is_next_step = found.re is _ADDITION and NEXT_STEP.search(change[0])
    return "" if is_next_step else change[0].strip(" ,，")
