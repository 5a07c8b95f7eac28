"""The signs that a statement changes an earlier one. A score without any is close talk on one topic, not a conflict."""

import re
from collections.abc import Iterable
from itertools import pairwise

from memtether.conflicts.features import Alignment, Side
from memtether.conflicts.lexicon import TABLES
from memtether.conflicts.reading import Reading, Term, read

_CUES = frozenset({"change", "now", "reconsider", "ending"})
_NEW_STATE = re.compile(r"\b(?:is|are) (?:down|up) to\b|\bagain\W*$|了\W*$", re.IGNORECASE)
# A change that is weighed, asked about, made a condition or ruled out has not been made.
_UNMADE = re.compile(
    r"\b(?:if|unless|maybe|perhaps|might|could|should we|thinking (?:of|about)|consider\w*|wish|tempted|some ?day"
    r"|(?:want|hop(?:e|ing)|would like|'d like) to (?:switch|move|change|migrate|replace|drop|quit|upgrade))\b"
    r"|(?:\bnot|n't|\bnever)(?: \w+){0,2} (?:switch|mov|chang|migrat|replac|upgrad|renam)\w*"
    r"|[?？]|如果|要是|假如|也许|可能|考虑|要不要|是否|想(?:换|改|迁|搬)|(?:[不别没]|不[要会能许]|没有|禁止)(?:换|改|迁|搬|升级)",
    re.IGNORECASE,
)
_REASON = re.compile(r",? (?:because|so that|otherwise)\b.*|[，,](?:因为|以免|否则|免得).*", re.IGNORECASE | re.DOTALL)
_OPENER = re.compile(
    r"^(?:heads[ -]up|fyi|btw|psa|(?:quick )?update|by the way|just so you know"
    r"|(?:跟你)?(?:说|同步|提醒|通知|更新)一[下声]|对了)"
    r"[,:，：!！] *",
    re.IGNORECASE,
)
_SWAP = re.compile(
    r"\b(?:replaced|replacing|swapped|traded|ditched) (.{1,40}?) (?:with|for) |\bfrom (.{1,40}?) to \S", re.IGNORECASE
)
_SINGLE = frozenset(TABLES["single"])
_TIMES = frozenset({"weekday", "daytime", "season", "frequency"})
_CLAUSE_END = re.compile(r"[,;，；。]")
_COORDINATED = re.compile(r",? and |[;；]|，(?:另外|同时|而且|并且)")

_CONFIRMED, _ELSEWHERE, _UNSUPPORTED, _RULED_OUT = 6.0, 0.3, 0.025, 0.002
_FEW = 4  # words that two statements of one attribute may differ in


def without_opener(statement: str) -> str:
    """Words that only flag news would be read as its subject."""
    return _OPENER.sub("", statement) or statement


def _cues(later: str) -> frozenset[str]:
    """Its cues of change, less those of the reason that it gives."""
    return read(_REASON.sub("", later)).marks & _CUES


def announces(later: str, *, moved_on: bool = False) -> bool:
    """Whether a statement itself says that something has changed. `moved_on` is for work that it reports done."""
    said = bool(_cues(later) or moved_on or _NEW_STATE.search(later))
    adds = "addition" in read(later).marks and "again" not in read(later).wording
    return said and not adds and not _UNMADE.search(later)


def support(pair: Alignment, features: dict[str, float], later: str) -> float:
    """A factor on the odds of a replacement."""
    cues = _cues(later)
    if _agrees(pair, features, cues) or (cues and _UNMADE.search(later) and not _is_opposed(pair)):
        return _RULED_OUT
    if not announces(later, moved_on=bool(features["moved_on"])):
        return 1.0 if _clashes(pair, features) else _UNSUPPORTED
    if cues and not features["rival_contexts"] and (ends_it(pair, later) or _gives_another_value(pair, cues)):
        return _CONFIRMED
    rambling = features["old_has_aside"] and features["new_has_aside"] and not _is_opposed(pair)
    elsewhere = rambling or features["rival_contexts"] or _changes_something_else(pair, cues)
    return _ELSEWHERE if elsewhere and not features["moved_on"] else 1.0


def keeps_a_fact(pair: Alignment, earlier: str) -> bool:
    """Whether the earlier statement joins on a fact that the later leaves alone, and that must not end with it."""
    clauses = [read(clause) for clause in _COORDINATED.split(earlier)]
    touched = _senses(pair.old.shared)
    untouched = [clause for clause in clauses if _has_a_value(clause) and not clause.senses & touched]
    return bool(touched) and len(clauses) > 1 and any(not clause.kinds & pair.rivals for clause in untouched)


def _has_a_value(clause: Reading) -> bool:
    return any(term.name or term.number or term.kinds for term in clause.terms)


def _senses(terms: Iterable[Term]) -> set[str]:
    return {sense for term in terms for sense in term.senses}


def _asserted(side: Side) -> set[str]:
    return _senses(term for term in side.reading.terms if not term.rejected)


def _denies(side: Side, other: Side) -> bool:
    """It turns down the very thing that the other asserts. "Don't restart Redis" does not turn down Redis."""
    denied = _senses(term for term in side.shared if term.rejected) - _asserted(side)
    return bool(denied & _asserted(other)) and not (_denied_besides(side) and other.own)


def _denied_besides(side: Side) -> bool:
    return any(term.rejected and not term.aside and not term.number and term.word != "month" for term in side.own)


def _agrees(pair: Alignment, features: dict[str, float], cues: frozenset[str]) -> bool:
    """One only adds to the other, or both turn down the same thing, and nothing is set against it."""
    old, new = pair.old, pair.new
    news = (new.reading.marks - old.reading.marks) & (cues | {"done", "dislike"})
    if pair.rivals or pair.substitution or features["rival_numbers"]:
        return False
    if not news and new.reading.wording[: len(old.reading.wording)] == old.reading.wording:
        return not any(term.rejected for term in new.own)
    denied = [_senses(term for term in side.shared if term.rejected) for side in (old, new)]
    if denied[0] & denied[1]:
        return not ("change" in news and any(not term.rejected for term in new.own))
    if _is_opposed(pair) or news & {"ending", "done", "dislike"}:
        return False
    only_turns_down = bool(new.own) and all(term.rejected for term in new.own) and bool(_asserted(new))
    return only_turns_down or (not old.own and not news and not features["opposite"])


def _is_opposed(pair: Alignment) -> bool:
    return pair.swapped or _denies(pair.new, pair.old) or _denies(pair.old, pair.new)


def _clashes(pair: Alignment, features: dict[str, float]) -> bool:
    """Whether two statements that announce nothing still cannot both hold."""
    old, new = pair.old, pair.new
    if "addition" in new.reading.marks and "again" not in new.reading.wording:
        return False
    if _is_opposed(pair) or pair.substitution or features["plain_reversal"]:
        return True
    one_clause_each = not (features["old_has_aside"] or features["new_has_aside"])
    if features["opposite"]:
        return one_clause_each
    few_differences = len(old.own) + len(new.own) <= _FEW
    rivals = bool(pair.rivals) or (features["rival_numbers"] and few_differences)
    return bool(old.own and new.own) and (one_clause_each or bool(rivals))


def ends_it(pair: Alignment, later: str) -> bool:
    """The later turns down what the earlier asserts, as a whole: "left the choir", not "moved sessions off Redis"."""
    if (swap := _SWAP.search(later)) and (out := read(swap[1] or swap[2]).terms):
        return all(term.senses & _asserted(pair.old) for term in out)
    opening = read(_CLAUSE_END.split(later)[0])
    if "ending" in opening.marks and opening.terms and not any(term.rejected for term in opening.terms):
        return all(term.senses & _asserted(pair.old) for term in opening.terms)  # "Redux is gone", Redis 不用了
    terms = pair.new.reading.terms
    first_denied = next((place for place, term in enumerate(terms) if term.rejected), 0)
    denied_kinds = {kind for term in terms if term.rejected for kind in term.kinds}
    in_its_place = "instead of" in pair.new.reading.wording
    narrowed = not in_its_place and any(
        term in pair.new.own and not term.kinds & denied_kinds for term in terms[:first_denied]
    )
    return _denies(pair.new, pair.old) and not narrowed


def _gives_another_value(pair: Alignment, cues: frozenset[str]) -> bool:
    """The later is about the earlier's subject, and puts a value of the same sort in its place."""
    old = [term for term in pair.old.own if not term.aside]
    new = [term for term in pair.new.own if not (_is_the_verb(term) or term.rejected)]
    if not (old and new) or _changes_something_else(pair, cues):
        return False
    if pair.rivals - {"frequency"} or (pair.rivals and pair.old.shared):
        return all(term.kinds or term.number or term.aside for term in new)
    if any(term.number for term in (*old, *new)):
        both = any(term.number for term in old) and any(term.number for term in new)
        renamed = not any(term.subject for term in old)  # or else two things, each with a number
        others = [term for term in new if not (term.number or term.aside or (term.subject and renamed))]
        return both and bool(pair.old.shared) and not others
    subjects = [_senses(term for term in pair.old.shared if term.subject), _what_changed(pair)]
    named = any(term.name for term in old), any(term.name for term in new)
    if not subjects[0] & subjects[1] or any(term.person for term in pair.new.shared):
        return False
    return all(named) if cues == {"now"} else len(new) <= _FEW - 1 and not pair.new.reading.negative


def _what_changed(pair: Alignment) -> set[str]:
    """The later's subject, or what it says was moved: the flags, in "we migrated the flags to Unleash"."""
    before_to = {word for word, following in pairwise(pair.new.reading.wording) if following == "to"}
    return _senses(term for term in pair.new.shared if term.subject or term.word in before_to)


def _is_another_attribute(pair: Alignment) -> bool:
    """The values are not of one sort, or each belongs to a thing of its own: the Android app and the Windows app."""
    old = [term for term in pair.old.own if not term.aside]
    new = [term for term in pair.new.own if not (term.aside or _is_the_verb(term))]
    if any(term.subject and term.kinds & pair.rivals for term in new) or _is_numbered_apart(pair):
        return True
    attribute = _senses(term for term in old if term.subject) & _SINGLE
    if attribute and any(term.subject for term in new) and not attribute & pair.new.reading.kinds:
        return True  # the frontend's framework, and its state management
    if any(term.number for term in old) and any(term.number for term in new):
        return all(any(not (term.number or term.kinds or _is_the_verb(term)) for term in side) for side in (old, new))
    known = pair.old.reading.senses | pair.old.reading.kinds
    kinds = {kind for term in new for kind in term.kinds} - _TIMES
    if kinds and not kinds & known and (pair.old.reading.kinds - _TIMES or _senses(old) & _SINGLE):
        return True
    latin_name = pair.old.reading.chinese and any(term.name and not term.chinese for term in old)
    return latin_name and bool(new) and not any(term.name or term.kinds or term.number for term in pair.new.own)


def _is_numbered_apart(pair: Alignment) -> bool:
    """一号线 and 二号线."""
    old, new = (
        {number for number, noun in pairwise(side.reading.wording) if len(noun) > 1 and noun.startswith("号")}
        for side in (pair.old, pair.new)
    )
    return bool(old and new and old.isdisjoint(new))


def _is_the_verb(term: Term) -> bool:
    """The lexicon counts "moved to" as a word for a home, whatever it is that moved."""
    return bool(read(term.word).marks & _CUES)


def _changes_something_else(pair: Alignment, cues: frozenset[str]) -> bool:
    """The later ends another thing, opens with a subject that the earlier lacks, or shares nothing with it."""
    if _is_opposed(pair):
        return False
    no_new_value = "ending" in cues or all(term.rejected for term in pair.new.own)
    if (no_new_value and _denied_besides(pair.new) and pair.old.own) or _is_another_attribute(pair):
        return True
    subject = [term for term in pair.new.reading.terms if term.subject and not term.aside and not _is_the_verb(term)]
    known = pair.old.reading.kinds | pair.old.reading.senses
    if subject and subject[0] in pair.new.own and not (subject[0].senses | subject[0].kinds) & known:
        return True
    return not pair.old.shared and not pair.rivals and cues == {"now"}
