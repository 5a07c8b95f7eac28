"""The embedder, and what judges with it: capture's extractor, the conflict judge and the optional LLM."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from memtether import reasons
from memtether.capture import Candidate, Example, Extractor, Traits, Utterance
from memtether.capture.audience import may_be_private
from memtether.capture.voice import as_the_user_says_it
from memtether.conflicts import Judge, Statement, Verdict, checked
from memtether.engine.acceptances import exchanges_before, with_accepted
from memtether.engine.call import Call
from memtether.engine.problems import Problems
from memtether.errors import Unavailable
from memtether.home.config import ConfigFile
from memtether.inference import Embedder
from memtether.inference.slot import ModelSlot
from memtether.proposals import answer_the_same_question
from memtether.store import Database, logs
from memtether.store.records import MessageRecord

if TYPE_CHECKING:
    from memtether.engine.llm import Llm

Pairs = Sequence[tuple[Statement, Statement]]

_CHOSEN_ANEW = Verdict(0.0, 0.9, reasons.say("chosen_anew"))


class Judgement:
    """When the LLM fails, the built-in parts take over and health says so."""

    def __init__(
        self, config: ConfigFile, database: Database, slot: ModelSlot, problems: Problems, cache: Path
    ) -> None:
        self.slot = slot
        self.cache = cache
        self._config = config
        self._database = database
        self._problems = problems
        self._extractor: tuple[object, Extractor] | None = None
        self._judge: tuple[object, Judge] | None = None
        self._building = threading.Lock()

    @property
    def model(self) -> str | None:
        """The name of the embedder that is meant to be used, whether or not it is there."""
        return self.slot.name(self._configured)

    @property
    def embedder(self) -> Embedder | None:
        return self.slot.get(self._configured)

    @property
    def loaded_embedder(self) -> Embedder | None:
        return self.slot.get(self._configured, load=False)

    @property
    def model_is_coming(self) -> bool:
        return self.slot.is_coming(self._configured)

    @property
    def model_failed(self) -> bool:
        return self.slot.error is not None

    @property
    def llm(self) -> "Llm | None":
        settings = self._config.settings.llm
        if not settings.base_url:
            return None
        from memtether.engine.llm import Llm

        return Llm(settings)

    def extractor(self) -> Extractor:
        embedder = self.embedder
        with self._database.read() as db, self._building:
            stamp = embedder, logs.labels_stamp(db)
            if not self._extractor or self._extractor[0] != stamp:
                self._extractor = stamp, Extractor(embedder, self.cache, self.corrections())
            return self._extractor[1]

    def judge(self) -> Judge:
        embedder = self.embedder
        with self._building:
            if not self._judge or self._judge[0] is not embedder:
                self._judge = embedder, Judge(embedder, self.cache)
            return self._judge[1]

    def corrections(self) -> list[Example]:
        with self._database.read() as db:
            return [Example(each.text, each.label) for each in logs.labels(db)]

    def traits(self, statement: str) -> Traits:
        return self.extractor().describe([as_the_user_says_it(statement)])[0]

    def is_private(self, statement: str) -> bool:
        """Whether teammates are kept from a statement: it may be private, or is a taste of its writer's."""
        if may_be_private(as_the_user_says_it(statement), self.embedder):
            return True
        traits = self.traits(statement)
        return traits.personal and traits.type == "preference"

    def extract(self, call: Call, messages: Sequence[MessageRecord], llm: "Llm | None" = None) -> list[list[Candidate]]:
        """Each message's statements, after any proposal that it accepts."""
        with self._database.read() as db:
            answered = [exchanges_before(call, db, message) for message in messages]
        stated = zip(messages, self._stated(call, messages, llm), answered, strict=True)
        return [with_accepted(call, message, own, before, self.embedder) for message, own, before in stated]

    def _stated(self, call: Call, messages: Sequence[MessageRecord], llm: "Llm | None") -> list[list[Candidate]]:
        said = [Utterance(each.text, call.time(each.time), each.at_work) for each in messages]
        extracted = self.extractor().extract(said, call.settings.extraction)
        if not (llm and call.settings.llm.extract):
            return extracted
        try:
            for number, message in enumerate(messages):
                # The LLM sees no contact details, so it could not keep one.
                if call.masking.masked(message.text) == message.text and not message.private:
                    extracted[number] = self._with_rules(llm.extract(message.text, call.time(message.time)))
        except Unavailable as error:
            self._problems.publish("extractor", f"The LLM failed to extract, so built-in capture took over. {error}")
        else:
            self._problems.publish("extractor", None)
        return extracted

    def compare(self, pairs: Pairs, llm: "Llm | None" = None) -> list[Verdict]:
        judged = zip(pairs, self._compared(pairs, llm), strict=True)
        return [_CHOSEN_ANEW if answer_the_same_question(old.text, new.text) else each for (old, new), each in judged]

    def _compared(self, pairs: Pairs, llm: "Llm | None") -> list[Verdict]:
        if llm is None:
            return self.judge().compare(pairs)
        try:
            verdicts = llm.judge([(old.text, new.text) for old, new in pairs])
        except Unavailable as error:
            self._problems.publish("judge", f"The LLM failed to judge, so the built-in judge took over. {error}")
            return self.judge().compare(pairs)
        self._problems.publish("judge", None)
        return [checked(verdict, old.text, new.text) for verdict, (old, new) in zip(verdicts, pairs, strict=True)]

    def _with_rules(self, candidates: list[Candidate]) -> list[Candidate]:
        described = self.extractor().describe([each.text for each in candidates])
        return [replace(each, rule=traits.rule) for each, traits in zip(candidates, described, strict=True)]

    @property
    def _configured(self) -> str | None:
        return self._config.settings.embedding.model
