"""The period that a request names."""

from datetime import datetime

from memtether.clock import to_micros
from memtether.dates.grammar import mentions, midnight, normalised
from memtether.text import words


def words_of_dates(text: str, now: datetime) -> set[str]:
    """The words of a request that say when, and so are no part of its topic."""
    text = normalised(text)
    return {word for each in mentions(text, now.date()) for word in words(text[each.start : each.end])}


def named_period(text: str, now: datetime) -> tuple[int, int] | None:
    """A half-open period, in whole days of the zone that `now` is in. Of several, the most definite is taken."""
    found = mentions(normalised(text), now.date())
    best = min(found, key=lambda each: (not each.is_calendar, each.lacks_year, each.is_loose), default=None)
    if best is None:
        return None
    return to_micros(midnight(best.days.first, now)), to_micros(midnight(best.days.end, now))
