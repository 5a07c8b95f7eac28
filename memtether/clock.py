"""Time: aware datetimes outside, integer UTC microseconds in the store."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from typing import overload

from memtether.errors import InvalidInput
from memtether.zones import system_zone

Clock = Callable[[], datetime]
When = datetime | date | str

SECOND = 1_000_000
DAY = 86_400 * SECOND
FOREVER = 2**62  # stands in for an open end where arithmetic needs a number

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_MINUTE = timedelta(minutes=1)
_YEAR_FIRST = re.compile(r"^(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)(?!\d)[日号]?")  # 2026/9/16 has one reading


def system_clock() -> datetime:
    return datetime.now(UTC)


def as_datetime(when: When, zone: tzinfo | None = None) -> datetime:
    """An aware datetime. A time without a zone is on the wall clock of `zone`, by default the system's."""
    if isinstance(when, str):
        written = when[:60]
        iso = _YEAR_FIRST.sub(lambda day: f"{day[1]}-{day[2]:0>2}-{day[3]:0>2}", when.strip().upper())
        try:
            when = datetime.fromisoformat(iso)
        except ValueError:
            raise InvalidInput(f"{written!r} is not a time. Write 2026-09-16 or 2026-09-16T14:30+08:00.") from None
    if not isinstance(when, date):
        raise InvalidInput(f"{when!r} is not a time. Give a datetime, a date or an ISO 8601 string.")
    if not isinstance(when, datetime):
        when = datetime(when.year, when.month, when.day)  # noqa: DTZ001
    if not 1000 <= when.year <= 9000:
        raise InvalidInput(f"The year {when.year} is out of range. Give a time between the years 1000 and 9000.")
    return when if when.tzinfo else when.replace(tzinfo=zone or system_zone())


def local(moment: datetime, zone: tzinfo) -> datetime:
    """A moment on a zone's wall clock. Its offset is fixed, so it compares rightly in an hour that clocks repeat."""
    offset = moment.astimezone(zone).utcoffset() or timedelta()
    return moment.astimezone(timezone(offset + -offset % _MINUTE))  # ISO 8601 has no seconds in an offset


@overload
def to_micros(when: When, zone: tzinfo | None = None) -> int: ...
@overload
def to_micros(when: None, zone: tzinfo | None = None) -> None: ...
def to_micros(when: When | None, zone: tzinfo | None = None) -> int | None:
    return None if when is None else (as_datetime(when, zone) - _EPOCH) // _MICROSECOND


@overload
def from_micros(micros: int, zone: tzinfo = UTC) -> datetime: ...
@overload
def from_micros(micros: None, zone: tzinfo = UTC) -> None: ...
def from_micros(micros: int | None, zone: tzinfo = UTC) -> datetime | None:
    return None if micros is None else local(_EPOCH + timedelta(microseconds=micros), zone)
