"""What the charts share. The colours read on both a light and a dark page."""

import html
import itertools
import textwrap
from collections.abc import Iterable

import pandas as pd
import plotly.graph_objects as go

from memtether.analytics.labels import as_label
from memtether.analytics.view import View
from memtether.models import MEMORY_TYPES
from memtether.text import shorten

TYPE_COLOURS = {
    "fact": "#3B82F6",
    "preference": "#8B5CF6",
    "decision": "#22A55B",
    "progress": "#F59E0B",
    "constraint": "#EF4444",
}
ACCENT, MUTED, WARM = "#0D9488", "#94A3B8", "#DB6A8F"
# For series that are not memory types, so none of those colours.
SERIES = (ACCENT, "#67C3DB", WARM, "#B7B85A", "#64748B", "#C79A72", "#A9A3D9", "#2E6F95", "#8FCFB0", "#9C5B7B")

_HOVER_CHARS, _HOVER_WIDTH = 240, 48


def figure(x: str, y: str, height: int = 300) -> go.Figure:
    """An empty chart with both axes named."""
    return go.Figure(
        layout={
            "height": height,
            "margin": {"l": 8, "r": 8, "t": 32, "b": 8},
            "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "traceorder": "normal"},
            "xaxis": {"title": {"text": x}, "automargin": True},
            "yaxis": {"title": {"text": y}, "automargin": True},
            "hoverlabel": {"align": "left"},
            "dragmode": False,
        }
    )


def over_time(view: View, y: str, height: int = 300) -> go.Figure:
    """An empty chart whose x axis is local time."""
    return as_dates(view, figure(view.t("Date"), y, height), "xaxis")


def as_dates(view: View, chart: go.Figure, axis: str) -> go.Figure:
    chart.layout[axis].type = "date"
    if view.language == "zh":  # Plotly names months in English
        stops = [{"dtickrange": [None, 86_399_999], "value": "%m-%d %H:%M"}]
        chart.layout[axis].update(tickformatstops=stops, tickformat="%Y-%m-%d", hoverformat="%Y-%m-%d %H:%M")
    return chart


def widened(chart: go.Figure) -> go.Figure:
    """Show a chart's only moment among the days around it. Plotly would give it an axis of one millisecond."""
    moments = {pd.Timestamp(moment) for trace in chart.data for moment in trace.x}
    if len(moments) == 1:
        (only,), day = moments, pd.Timedelta(days=1)
        chart.update_xaxes(range=[only - 3 * day, only + 3 * day])
        chart.update_traces(width=0.75 * day / pd.Timedelta(milliseconds=1), selector={"type": "bar"})
    return chart


def types_in(view: View, present: Iterable[str]) -> list[tuple[str, str, str]]:
    """The name, label and colour of each memory type that is present, in the usual order."""
    names = set(present)
    return [(name, view.t(as_label(name)), TYPE_COLOURS[name]) for name in MEMORY_TYPES if name in names]


def colours_for(names: Iterable[str]) -> dict[str, str]:
    return dict(zip(dict.fromkeys(names), itertools.cycle(SERIES)))


def mark_threshold(chart: go.Figure, value: float, label: str, *, muted: bool = False, axis: str = "x") -> None:
    """A labelled vertical line."""
    colour = MUTED if muted else WARM
    line = {"color": colour, "width": 2, "dash": "dot" if muted else "solid"}
    chart.add_shape(type="line", xref=axis, yref="paper", x0=value, x1=value, y0=0, y1=1, line=line)
    place = {"y": 0.88 if muted else 1, "yanchor": "top", "xanchor": "right" if value > 0.5 else "left"}
    chart.add_annotation(xref=axis, yref="paper", x=value, text=f" {label} ", showarrow=False, **place)


def as_text(text: str, length: int = _HOVER_CHARS) -> str:
    """Stored text for a tick or a legend. Plotly reads tags and links in whatever it is given."""
    return html.escape(shorten(" ".join(text.split()), length), quote=False)


def hover(text: str) -> str:
    """Stored text for a tooltip."""
    return "<br>".join(map(as_text, textwrap.wrap(shorten(text, _HOVER_CHARS), _HOVER_WIDTH)))
