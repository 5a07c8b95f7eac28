"""Judging messages: each statement gets a type, a confidence and a reason."""

import functools
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from memtether import dates, limits
from memtether.capture import cues
from memtether.capture.candidates import Candidate, Example, Traits, Utterance
from memtether.capture.corrections import Corrections
from memtether.capture.features import featurise
from memtether.capture.forgetting import asks_to_forget, off_the_record
from memtether.capture.standing import is_standing
from memtether.capture.statements import Statement, split
from memtether.capture.training import find_scorer
from memtether.embedding import Embedder
from memtether.models import MEMORY_TYPES, MemoryType
from memtether.settings import ExtractionSettings

_LONGEST_UNPROMPTED = 600  # characters
_LONGEST_CACHED = 20_000
_TRIGGER_BONUS = 1.5  # log-odds, as are the next two
_FIRM_TRIGGER_FLOOR = 2.5
_SUREST = 4.6  # 0.99: the examples' labels are no surer than that
_LINE_BREAK = re.compile(r"\r?\n")


@dataclass(frozen=True, slots=True)
class _Score:
    log_odds: float
    type: MemoryType
    corrected: bool


@dataclass(frozen=True, slots=True)
class _Draft:
    statement: Statement
    text: str
    veto: str | None


class Extractor:
    """Finds and scores the statements in messages. With a new embedder, the first one made trains a scorer."""

    def __init__(self, embedder: Embedder | None, cache: Path, corrections: Sequence[Example] = ()) -> None:
        self._embedder = embedder
        self._scorer = find_scorer(embedder, cache)
        self._corrections = Corrections(corrections, embedder, self._scorer.centre)

    def extract(self, messages: Sequence[Utterance], settings: ExtractionSettings) -> list[list[Candidate]]:
        """Every statement of each message, rejects too."""
        drafts = [_drafts(message.text, settings) for message in messages]
        scores = self._score([draft.text for message in drafts for draft in message if not draft.veto])
        return [_candidates(own, scores, message.said_at) for own, message in zip(drafts, messages, strict=True)]

    def describe(self, texts: Sequence[str]) -> list[Traits]:
        """The traits of statements that are known to be worth keeping."""
        scores = self._score(texts)
        kinds = [(text, scores[text].type) for text in texts]
        return [Traits(kind, cues.is_personal(text, kind), float(is_standing(kind, text))) for text, kind in kinds]

    def _score(self, texts: Sequence[str]) -> dict[str, _Score]:
        texts = list(dict.fromkeys(texts))
        if not texts:
            return {}
        features = featurise(texts, self._embedder)
        scores = self._scorer.judge(features)
        corrected = self._corrections.apply(texts, features, scores)
        return {
            text: _Score(float(row[0]), MEMORY_TYPES[row[1:].argmax()], weighed)
            for text, row, weighed in zip(texts, scores, corrected, strict=True)
        }


def statements_to_score(messages: Sequence[str], settings: ExtractionSettings) -> list[str]:
    """What `extract` will embed, for a caller that can have it ready. Messages too long to cut twice are left out."""
    short = (message for message in messages if len(message) <= _LONGEST_CACHED)
    return [draft.text for message in short for draft in _drafts(message, settings) if not draft.veto]


def _drafts(message: str, settings: ExtractionSettings) -> list[_Draft]:
    cut = _cut if len(message) <= _LONGEST_CACHED else _cut.__wrapped__
    return cut(message, tuple(settings.trigger_keywords), settings.min_content_length)


@functools.lru_cache(maxsize=256)
def _cut(message: str, triggers: tuple[str, ...], min_length: int) -> list[_Draft]:
    refusal = None
    if off_the_record(message):
        refusal = "The user asked for this not to be remembered."
    elif asks_to_forget(message) is not None:
        refusal = "It asks for something to be forgotten."
    drafts: list[_Draft] = []
    for statement in split(message, triggers):
        if statement.leans_back:
            before = drafts[-1].statement
            if before.leans_back or statement.end - before.start > _LONGEST_UNPROMPTED:
                statement = replace(statement, leans_back=False)
            else:  # "She is allergic to nuts" is only of use with the sentence that says who she is
                statement = replace(statement, start=before.start, trigger=statement.trigger or before.trigger)
        text = _LINE_BREAK.sub(" ", message[statement.start : statement.end])
        drafts.append(_Draft(statement, text, refusal or _veto(statement, text, min_length)))
    if not drafts and (text := message.strip()):
        start = message.index(text)
        veto = refusal or "It holds no sentence of the user's own, only code, logs, quotations or symbols."
        drafts.append(_Draft(Statement(start, start + len(text), "statement"), text, veto))
    return drafts


def _veto(statement: Statement, text: str, min_length: int) -> str | None:
    if statement.mood == "question":
        return "It is a question."
    if len(text) > (limits.CONTENT_CHARS if statement.trigger else _LONGEST_UNPROMPTED):
        return "It is too long to be one statement."
    if not statement.trigger and len(text.encode(errors="replace")) < min_length:
        return f"It is shorter than min_content_length ({min_length} bytes)."
    return None


def _candidates(drafts: list[_Draft], scores: dict[str, _Score], said_at: datetime) -> list[Candidate]:
    candidates: list[Candidate] = []
    for draft in drafts:
        start, end = draft.statement.start, draft.statement.end
        if draft.veto:
            candidate = Candidate(draft.text, start, end, "fact", 0.0, draft.veto, draft.veto, None, False)
        else:
            candidate = _judge(draft, scores[draft.text], said_at)
        if not draft.statement.leans_back:
            candidates.append(candidate)
        elif candidate.confidence >= candidates[-1].confidence - 0.05:
            candidates[-1] = candidate
        else:
            alone = draft.text[len(candidates[-1].text) :].lstrip()
            veto = "It adds nothing lasting to the statement before it."
            candidates.append(Candidate(alone, end - len(alone), end, "fact", 0.0, veto, veto, None, False))
    return candidates


def _judge(draft: _Draft, score: _Score, said_at: datetime) -> Candidate:
    statement, text, log_odds, kind = draft.statement, draft.text, score.log_odds, score.type
    pros, cons = cues.wordings(text)
    if trigger := statement.trigger:
        pros.insert(0, "comes with a trigger word")
        log_odds += _TRIGGER_BONUS
        if trigger.firm and not cues.THIS_TASK.search(text):
            log_odds = max(log_odds, _FIRM_TRIGGER_FLOOR)
        if trigger.names_a_preference:
            kind = "preference"
    log_odds = min(log_odds, _SUREST)
    if statement.frame:
        (cons if statement.frame.cost > 0 else pros).insert(0, statement.frame.wording)
        log_odds -= statement.frame.cost
    if score.corrected:
        (pros if score.log_odds > 0 else cons).insert(0, "is like one that the user corrected")
    return Candidate(
        text=text,
        start=statement.start,
        end=statement.end,
        type=kind,
        confidence=round(1 / (1 + math.exp(-max(log_odds, -20))), 3),
        reason=_reason(kind, log_odds, pros, cons),
        veto=None,
        valid_from=dates.valid_from(text, said_at, kind),
        personal=cues.is_personal(text, kind),
        rule=float(is_standing(kind, text)),
    )


def _reason(kind: MemoryType, log_odds: float, pros: list[str], cons: list[str]) -> str:
    name = "progress note" if kind == "progress" else kind
    if log_odds < 0:
        return f"Not lasting: it {' and '.join(cons[:2]) or 'is most like the examples not worth keeping'}."
    reason = f"Reads as a {name}: it {' and '.join(pros[:2]) or 'is most like the examples of one'}."
    return f"{reason} Against that, it {cons[0]}." if cons and log_odds < _FIRM_TRIGGER_FLOOR else reason
