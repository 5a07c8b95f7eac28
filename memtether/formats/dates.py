"""Times as programs and people write them."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta, tzinfo
from decimal import Decimal

from memtether.clock import as_datetime
from memtether.errors import InvalidInput
from memtether.formats.choices import Ambiguous

_NUMBER = re.compile(r"\d{1,16}(?:\.\d+)?")
_DAY_AND_MONTH = re.compile(r"(\d{1,2})([-/. ]) ?(\d{1,2})\2 ?(?:\d{4}|\d\d)(?![\d:])")
_CHINESE_DATE = re.compile(r"(\d{4}) ?年 ?(\d{1,2}) ?月 ?(\d{1,2}) ?[日号]?")
_CHINESE_HALF_DAY = re.compile(r"([上下])午 ?([\d:]+)")
_SPREADSHEET_EPOCH = datetime.fromisoformat("1899-12-30")
_DEFAULTS = (datetime.fromisoformat("2000-01-01"), datetime.fromisoformat("2004-03-03"))
_LONGEST = 80


def stamp(value: object, zone: tzinfo | None = UTC) -> datetime | None:
    """A time in another program's export. One that is missing or unreadable is unknown."""
    try:
        return read_time(value, zone=zone) if value else None
    except InvalidInput:
        return None


def read_time(value: object, day_first: bool | None = None, zone: tzinfo | None = None) -> datetime | None:
    """A time from ISO 8601, epoch seconds or milliseconds, or a date as a spreadsheet shows it.

    One written without a zone is given `zone`, and any other is returned in UTC.
    """
    if isinstance(value, date):
        return as_datetime(value, zone)
    text = "" if value is None else unicodedata.normalize("NFKC", str(value)[: _LONGEST + 1]).strip()
    if not text:
        return None
    try:
        if len(text) > _LONGEST or not isinstance(value, str | int | float | Decimal):
            raise ValueError(text)
        time = _from_number(text) if _NUMBER.fullmatch(text) else _from_words(text, day_first)
        return as_datetime(time).astimezone(UTC) if time.tzinfo else as_datetime(time, zone)
    except Ambiguous:
        raise
    except (ValueError, OverflowError, OSError):
        raise InvalidInput(f"{text!r} is not a time. Write 2026-09-16 or 2026-09-16T14:30+08:00.") from None


def proven_order(texts: Iterable[str]) -> bool | None:
    """Whether a file's dates are day first, if some prove it and none says otherwise."""
    orders = set(map(_shows_day_first, texts)) - {None}
    return orders.pop() if len(orders) == 1 else None


def _shows_day_first(text: str) -> bool | None:
    """The order that a date such as 25/12/2026 proves, if it proves one."""
    found = _DAY_AND_MONTH.search(text[:_LONGEST]) if not re.match(r"\s*\d{4}", text) else None
    if found and (int(found[1]) > 12) != (int(found[3]) > 12):
        return int(found[1]) > 12
    return None


def _from_number(text: str) -> datetime:
    number = float(text)
    if len(text) == 8 and text.isdigit():
        return datetime.fromisoformat(text)
    if 20_000 < number < 80_000:  # a spreadsheet's count of days
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    if number < 1e8:
        raise ValueError(text)
    return datetime.fromtimestamp(number / 1000 if number > 1e11 else number, UTC)


def _from_words(text: str, day_first: bool | None) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _from_spelling(text, day_first)


def _from_spelling(text: str, day_first: bool | None) -> datetime:
    from dateutil import parser

    spelled = _CHINESE_DATE.sub(r"\1-\2-\3 ", text)
    spelled = _CHINESE_HALF_DAY.sub(lambda time: f"{time[2]} {'AM' if time[1] == '上' else 'PM'}", spelled)
    spelled = re.sub(r"(?:GMT|UTC)(?=[+-])", "", spelled)  # dateutil would read GMT+8 as eight hours behind
    if re.match(r"\d{4}", spelled):
        day_first = False
    elif day_first is None and (found := _DAY_AND_MONTH.search(spelled)):
        day_first = _shows_day_first(spelled)
        if day_first is None and int(found[1]) != int(found[3]) and int(found[1]) <= 12:
            readings = {order: f"{_from_spelling(text, order):%Y-%m-%d}" for order in (True, False)}
            message = f"{text!r} could be day first or month first. Pass --day-first or --month-first."
            raise Ambiguous(message, "day_first", readings)
    # dateutil fills what a date lacks from a default, so a whole date is one that two defaults agree on.
    first, second = (
        parser.parse(spelled, default=default, dayfirst=bool(day_first), tzinfos=_zone) for default in _DEFAULTS
    )
    if first != second:
        raise ValueError(text)
    return first


def _zone(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:  # CST is Chicago, China and Cuba
        raise ValueError(name)
    return offset
