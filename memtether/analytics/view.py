"""What every table and chart is drawn for: a home, a namespace, a period, a time zone and a language."""

import functools
import re
from bisect import bisect_left
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Self
from zoneinfo import ZoneInfo

import pandas as pd
import pyarrow as pa

from memtether.analytics.audit import Audit, as_frame
from memtether.analytics.labels import translate
from memtether.analytics.readers import Reader
from memtether.clock import DAY, FOREVER, SECOND, When, system_clock, to_micros

_PARAMETER = re.compile(r"\$([a-z_]+)")
_UTC_OFFSET = re.compile(r"utc_offset\(([\w.]+)\)")
_MINUTE = 60 * SECOND
_YEARS_CHARTED = 15

# SQLite's own answers arrive as text, so a column's name tells its type.
_TIMES = re.compile(r"at|time|.*_at|(valid|recorded)_(from|to)")
_INTEGERS = re.compile(
    r"capture|change|n|rank|returned|(.*_)?tokens|store_size|imported|protected|announced|(all|free)_bytes|recalls"
)
_REALS = re.compile(r"(.*_)?confidence|score|same|replaces|reward|q_.*|.*_ms|row_bytes")


def in_namespace(alias: str) -> str:
    """SQL, in any dialect, for the rows of a table that are in the view's namespace."""
    return f"($namespace = '' OR {alias}.namespace = $namespace)"


def in_period(column: str) -> str:
    """SQL, in any dialect, for the rows whose time is in the view's period."""
    return f"{column} >= $since AND {column} < $until"


def holds_words(column: str) -> str:
    """DuckDB's SQL for the rows whose text holds each word of `$text`, in any case."""
    words = "string_split_regex(lower($text), '[\\s\u3000]+')"
    return f"($text = '' OR list_bool_and([contains(lower({column}), word) FOR word IN {words}]))"


def bucket(column: str) -> str:
    """DuckDB's SQL for the local hour, day, week or month of a time."""
    return f"date_trunc($grain, make_timestamp({column} + utc_offset({column})))"


@dataclass(frozen=True, slots=True)
class View:
    """A filter on an Audit. By default it covers every namespace and all time, in the user's zone and in English."""

    audit: Audit
    namespace: str | None = None
    since: When | None = None
    until: When | None = None  # the first moment left out
    timezone: str = ""
    language: str = "en"
    now: datetime = field(default_factory=system_clock)
    reader: Reader | None = None  # None reads every person's rows

    def __post_init__(self) -> None:
        if not self.timezone:
            object.__setattr__(self, "timezone", self.audit.settings.zone.key)

    @property
    def all_time(self) -> Self:
        return replace(self, since=None, until=None)

    def t(self, text: str, /, **values: object) -> str:
        """A label in the view's language."""
        return translate(text, self.language, **values)

    def local(self, moment: datetime) -> datetime:
        return moment.astimezone(ZoneInfo(self.timezone))

    def scan(self, query: str, **parameters: object) -> pd.DataFrame:
        """Run a query in DuckDB, which is quick over whole tables but ignores indexes."""
        query = _UTC_OFFSET.sub(lambda call: _offset_of(call[1], self.timezone, self.now.year), query)
        query = self.reader.restrict(query, "duckdb") if self.reader else query
        return self._frame(self.audit.arrow(query, self._parameters(query, parameters)))

    def look_up(self, query: str, **parameters: str | int) -> pd.DataFrame:
        """Have DuckDB hand a query to the store, which uses indexes. It must suit SQLite and PostgreSQL alike."""
        query = self.reader.restrict(query, self.audit.source.kind) if self.reader else query
        table = self.audit.arrow(*self.audit.source.passed_on(query, self._parameters(query, parameters)))
        flags = (field.with_type(pa.int64()) if pa.types.is_boolean(field.type) else field for field in table.schema)
        table = table.cast(pa.schema(flags))
        return self._frame(table.cast(pa.schema((name, _type_of(name)) for name in table.column_names)))

    def grain(self, table: str, column: str) -> str:
        """The unit in which to chart a table over time: the finest that gives a readable number of bars."""
        query = f"""SELECT
            (SELECT min({column}) FROM {table} WHERE {in_period(column)}) AS first_at,
            (SELECT max({column}) FROM {table} WHERE {in_period(column)}) AS last_at"""
        first, last = self.look_up(query).iloc[0]
        days = 0 if pd.isna(first) else (to_micros(last) - to_micros(first)) / DAY
        return "hour" if days < 2 else "day" if days < 60 else "week" if days < 500 else "month"

    def _parameters(self, query: str, given: dict[str, object] | dict[str, str | int]) -> dict[str, object]:
        known = {
            "namespace": self.namespace or "",
            "since": -FOREVER if self.since is None else to_micros(self.since, ZoneInfo(self.timezone)),
            "until": FOREVER if self.until is None else to_micros(self.until, ZoneInfo(self.timezone)),
            "now": to_micros(self.now) // _MINUTE * _MINUTE,  # so that an answer can be kept for a minute
            "reader": (self.reader and self.reader.person) or "",
            **(self.reader.parameters if self.reader else {}),
            **given,
        }
        return {name: known[name] for name in _PARAMETER.findall(query)}

    def _frame(self, table: pa.Table) -> pd.DataFrame:
        for number, name in enumerate(table.column_names):
            if _TIMES.fullmatch(name):
                local = table[number].cast(pa.int64()).cast(pa.timestamp("us", self.timezone))
                table = table.set_column(number, name, local)
        return as_frame(table)


@functools.lru_cache(maxsize=64)
def _offset_of(column: str, zone: str, year: int) -> str:
    """SQL for a zone's offset at a time. DuckDB's own `timezone` takes twenty times as long."""

    def offset(second: int) -> int:
        return int((datetime.fromtimestamp(second, ZoneInfo(zone)).utcoffset() or timedelta()).total_seconds()) * SECOND

    week, end = 7 * DAY // SECOND, int(datetime(year + 1, 2, 1, tzinfo=UTC).timestamp())
    starts, cases = range(end, end - _YEARS_CHARTED * 52 * week, -week), []
    for start in (each for each in starts if offset(each) != offset(each + week)):
        change = start + bisect_left(
            range(start, start + week), True, key=lambda at: offset(at) == offset(start + week)
        )
        cases.append(f"WHEN {column} >= {change * SECOND} THEN {offset(change)}")
    return f"CASE {' '.join(cases)} ELSE {offset(starts[-1])} END" if cases else str(offset(end))


def _type_of(column: str) -> pa.DataType:
    if _TIMES.fullmatch(column) or _INTEGERS.fullmatch(column):
        return pa.int64()
    return pa.float64() if _REALS.fullmatch(column) else pa.string()
