"""Asking the optional LLM to extract and to judge. When it fails, the built-in parts take over and health says so."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import tzinfo
from typing import TYPE_CHECKING

from memtether import reasons
from memtether.authorship import human_text
from memtether.capture import Candidate, Utterance
from memtether.capture.candidates import vetoed
from memtether.clock import from_micros
from memtether.conflicts import Statement, Verdict, checked
from memtether.errors import Unavailable
from memtether.hub.engine import Engine
from memtether.store import Row
from memtether.text import words

if TYPE_CHECKING:
    from memtether.llm import Llm

_SAME_PART = 0.8  # of the shorter text's words


def utterance(message: Row, zone: tzinfo) -> Utterance:
    return Utterance(message["text"], from_micros(message["time"], zone), bool(message["at_work"]))


def extract(engine: Engine, messages: Sequence[Row], llm: "Llm | None") -> list[list[Candidate]]:
    """Each message's statements."""
    settings = engine.settings
    said = [utterance(row, settings.zone) for row in messages]
    extracted = engine.extractor.extract(said, settings.extraction)
    if llm and settings.llm.extract:
        try:
            for number, message in enumerate(said):
                # The LLM sees no contact details, so it could not keep one.
                if engine.masked(message.text) == message.text and not messages[number]["private"]:
                    found = llm.extract(message.text, message.said_at)
                    traits = engine.extractor.describe([each.text for each in found])
                    extracted[number] = [replace(each, rule=own.rule) for each, own in zip(found, traits, strict=True)]
        except Unavailable as error:
            engine.publish("extractor", f"The LLM failed to extract, so built-in capture took over. {error}")
        else:
            engine.publish("extractor", None)
    return extracted


def candidate_for(engine: Engine, message: Row, content: str) -> Candidate:
    """Today's judgement of the part of a message that a memory came from, however the message was cut then."""
    said = replace(utterance(message, engine.settings.zone), text=human_text(message["text"]))
    (candidates,) = engine.extractor.extract([said], engine.settings.extraction)
    wanted = set(words(content))

    def shared(candidate: Candidate) -> float:
        own = set(words(candidate.text))
        return len(own & wanted) / max(min(len(own), len(wanted)), 1)

    unfound = vetoed(content, 0, 0, reasons.say("not_a_statement"))
    overlapping = [each for each in candidates if shared(each) >= _SAME_PART]
    return max(overlapping, key=lambda each: each.confidence, default=unfound)


def compare(engine: Engine, llm: "Llm", pairs: Sequence[tuple[Statement, Statement]]) -> list[Verdict]:
    try:
        verdicts = llm.judge([(old.text, new.text) for old, new in pairs])
    except Unavailable as error:
        engine.publish("judge", f"The LLM failed to judge, so the built-in judge took over. {error}")
        return engine.judge.compare(pairs)
    engine.publish("judge", None)
    return [checked(verdict, old.text, new.text) for verdict, (old, new) in zip(verdicts, pairs, strict=True)]
