"""Splitting a message into statements that can each be judged, and stored, alone."""

import heapq
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from memtether.capture import clauses, frames, prose
from memtether.capture.clauses import Mood
from memtether.capture.frames import Frame
from memtether.capture.triggers import Trigger, find_trigger, only_points

MAX_STATEMENTS = 40
_SENTENCES_AT_EACH_END = 150

_BULLET = re.compile(r"(?:[-*•·]|\d{1,2}[.)、]\)?(?!\d)|#{1,6}(?= ))\s*")
_FILLER = re.compile(
    rf"(?:(?:{clauses.ASIDE.pattern})[,:，：]?\s*"
    r"|(?:and|but|so|also|because|given that|considering|since(?= (?:i|we|my|our)\b)|as(?= (?:i|we)\b))\b,?\s+"
    r"|(?:oh|ok|okay|well|hey|hi|hello|thanks|yeah|yes|anyway|actually|honestly|for context|just so you know"
    r"|heads up|you know|speaking of [^,]{1,40}|(?:good|great|cool|nice|sure))[,:!]\s*"
    r"|(?:另外|还有|话说|好的|好|嗯|哦|你好|谢谢)[，, ]|因为|不过|但是|而且|另外(?![一两几的])"
    r"|(?:(?:some |a bit of )?(?:context|background|about me)|我?先?(?:说|交代|介绍)?一?下?背景)[:：]\s*)+",
    re.IGNORECASE,
)
_LEANS_BACK = re.compile(r"(?:he|she|it|they|his|her|its|their|that's|this is)\b|[他她它]", re.IGNORECASE)
_SAYS_HOW = re.compile(r"\w+ (?:it|them) (?:with|using|via|through|from)\b", re.IGNORECASE)  # "run them with make"
_OPEN_END = " \t,，;；:：、"


@dataclass(slots=True)
class StatementSpan:
    """Where a statement stands in its message, with what its surroundings say about it."""

    start: int
    end: int
    mood: Mood
    frame: Frame | None = None
    trigger: Trigger | None = None
    leans_back: bool = False  # opens with a pronoun for something in the statement before
    whole: bool = False  # the user asked for it to be remembered with the code or list in it


class _Reader:
    """Reads sentences in order, carrying frames and triggers from one to the next."""

    def __init__(self, text: str, keywords: tuple[str, ...]) -> None:
        self._text, self._keywords = text, keywords
        self.masked = prose.mask(text)
        self.statements: list[StatementSpan] = []
        self._frame: Frame | None = None
        self._trigger: Trigger | None = None
        self._heads_a_list = False
        self._read_to = 0

    def read(self, start: int, end: int) -> None:
        if start < self._read_to:
            return
        if bullet := _BULLET.match(self.masked, start, end):
            start = bullet.end()
        elif self._heads_a_list and self.statements and self.statements[-1].trigger is self._trigger:
            self._trigger, self._heads_a_list = None, False
        if whole := self._kept_whole(start, end):
            self.statements = [*(each for each in self.statements if each.end <= whole.start), whole]
            self._read_to = max(whole.end, end)
            return
        for spans in self._passages(start, end):
            for run in clauses.runs(self.masked, spans):
                self._add(run)

    def _kept_whole(self, start: int, end: int) -> StatementSpan | None:
        """A request to remember, with the code or list that follows its line, or that it points back at."""
        if self._frame in (frames.MATERIAL, frames.MAKE_BELIEVE):
            return None
        spans = list(clauses.clauses(self.masked, start, end))
        for place, (first, last) in enumerate(spans):
            trigger = find_trigger(self.masked[first:last], self.masked[last : last + 1], self._keywords)
            if trigger and trigger.firm and not trigger.names_a_preference:
                span = self._asked_for(spans[:place], first + trigger.length, last, (start, end))
                return span and StatementSpan(*span, "statement", trigger=trigger, whole=True)
        return None

    def _asked_for(self, lead: list[prose.Span], first: int, last: int, sentence: prose.Span) -> prose.Span | None:
        """What a trigger asks to have kept. Its clause goes on from `first` to `last`, and `lead` are those before."""
        start, end = sentence
        rest = self._text[first:end]
        is_named = only_points(rest)
        if (stop := prose.end_of_attachment(self._text, first, last, is_named=is_named)) is not None:
            begins = stop - len(self._text[first:stop].lstrip(_OPEN_END + ".。!！\r\n"))
            subject = self._subject(lead)
            return begins if subject is None else subject, stop
        is_bare = not any(map(str.isalnum, rest))
        if (is_named or is_bare) and not rest.endswith((":", "：")) and self._subject(lead) is None:
            above = prose.attachment_above(self._text, self._read_to, start)
            return above and (above[0], end if is_named else above[1])
        return None

    def _subject(self, lead: list[prose.Span]) -> int | None:
        """Where the words begin that say what a thing is: "This is how we release, remember it:"."""
        runs = list(clauses.runs(self.masked, lead))
        if not runs or runs[-1].mood != "statement":
            return None
        filler = _FILLER.match(self.masked, runs[-1].start)
        begins = filler.end() if filler else runs[-1].start
        return begins if begins < runs[-1].end else None

    def _passages(self, start: int, end: int) -> Iterator[list[prose.Span]]:
        """A sentence's clauses without trigger words, cut wherever a trigger or a frame begins."""
        spans: list[prose.Span] = []
        for first, last in clauses.clauses(self.masked, start, end):
            following = self.masked[last : last + 1]
            if trigger := find_trigger(self.masked[first:last], following, self._keywords):
                if trigger.polite and self.masked[last - 1] == "?":
                    last -= 1  # "Can you remember that…?" is no question
                yield spans
                spans = []
                first += trigger.length
                self._note(trigger, closes_sentence=first >= end, following=following)
            if first < last:
                spans.append((first, last))
            if following in (":", "：") and spans and self._introduces(max(spans[0][0], last - 300), last):
                yield spans
                spans = []
        yield spans

    def _note(self, trigger: Trigger, *, closes_sentence: bool, following: str) -> None:
        previous = self.statements[-1] if self.statements else None
        if closes_sentence and previous and previous.mood != "question":
            previous.trigger = trigger  # "…. Remember that."
        else:
            self._trigger, self._heads_a_list = trigger, following in (":", "：")

    def _introduces(self, start: int, colon: int) -> bool:
        return frames.opened_by(self.masked[start : colon + 1], is_request=False, material_shown=False) is not None

    def _add(self, run: clauses.Run) -> None:
        masked, start = self.masked, run.start
        if aside := clauses.ASIDE.match(masked, start, run.end):
            self._frame = None
        while start < run.end and masked[start] in _OPEN_END:
            start += 1
        if filler := _FILLER.match(masked, start, run.end):
            start = filler.end()
        words = masked[start : run.end].rstrip(_OPEN_END)
        if not any(map(str.isalnum, words)) and not (self._trigger and prose.QUOTED in words):
            return
        opened = self._opened_by(run, start)
        frame = frames.ASIDE if aside else self._frame
        if opened is frames.MAKE_BELIEVE:
            frame = opened
        previous = self.statements[-1] if self.statements else None
        leans_back = bool(
            previous
            and previous.mood == "statement"
            and start - previous.end <= 2
            and run.mood != "question"
            and (_LEANS_BACK if run.mood == "statement" else _SAYS_HOW).match(words)
        )
        self.statements.append(StatementSpan(start, start + len(words), run.mood, frame, self._trigger, leans_back))
        self._frame = frames.dearest(self._frame, opened)
        if not self._heads_a_list:
            self._trigger = None

    def _opened_by(self, run: clauses.Run, start: int) -> Frame | None:
        end = run.end + (self.masked[run.end : run.end + 1] in (":", "："))
        after = self._text[end : end + 20].lstrip()
        position = self._text.find(after[:1], end)
        block_follows = bool(after) and self.masked[position] in ("\n", prose.QUOTED)
        shown = block_follows or prose.QUOTED * 12 in self.masked[start:end]
        return frames.opened_by(self.masked[start:end], is_request=run.mood != "statement", material_shown=shown)


def split(text: str, keywords: tuple[str, ...]) -> list[StatementSpan]:
    """The statements of a message, in order. Of a very long one, the most promising `MAX_STATEMENTS`."""
    reader = _Reader(text, keywords)
    for span in _worth_reading(reader.masked, keywords):
        reader.read(*span)
    masked, statements = reader.masked, reader.statements
    asks = (
        any(statement.mood != "statement" for statement in statements)
        or frames.sets_a_task(masked)
        or prose.hides_a_paste(text, masked)
    )
    around = frames.around(masked, len(statements)) if asks else None
    if len(statements) > MAX_STATEMENTS:
        statements = _most_promising(masked, statements)
    for statement in statements:
        if asks and statement.frame is not frames.ASIDE and not (statement.trigger and statement.trigger.firm):
            own = statement.leans_back or frames.is_own(masked[statement.start : statement.end])
            detail = None if own or len(statements) == 1 else frames.DETAIL
            statement.frame = frames.dearest(statement.frame, around, detail)
    return statements


def _worth_reading(masked: str, keywords: tuple[str, ...]) -> list[prose.Span]:
    """People write before and after a long paste, so of its middle only sentences with a trigger word are read."""
    spans, edge = list(prose.sentences(masked)), _SENTENCES_AT_EACH_END
    if len(spans) <= 2 * edge:
        return spans
    marked = (span for span in spans[edge:-edge] if find_trigger(masked[slice(*span)], "", keywords))
    return [*spans[:edge], *islice(marked, MAX_STATEMENTS), *spans[-edge:]]


def _most_promising(masked: str, statements: list[StatementSpan]) -> list[StatementSpan]:
    def promise(statement: StatementSpan) -> tuple[bool, ...]:
        own = frames.is_own(masked[statement.start : statement.end])
        return statement.trigger is not None, statement.mood == "statement", own

    chosen = sorted(heapq.nlargest(MAX_STATEMENTS, statements, promise), key=lambda statement: statement.start)
    for statement in chosen:
        statement.leans_back = False  # what it leant on may be gone
    return chosen
