"""The dates that a text mentions: "last May", "three days ago", "大前天"."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from memtether.text import fold


class Days(NamedTuple):
    """A half-open run of days, and the one that best stands for it."""

    first: date
    end: date
    likeliest: date


@dataclass(frozen=True, slots=True)
class Mention:
    """`start` and `end` are its place in the normalised text."""

    start: int
    end: int
    days: Days
    is_calendar: bool  # it names a year, season or month, and is not counted back from today
    lacks_year: bool  # so it is the latest that has begun, though the next may be meant
    is_loose: bool  # such words often say nothing about when a thing began: "today", "on Monday", "the May report"


_DAY, _WEEK = relativedelta(days=1), relativedelta(weeks=1)
_MONTH, _YEAR = relativedelta(months=1), relativedelta(years=1)
_UNITS = {"day": _DAY, "天": _DAY, "month": _MONTH, "月": _MONTH, "year": _YEAR, "年": _YEAR}
_UNITS |= dict.fromkeys(("week", "周", "星期", "礼拜"), _WEEK)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_WEEKDAYS_ZH = {name: min(number, 6) for number, name in enumerate("一二三四五六日天")}
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12, "春": 3, "夏": 6, "秋": 9, "冬": 12}
_NUMBER_WORDS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_COUNTS = {word: number for number, word in enumerate(_NUMBER_WORDS, 1)}
_COUNTS |= {"a couple of": 2, "a couple": 2, "couple of": 2, "a few": 3, "few": 3, "several": 3, "an": 1, "a": 1}
_HALVES = ("half a", "半")
_DAYS_BACK = {"day before yesterday": 2, "yesterday": 1, "last night": 1, "大前天": 3, "前天": 2, "前晚": 2}
_DAYS_BACK |= dict.fromkeys(("昨天", "昨晚", "昨日"), 1)
_YEARS_BACK = {"this year": 0, "last year": 1, "今年": 0, "去年": 1, "大前年": 3, "前年": 2}
_DIGITS_ZH = str.maketrans("〇零一二两几三四五六七八九", "0012233456789")
_SIMPLIFIED = str.maketrans("週個禮兩幾從開號來於計劃這過’", "周个礼两几从开号来于计划这过'")

Parts = dict[str, str]


def normalised(text: str) -> str:
    """A text as the grammar reads it."""
    return fold(text).translate(_SIMPLIFIED)


def midnight(day: date, now: datetime) -> datetime:
    """The start of a day in the zone of `now`, with that day's own offset."""
    return datetime.combine(day, time(), now.tzinfo)


def mentions(text: str, today: date) -> Iterator[Mention]:
    """Each date in a normalised text, in order. Of readings that overlap, the first and longest is taken."""
    matches = [(found, form) for form in _FORMS for found in form.pattern.finditer(text)]
    covered = 0
    for found, form in sorted(matches, key=lambda match: (match[0].start(), -match[0].end())):
        if found.start() < covered:
            continue
        covered = found.end()
        parts = {name: value for name, value in found.groupdict().items() if value}
        try:
            days = form.read(parts, today)
        except ValueError:  # it only looked like a date, as "February 30" does
            continue
        is_calendar = form.read is _calendar
        lacks_year = is_calendar and not parts.keys() & {"year", "last"}
        yield Mention(found.start(), found.end(), days, is_calendar, lacks_year, form.is_loose)


def _number(text: str) -> int:
    if text in _COUNTS:
        return _COUNTS[text]
    tens, ten, ones = text.translate(_DIGITS_ZH).partition("十")
    if ten:
        return int(tens or 1) * 10 + int(ones or 0)
    return int(tens if text.isdecimal() else tens[0])  # 两三天 is two or three days


def _length(parts: Parts) -> relativedelta:
    unit, count = _UNITS[parts["unit"]], parts.get("count", "1")
    half = relativedelta(months=unit.years * 6, days=unit.months * 15 + unit.days // 2)
    if count in _HALVES:
        return half
    return unit * _number(count) + (half if parts.keys() & {"half", "half_after"} else relativedelta())


def _lasting(first: date, length: relativedelta) -> Days:
    return Days(first, first + length, first)


def _start_of(unit: relativedelta, day: date) -> date:
    if unit == _WEEK:
        return day - timedelta(days=day.weekday())
    return day.replace(month=1, day=1) if unit == _YEAR else day.replace(day=1) if unit == _MONTH else day


def _calendar(parts: Parts, today: date) -> Days:
    """A year, a season, a month or a day."""
    name = parts.get("month", "1")
    month = _MONTHS.index(name[:3]) + 1 if name[:3] in _MONTHS else _number(name)
    month, day = _SEASONS.get(parts.get("season", ""), month), _number(parts.get("day", "1"))
    length = _DAY if "day" in parts else _MONTH if "month" in parts else _MONTH * 3 if "season" in parts else _YEAR
    if written := parts.get("year"):
        year = today.year - _YEARS_BACK[written] if written in _YEARS_BACK else int(written)
    else:
        year = today.year - ((month, day) > (today.month, today.day))
        year -= "last" in parts and date(year, month, day) + length > today  # "last May", said in May
    return _lasting(date(year, month, day), length)


def _days_back(parts: Parts, today: date) -> Days:
    return _lasting(today - timedelta(days=_DAYS_BACK.get(parts["name"], 0)), _DAY)


def _ago(parts: Parts, today: date) -> Days:
    """People round, so "two months ago" is half a month either way."""
    then = today - _length(parts)
    slack = (today - (today - _UNITS[parts["unit"]])) // (8 if parts["count"] in _HALVES else 2)
    slack = timedelta(days=slack.days)
    return Days(then - slack, then + slack + _DAY, then)


def _up_to_today(parts: Parts, today: date) -> Days:
    first = today - _length(parts)
    return Days(first, today + _DAY, first)


def _previous(parts: Parts, today: date) -> Days:
    """A calendar week, month or year before this one."""
    unit = _UNITS[parts.get("unit", "年")]
    then = today - unit * (_YEARS_BACK.get(parts["back"]) or parts["back"].count("上") or 1)
    return Days(_start_of(unit, then), _start_of(unit, then) + unit, then)


def _current(parts: Parts, today: date) -> Days:
    first = _start_of(_UNITS[parts.get("unit", "年")], today)
    return Days(first, today + _DAY, first)


def _latest_weekday(parts: Parts, today: date) -> Days:
    name = parts["weekday"]
    weekday = _WEEKDAYS.index(name) if name in _WEEKDAYS else _WEEKDAYS_ZH[name]
    return _lasting(today - timedelta(days=(today.weekday() - weekday - 1) % 7 + 1), _DAY)


def _day_of_week(parts: Parts, today: date) -> Days:
    """A day or the weekend of this calendar week or an earlier one."""
    weeks_back = 1 if parts["back"] == "last" else parts["back"].count("上")
    monday = _start_of(_WEEK, today) - _WEEK * weeks_back
    if parts["weekday"] in ("weekend", "末"):
        return _lasting(monday + _DAY * 5, _DAY * 2)
    return _lasting(monday + _DAY * _WEEKDAYS_ZH[parts["weekday"]], _DAY)


def _day_of_last_month(parts: Parts, today: date) -> Days:
    return _lasting((today - _MONTH).replace(day=_number(parts["day"])), _DAY)


class _Form(NamedTuple):
    pattern: re.Pattern[str]
    read: Callable[[Parts, date], Days]
    is_loose: bool


def _form(pattern: str, read: Callable[[Parts, date], Days], *, loose: bool = False) -> _Form:
    return _Form(re.compile(pattern.format(**_PIECES), re.ASCII), read, loose)


def _after(*words: str) -> str:
    return "(?:" + "|".join(rf"(?<=\b{word}[ -])" for word in words) + ")"


_NUMBER_ZH = r"\d{1,3}|[一二两三四五六七八九十]{1,3}"
_PIECES = {
    "month": r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?",
    "season": r"(?P<season>spring|summer|autumn|fall|winter)\b",
    "day": r"(?P<day>\d{1,2})(?:st|nd|rd|th)?\b",
    "year": r"(?P<year>(?:19|20)\d\d)(?!\d)",
    "of_year": r"(?:(?:,? |,)(?:of )?(?P<year>(?:19|20)\d\d|last year|this year)\b)",
    "weekday": rf"(?P<weekday>{'|'.join(_WEEKDAYS)})\b",
    "count": rf"(?<![\d.])(?P<count>\d{{1,3}}|half a|{'|'.join(_COUNTS)})",
    "unit": r"(?P<half> and a half)? ?(?P<unit>day|week|month|year)s?\b(?P<half_after> and a half)?",
    "not_a_verb": r"(?!may (?:be|have|not|also|or may|sound|seem|help|need|take|work|cause|break|fail)\b)",
    "not_a_measure": r"(?! (?:ms|px|words|rows|lines|steps|seconds)\b)",
    "count_zh": rf"(?<![\d.])(?P<count>{_NUMBER_ZH}|[几半])",
    "unit_zh": r" ?个?(?P<half>半)?多?(?P<unit>天|周|星期|礼拜|月|年)(?P<half_after>半)?多?",
    "year_zh": r"(?<!\d)(?P<year>(?:19|20)\d\d(?= ?年)|[今去前]年) ?年? ?",
    "day_zh": rf" ?(?P<day>{_NUMBER_ZH}) ?[号日]",
    "month_zh": rf"(?<!\d)(?P<month>{_NUMBER_ZH}) ?月",
    "week_zh": r"个?(?:周|星期|礼拜)",
    "last_zh": r"(?<![马早晚线以加网路])(?P<back>上上?)",  # not inside 马上周末 or 晚上周末
    "this_zh": r"(?P<back>这|(?<![日成基版文脚样])本)",  # not inside 成本月报
}
_FORMS = (
    _form(r"(?<![\w.-]){year}([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)(?!\d)", _calendar),
    _form(r"(?<![\w.-]){year}[-/](?P<month>\d\d?)(?!\d)", _calendar, loose=True),
    _form(r"\b{month} {day}{of_year}?", _calendar),
    _form(r"\b{day} (?:of )?{month}{of_year}?", _calendar),
    _form(_after("in", "on", "since", "as of", "early", "late", "mid") + "{month}{of_year}?", _calendar),
    _form(_after("during", "this", "of") + "{not_a_verb}{month}{of_year}?", _calendar, loose=True),
    _form(r"\b{month}{of_year}", _calendar, loose=True),
    _form(r"\b(?P<last>last) (?:{month}|{season})(?!,? (?:of )?\d)", _calendar),
    _form(r"\b{season}{of_year}", _calendar, loose=True),
    _form(_after("this") + "{season}", _calendar, loose=True),
    _form(_after("in", "since") + r"{year}\b{not_a_measure}", _calendar),
    _form(_after("during", "of") + r"{year}\b{not_a_measure}", _calendar, loose=True),
    _form(r"(?:{year_zh})?{month_zh}(?:{day_zh})?", _calendar),
    _form(r"{year_zh}(?P<season>[春夏秋冬])[天季]?", _calendar),
    _form(r"(?<!\d){year} ?年", _calendar),
    _form(rf"(?<![之以目提])(?P<name>{'|'.join(_DAYS_BACK)})", _days_back),
    _form(r"(?P<name>\b(?:today|tonight|this (?:morning|afternoon|evening))\b|今[天日早晚])", _days_back, loose=True),
    _form(r"\b{count}{unit} (?:ago|back)\b", _ago),
    _form(r"{count_zh}{unit_zh}[之以]?前", _ago),
    _form(r"\b(?:the last|(?:the )?past) (?:{count})?{unit}(?! of)", _up_to_today, loose=True),
    _form(r"\blast {count}{unit}(?! of)", _up_to_today, loose=True),
    _form(r"(?:最近|过去的?|近|这|(?<![之以目提])前(?=[两几]))\s?{count_zh}{unit_zh}", _up_to_today, loose=True),
    _form(r"(?<!my )\b(?P<back>last) (?P<unit>week|month|year)\b(?! of)", _previous),
    _form(r"{last_zh}个?(?P<unit>周|星期|礼拜|月)", _previous),
    _form(r"(?<![之以目])(?P<back>去年|大?前年)", _previous),
    _form(r"\bthis (?P<unit>week|month|year)\b", _current, loose=True),
    _form(r"{this_zh}个?(?P<unit>周|星期|礼拜|月)|今年", _current, loose=True),
    _form(r"\blast {weekday}", _latest_weekday),
    _form(_after("on", "since", "as of") + "{weekday}", _latest_weekday, loose=True),
    _form(r"(?<![每下一两几])(?<!下个)(?:周|星期|礼拜)(?P<weekday>[一二三四五六日天])", _latest_weekday, loose=True),
    _form(r"\b(?P<back>last) (?P<weekday>weekend)\b(?! of)", _day_of_week),
    _form(r"\b(?P<back>this) (?P<weekday>weekend)\b", _day_of_week, loose=True),
    _form(r"{last_zh}{week_zh}(?P<weekday>[一二三四五六日天末])", _day_of_week),
    _form(r"{this_zh}{week_zh}(?P<weekday>[一二三四五六日天末])", _day_of_week, loose=True),
    _form(r"上个?月{day_zh}", _day_of_last_month),
)
