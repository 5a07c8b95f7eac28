"""The two clocks: when a thing was true, and when the store believed it."""

from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import pandas as pd
import plotly.graph_objects as go

from memtether.analytics import style
from memtether.analytics.view import View, in_namespace, in_period
from memtether.clock import FOREVER, When, to_micros

_LEGEND_CHARS = 44  # what a phone has room for


def revised(view: View, limit: int = 200) -> pd.DataFrame:
    """The memories that have changed: reworded ones first, then the latest changed."""
    return view.look_up(
        f"""SELECT id, content, type, recorded_from AS changed_at FROM memories m
        WHERE version > 1 AND status != 'dismissed' AND {in_namespace("m")} AND {in_period("recorded_from")}
        ORDER BY id IN (SELECT memory FROM memory_versions WHERE search_text IS NOT NULL) DESC, changed_at DESC, id
        LIMIT $limit""",
        limit=limit,
    )


def versions(view: View, id: str) -> pd.DataFrame:
    """Every content that a memory has had, with both intervals. A missing end is open."""
    return view.look_up(
        """SELECT version AS n, content, valid_from, valid_to, recorded_from, recorded_to FROM memory_versions
        WHERE memory = $id ORDER BY key""",
        id=id,
    ).rename(columns={"n": "version"})


def telling_moment(view: View, id: str) -> tuple[datetime, datetime]:
    """A valid and a recorded time at which the store believed something of a memory that it has since given up."""
    rows = versions(view, id)
    if (given_up := rows[rows["recorded_to"].notna()]).empty:
        return view.now, view.now
    old, believed = given_up.iloc[-1], rows[rows["recorded_to"].isna()]
    kept_until = believed.loc[believed["content"] == old["content"], "valid_to"].max()
    wrong_from = old["valid_from"] if pd.isna(kept_until) else max(kept_until, old["valid_from"])
    wrong_until = old["valid_to"] if pd.notna(old["valid_to"]) else max(old["recorded_to"], view.now)
    if wrong_from < old["recorded_to"]:
        wrong_until = min(wrong_until, old["recorded_to"])
    valid_at = wrong_from + min((wrong_until - wrong_from) / 2, timedelta(days=1))
    if old["recorded_from"] <= valid_at < old["recorded_to"]:
        return valid_at, valid_at
    return valid_at, old["recorded_from"] + (old["recorded_to"] - old["recorded_from"]) / 2


def then_and_now(view: View, valid_at: When, known_at: When, text: str = "", limit: int = 500) -> pd.DataFrame:
    """What held at `valid_at`: as `believed` at `known_at`, and as `known` today. Differences come first.

    `change` is `corrected`, `withdrawn`, `learned later` or `unchanged`, and `alike` counts the rows with that change,
    also past the limit. The view's period plays no part.
    """
    return view.scan(
        f"""WITH held AS (
            SELECT memory AS id,
                any_value(content) FILTER (recorded_from <= $known AND $known < coalesce(recorded_to, $open))
                    AS believed,
                any_value(content) FILTER (recorded_to IS NULL) AS known
            FROM memory_versions WHERE valid_from <= $valid AND $valid < coalesce(valid_to, $open) GROUP BY memory
        ), compared AS (
            SELECT id, type, namespace, believed, known, key, CASE WHEN believed IS NULL THEN 'learned later'
                WHEN known IS NULL THEN 'withdrawn' WHEN believed != known THEN 'corrected'
                ELSE 'unchanged' END AS change
            FROM held JOIN memories m USING (id) WHERE {in_namespace("m")} AND coalesce(believed, known) IS NOT NULL
                AND status != 'dismissed' AND contains(lower(concat(believed, ' ', known)), lower($text))
        )
        SELECT * EXCLUDE key, count(*) OVER (PARTITION BY change) AS alike FROM compared
        QUALIFY row_number() OVER (PARTITION BY change ORDER BY key DESC) <= $limit
        ORDER BY list_position(['corrected', 'withdrawn', 'learned later', 'unchanged'], change), key DESC""",
        valid=to_micros(valid_at, ZoneInfo(view.timezone)),
        known=to_micros(known_at, ZoneInfo(view.timezone)),
        open=FOREVER,
        text=text,
        limit=limit,
    )


def versions_chart(view: View, id: str, point: tuple[datetime, datetime] | None = None) -> go.Figure:
    """A memory's versions as rectangles on valid time against recorded time. `point` is marked on both."""
    rows = versions(view, id)
    chart = style.figure(view.t("Valid time: when it was true"), view.t("Recorded time: when we believed it"), 420)
    if rows.empty:
        return chart
    marked = [view.local(each) for each in point or ()]
    now = view.local(view.now)
    left, right = _extent([*rows["valid_from"], *rows["valid_to"].dropna(), *marked[:1], now])
    bottom, top = _extent([*rows["recorded_from"], *rows["recorded_to"].dropna(), *marked[1:], now])
    colours = style.colours_for(rows["content"])
    for row in rows.to_dict("records"):
        x0, x1 = row["valid_from"], right if pd.isna(row["valid_to"]) else row["valid_to"]
        y0, y1 = row["recorded_from"], top if pd.isna(row["recorded_to"]) else row["recorded_to"]
        _add_rectangle(chart, row, (x0, x1, y0, y1), colours[row["content"]])
        if (y1 - y0) / (top - bottom) > 0.07:
            label = f"<b>v{row['version']}</b>"
            chart.add_annotation(x=x0 + (x1 - x0) / 2, y=y0 + (y1 - y0) / 2, text=label, showarrow=False, font_size=14)
    if marked:
        for (valid, known), label in ((marked, view.t("Believed then")), ((marked[0], now), view.t("Known now"))):
            symbol = "circle" if known != now else "diamond"
            marker = {"size": 12, "symbol": symbol, "color": style.WARM, "line": {"width": 2, "color": "white"}}
            chart.add_scatter(x=[valid], y=[known], mode="markers", marker=marker, name=label)
        line = {"color": style.WARM, "width": 1, "dash": "dot"}
        chart.add_shape(type="line", x0=marked[0], x1=marked[0], y0=bottom, y1=top, line=line)
    chart.update_layout(xaxis_range=[left, right], yaxis_range=[bottom, top], yaxis_showgrid=False)
    chart.update_layout(legend_itemclick=False, legend_itemdoubleclick=False)
    return style.as_dates(view, style.as_dates(view, chart, "xaxis"), "yaxis")


def _extent(times: list[datetime]) -> tuple[datetime, datetime]:
    margin = max((max(times) - min(times)) / 14, timedelta(minutes=1))
    return min(times) - margin / 2, max(times) + margin


def _add_rectangle(chart: go.Figure, row: dict[Any, Any], corners: tuple[datetime, ...], colour: str) -> None:
    x0, x1, y0, y1 = corners
    red, green, blue = bytes.fromhex(colour[1:])
    believed = pd.isna(row["recorded_to"])
    chart.add_scatter(
        x=[x0, x1, x1, x0, x0],
        y=[y0, y0, y1, y1, y0],
        mode="lines",
        fill="toself",
        fillcolor=f"rgba({red}, {green}, {blue}, {0.36 if believed else 0.12})",
        line={"color": colour, "width": 1.5, "dash": "solid" if believed else "dot"},
        text=f"v{row['version']}: {style.hover(row['content'])}",
        hoveron="fills",
        hoverinfo="text",
        name=style.as_text(row["content"], _LEGEND_CHARS if row["content"].isascii() else _LEGEND_CHARS // 2),
        showlegend=all(trace.line.color != colour for trace in chart.data),
    )
