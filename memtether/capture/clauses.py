"""Telling apart, within a sentence, what a person states and what they ask for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from memtether.capture.cues import FOR_GOOD, TASK_VERBS, TASK_VERBS_ZH
from memtether.capture.frames import is_own

Mood = Literal["statement", "order", "question"]

_MAX_CLAUSES = 40  # in a sentence; the rest of it counts as one
_AUXILIARY = r"(?:can|could|would|will|should|shall|do|does|did|is|are|was|were|has|have|am)(?:n't)?"
_ASKING = (
    r"(?:(?:can|could|would) (?:you|u)\b|(?:how|what|where) (?:do|can|should) (?:i|we)\b|do you (?:have|know)\b"
    r"|i(?: was|'m| am) (?:wondering|hoping|curious)"
    r"|i(?:'d| would) (?:like|love) (?:to know|some|your?)\b"
    r"|i (?:need|want|could use) +(?:some |you |your |to know|help|advice)|any (?:tips|ideas|advice|suggestions)"
    r"|(?<=and )was (?:wondering|hoping))"
)
_PURPOSE = r"(?:so|and) (?:i(?: want| need|'d like|'m (?:looking for|trying to|not sure))|it(?:'d| would) be)\b"
_SUBJECT = r"(?:i|we|my|our|im|ive)\b"
_BREAK = re.compile(
    r"[，：]|——|—|[,:](?!\d|/)| [-–]+ |(?<=[\u4e00-\u9fff]) (?=[\u4e00-\u9fff])"
    r"|(?<=[\u4e00-\u9fff]{{4}})(?=请问|[请你]?帮我)"
    rf"|(?<!\band)(?<!\bso)(?<!\bbut) (?=(?:(?:and|so|but) )?{_ASKING}"
    rf"|(?:because|since|given that|considering) {_SUBJECT}|btw\b|{_PURPOSE}"
    rf"|so (?:please|{TASK_VERBS})\b)",
    re.IGNORECASE | re.ASCII,
)
_JOINER = r"(?:(?:and|so|but|then|now|also|just|please|pls|plz|kindly|ok|okay|hey|hi) ){0,3}"
_JOINER_ZH = r"(?:所以|然后|同时|那么?|再|先|顺便|现在|你|并|能不能|能否|可以){0,3}"
_QUESTION = re.compile(
    rf"^{_JOINER}(?:{_ASKING}|{_AUXILIARY} (?:i|you|we|there|they)\b|(?:is|are|does) (?:it|this|that)\b"
    rf"|(?:what|how|why)(?:'?s| {_AUXILIARY}| to| about| many| much)\b)"
    r"|[吗嗎]\W{0,3}$|请问|請問"
    r"|(?<![不没管论])(?:怎么|怎麼|什么|什麼|啥|如何|哪(?!怕)|多少|咋|几点|几号)(?![^，]{0,6}[都也])"
    r"|有没有|有沒有|是不是|能不能|要不要|该不该",
    re.IGNORECASE,
)
_QUESTION_WORD = re.compile(rf"{_JOINER}(?:{_AUXILIARY}|what|which|who|where|how|why|any)\b", re.IGNORECASE)
_ORDER = re.compile(
    rf"{_JOINER}(?:please\b|(?:{TASK_VERBS}) (?:an?|the|this|that|these|those|it|them|me|my|our|some|all"
    rf"|how|what|why|if|up|out|one|two|three|five|something|\d+)\b)"
    rf"|{_JOINER_ZH}(?:{TASK_VERBS_ZH})|{_PURPOSE}",
    re.IGNORECASE,
)
_PROPOSAL = re.compile(
    r"\b(?:can|could|shall|should|would) +(?:we|you|u)\b|\b(?:didn'?t|haven'?t) i\b"
    r"|能不能|可不可以|能否|[好行][吗嗎]|行不行",
    re.IGNORECASE,
)
_POLITE_ORDER = re.compile(r"(?:can|could|would|will) you (?:please )?(?:always|never)\b", re.IGNORECASE)
_THIS = re.compile(r"\b(?:this|these|now)\b|[这這]|一下|[看查改]下", re.IGNORECASE)
_OPENING_ORDER = re.compile(rf"{_JOINER}(?:{TASK_VERBS})\b", re.IGNORECASE)
_CONDITION = re.compile(r"(?:if|when|assuming)\b|如果|假如|假设|要是|若", re.IGNORECASE)
_SCENE = re.compile(
    r"(?:in|for|using|with|based on|given|according to|as an?|from|to)\b"
    r"|根据|基于|对于|针对|关于|给定|已知|作为|[以用在从]",
    re.IGNORECASE,
)
_SPEAKER = re.compile(r"\b(?:i|we)\b|我", re.IGNORECASE)
_NEW_SUBJECT = re.compile(
    r"(?:(?:and|but|because|since|as|given that|considering|though) )?"
    rf"(?:{_SUBJECT}|(?:this|the) (?:project|repo|team)\b)",
    re.IGNORECASE,
)
_NEXT_REQUEST = re.compile(r"(?:and )?(?:then|also)\b|然[后後]|同[时時]|另外", re.IGNORECASE)
ASIDE = re.compile(
    r"(?:(?:oh|and|also) ){0,2}(?:by the way|btw|fyi|incidentally|unrelated|on another note|for (?:future )?reference"
    r"|for the record|p\.?s\.?|(?:make|take) a note(?: that|(?=[:,]))|note (?:to self|for later))(?![a-z])"
    r"|[哦噢]?对了|對了|顺便[说提]一?[下句嘴]|顺带一提|另外说一[下句]|(?:帮我|你)?(?:记着|记好|记下来?)(?![^，：])",
    re.IGNORECASE,
)


@dataclass(slots=True)
class Run:
    """Neighbouring clauses that belong together."""

    start: int
    end: int
    mood: Mood


def clauses(masked: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """The span of each clause in a sentence, without the commas between them."""
    breaks = [found.span() for found in islice(_BREAK.finditer(masked, start, end), _MAX_CLAUSES)]
    for stop, resume in (*breaks, (end, end)):
        clause = masked[start:stop]
        if stripped := clause.strip():
            first = start + len(clause) - len(clause.lstrip())
            yield first, first + len(stripped)
        start = resume


def _mood(clause: str, *, opens: bool, in_question: bool) -> Mood:
    if ASIDE.fullmatch(clause):
        return "statement"
    if _QUESTION.search(clause) or clause.endswith(("?", "？")) or (in_question and _QUESTION_WORD.match(clause)):
        return "question"
    return "order" if _ORDER.match(clause) or (opens and _OPENING_ORDER.match(clause)) else "statement"


def _stands_alone(clause: str) -> bool:
    """Whether a clause after a request turns to the speaker, and does not just add detail to the request."""
    if ASIDE.match(clause):
        return True
    if clause.isascii():
        return bool(_NEW_SUBJECT.match(clause))
    return is_own(clause)


def _is_apart(clause: str, mood: Mood, after: Mood, *, lasting: bool) -> bool:
    """Whether a clause after a request begins something else."""
    if mood == "statement":
        return lasting or _stands_alone(clause)
    return (after, mood) == ("question", "order") or bool(_NEXT_REQUEST.match(clause))


def runs(masked: str, spans: list[tuple[int, int]]) -> list[Run]:
    """The clauses of one sentence, grouped into what is stated and what is asked."""
    found: list[Run] = []
    in_question = bool(spans) and masked[spans[-1][1] - 1] in "?？"
    lasting = False
    for start, end in spans:
        clause = masked[start:end]
        mood = _mood(clause, opens=not found, in_question=in_question)
        lasting = lasting or (mood != "question" and bool(FOR_GOOD.search(clause)))
        once = _THIS.search(clause) and not FOR_GOOD.search(clause)
        if (lasting and mood == "order" and not once) or _POLITE_ORDER.match(clause):
            mood = "statement"  # an order for all time is a preference
        last = found[-1] if found else None
        if last is None or ASIDE.match(clause):
            found.append(Run(start, end, mood))
        elif last.mood == "statement" and mood != "statement":
            if _is_lead_in(masked[last.start : last.end]):
                last.end, last.mood = end, mood
            else:
                found.append(Run(start, end, mood))
        elif last.mood != "statement" and _is_apart(clause, mood, last.mood, lasting=lasting):
            found.append(Run(start, end, mood))
        else:
            last.end = end
            last.mood = "question" if mood == "question" else last.mood
    return found


def proposes(question: str) -> bool:
    """Whether a question is a polite way to ask for something, as "can we drop Python 3.9" is."""
    return bool(_PROPOSAL.search(question))


def _is_lead_in(text: str) -> bool:
    """Whether the words before a request only set its scene, as "Using Python" and "If I were rich" do."""
    return bool(_CONDITION.match(text) or (_SCENE.match(text) and not (_SPEAKER.search(text) or FOR_GOOD.search(text))))
