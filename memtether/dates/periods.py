"""The period that a request names."""

from datetime import datetime

from memtether.clock import to_micros
from memtether.dates.grammar import mentions, midnight, normalised


def named_period(text: str, now: datetime) -> tuple[int, int] | None:
    """A half-open period, in whole days of the zone that `now` is in. Of several, the most definite is taken."""
    found = mentions(normalised(text), now.date())
    best = min(found, key=lambda each: (not each.is_calendar, each.lacks_year, each.is_loose), default=None)
    if best is None:
        return None
    return to_micros(midnight(best.days.first, now)), to_micros(midnight(best.days.end, now))
