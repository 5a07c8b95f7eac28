"""Q-values: how useful each memory has proved, and why that moved."""

import pandas as pd
import plotly.graph_objects as go

from memtether.analytics import style
from memtether.analytics.labels import as_label
from memtether.analytics.view import View, bucket, in_namespace, in_period
from memtether.models import UNBELIEVED

_START = 0.5


def by_type(view: View) -> pd.DataFrame:
    """At the end of each period, the mean Q-value of the memories of each type that had been rated by then."""
    return view.scan(
        f"""WITH steps AS (
            SELECT q.at, type, q_before, q_after, q.id = min(q.id) OVER (PARTITION BY memory) AS first
            FROM q_log q JOIN memories m ON m.id = q.memory
            WHERE {in_namespace("m")} AND status NOT IN {UNBELIEVED} AND q.at < $until
        ), periods AS (
            SELECT {bucket("s.at")} AS period, type, max(s.at) AS latest,
                sum(q_after - if(first, 0, q_before)) AS gained, count(*) FILTER (first) AS joined
            FROM steps s GROUP BY ALL
        )
        SELECT period, type, sum(gained) OVER so_far / sum(joined) OVER so_far AS q_value,
            sum(joined) OVER so_far AS memories
        FROM periods WINDOW so_far AS (PARTITION BY type ORDER BY period) QUALIFY latest >= $since ORDER BY ALL""",
        grain=view.grain("q_log", "at"),
    )


def by_type_chart(view: View) -> go.Figure:
    """`by_type` as lines."""
    table, chart = by_type(view), style.over_time(view, view.t("Mean Q-value (0 to 1)"))
    for name, label, colour in style.types_in(view, table["type"]):
        rows = table[table["type"] == name]
        chart.add_scatter(x=rows["period"], y=rows["q_value"], name=label, mode="lines+markers", line_color=colour)
    return _with_start(style.widened(chart)).update_layout(showlegend=True)


def movers(view: View, limit: int = 50) -> pd.DataFrame:
    """The memories whose Q-value rose most, then those whose fell most, up to `limit` of each."""
    return view.scan(
        f"""WITH moved AS (
            SELECT memory AS id, sum(q_after - q_before) AS moved, count(*) AS steps FROM q_log q
            WHERE {in_period("q.at")} GROUP BY ALL
        )
        SELECT id, content, type, moved, steps, q_value FROM moved JOIN memories m USING (id)
        WHERE {in_namespace("m")} AND status NOT IN {UNBELIEVED} AND abs(moved) >= 0.005
        QUALIFY row_number() OVER (PARTITION BY moved > 0 ORDER BY abs(moved) DESC, id) <= $limit
        ORDER BY moved > 0 DESC, abs(moved) DESC, id""",
        limit=limit,
    )


def steps(view: View, id: str) -> pd.DataFrame:
    """Each change of a memory's Q-value with the event behind it, oldest first."""
    return view.look_up(
        """SELECT q.at, q.cause, q.client, q.reward, q.q_before, q.q_after, r.id AS recall, r.query
        FROM q_log q LEFT JOIN recall_log r ON r.id = q.recall WHERE q.memory = $id ORDER BY q.id""",
        id=id,
    )


def steps_chart(view: View, id: str, type: str) -> go.Figure:
    """`steps` as a staircase that ends today, in the colour of the memory's type."""
    rows, chart = steps(view, id), style.over_time(view, view.t("Q-value (0 to 1)"))
    if not rows.empty:
        colour = style.TYPE_COLOURS[type]
        times = [rows["at"].iloc[0], *rows["at"], max(view.local(view.now), rows["at"].iloc[-1])]
        values = [rows["q_before"].iloc[0], *rows["q_after"], rows["q_after"].iloc[-1]]
        chart.add_scatter(x=times, y=values, mode="lines", line={"shape": "hv", "color": colour}, hoverinfo="skip")
        events = [
            f"{view.t(as_label(cause))} · {style.as_text(client)}"
            for cause, client in zip(rows["cause"], rows["client"], strict=True)
        ]
        marker = {"size": 9, "color": colour}
        chart.add_scatter(
            x=rows["at"], y=rows["q_after"], mode="markers", marker=marker, text=events, hoverinfo="x+y+text"
        )
    return _with_start(chart).update_layout(showlegend=False)


def _with_start(chart: go.Figure) -> go.Figure:
    line = {"color": style.MUTED, "width": 1, "dash": "dot"}
    return chart.add_shape(type="line", xref="paper", x0=0, x1=1, y0=_START, y1=_START, line=line)
