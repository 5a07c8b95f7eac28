"""How long recall takes."""

from typing import Literal, get_args

import pandas as pd
import plotly.graph_objects as go

from memtether.analytics import style
from memtether.analytics.labels import as_label
from memtether.analytics.view import View, bucket, in_namespace, in_period
from memtether.errors import InvalidInput

STAGES = ("total", "drain", "embed", "search", "rank")

Grouping = Literal["period", "stage", "client", "store_size"]

_GROUPINGS: tuple[Grouping, ...] = get_args(Grouping)
_COLOURS = {"p50": style.ACCENT, "p95": style.SERIES[1], "p99": style.WARM}
_RECALLS = f"FROM recall_log r WHERE {in_namespace('r')} AND {in_period('r.at')}"
_TIMINGS = ", ".join(f"{stage}_ms" for stage in STAGES)
_SIZE = "round(pow(2, round(2 * log2(greatest(store_size, 1))) / 2))::BIGINT"  # in steps of half an octave


def breakdown(view: View, stage: str = "total", client: str = "") -> dict[Grouping, pd.DataFrame]:
    """`percentiles` for every grouping, from one scan. By client it always covers all clients."""
    _require_stage(stage)
    own = "$client IN ('', client)"

    def summary(by: str, key: str, column: str, where: str = own) -> str:
        return f"""SELECT '{by}' AS split, {key} AS {by}, count(*) AS recalls,
            quantile_cont({column}_ms, [0.5, 0.95, 0.99]) AS ms FROM timed WHERE {where} GROUP BY 1, 2"""

    summaries = [summary("period", bucket("timed.at"), stage), summary("store_size", _SIZE, stage)]
    summaries += [summary("client", "client", stage, "true"), *(summary("stage", f"'{each}'", each) for each in STAGES)]
    table = view.scan(
        f"""WITH timed AS MATERIALIZED (SELECT r.at, client, store_size, {_TIMINGS} {_RECALLS})
        SELECT * EXCLUDE ms, ms[1] AS p50, ms[2] AS p95, ms[3] AS p99 FROM ({" UNION ALL BY NAME ".join(summaries)})
        ORDER BY period, store_size, client, list_position({list(STAGES)}, stage)""",
        client=client,
        grain=view.grain("recall_log", "at"),
    )
    return {by: table.loc[table["split"] == by, [by, "recalls", *_COLOURS]].reset_index(drop=True) for by in _GROUPINGS}


def percentiles(view: View, by: Grouping = "period", stage: str = "total", client: str = "") -> pd.DataFrame:
    """The number of recalls and their p50, p95 and p99 in milliseconds, for each period, stage, client or size."""
    return breakdown(view, stage, client)[by]


def percentiles_chart(view: View, rows: pd.DataFrame) -> go.Figure:
    """A table from `percentiles` as lines over time or store size, or as bars by stage or client."""
    by, unit = rows.columns[0], view.t("Time (ms)")
    if by in ("period", "store_size"):
        chart = style.over_time(view, unit) if by == "period" else style.figure(view.t("Rows searched"), unit)
        for name, colour in _COLOURS.items():
            line = {"color": colour, "width": 2}
            chart.add_scatter(x=rows[by], y=rows[name], name=name, mode="lines+markers", line=line, marker_size=5)
        chart.update_layout(hovermode="x unified", yaxis_rangemode="tozero")
        if by == "store_size":
            chart.update_xaxes(type="log", dtick=1 if rows[by].max() > 20 * rows[by].min() else "D2")
        else:
            style.widened(chart)
    else:
        chart = style.figure(view.t("Stage") if by == "stage" else view.t("Client"), unit)
        names = [view.t(as_label(name)) if by == "stage" else style.as_text(name, 40) for name in rows[by]]
        for name, colour in _COLOURS.items():
            chart.add_bar(x=names, y=rows[name], name=name, marker_color=colour)
        chart.update_layout(xaxis_type="category", bargap=0.3)
    return chart.update_layout(yaxis_hoverformat=".1f")


def slowest(view: View, client: str = "", limit: int = 20, stage: str = "total") -> pd.DataFrame:
    """The recalls that were slowest in one stage, with the time of each."""
    _require_stage(stage)
    return view.look_up(
        f"""SELECT id, at, client, query, {_TIMINGS} FROM recall_log
        WHERE rowid IN (SELECT rowid {_RECALLS} AND $client IN ('', client) ORDER BY {stage}_ms DESC LIMIT $limit)
        ORDER BY {stage}_ms DESC""",
        client=client,
        limit=limit,
    )


def _require_stage(stage: str) -> None:
    if stage not in STAGES:
        raise InvalidInput(f"{stage!r} is not a stage. Use one of: {', '.join(STAGES)}.")
