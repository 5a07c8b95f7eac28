"""Asking the optional LLM to extract and to judge. When it fails, the built-in parts take over and health says so."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from memtether.capture import Candidate
from memtether.clock import from_micros
from memtether.conflicts import Statement, Verdict
from memtether.errors import Unavailable
from memtether.hub.engine import Engine
from memtether.store import Row

if TYPE_CHECKING:
    from memtether.llm import Llm


def extract(engine: Engine, messages: Sequence[Row], llm: "Llm | None") -> list[list[Candidate]]:
    """Each message's statements."""
    settings = engine.settings
    said = [(row["text"], from_micros(row["time"]).astimezone(settings.zone)) for row in messages]
    extracted = engine.extractor.extract(said, settings.extraction)
    if llm and settings.llm.extract:
        try:
            for number, (text, said_at) in enumerate(said):
                # The LLM sees no contact details, so it could not keep one.
                if engine.masked(text) == text and not messages[number]["private"]:
                    extracted[number] = llm.extract(text, said_at)
        except Unavailable as error:
            engine.publish("extractor", f"The LLM failed to extract, so built-in capture took over. {error}")
        else:
            engine.publish("extractor", None)
    return extracted


def compare(engine: Engine, llm: "Llm", pairs: Sequence[tuple[Statement, Statement]]) -> list[Verdict]:
    try:
        verdicts = llm.judge([(old.text, new.text) for old, new in pairs])
    except Unavailable as error:
        engine.publish("judge", f"The LLM failed to judge, so the built-in judge took over. {error}")
        return engine.judge.compare(pairs)
    engine.publish("judge", None)
    return verdicts
