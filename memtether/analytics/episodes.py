"""Conversations over time and across clients."""

import pandas as pd
import plotly.graph_objects as go

from memtether.analytics import style
from memtether.analytics.view import View, holds_words, in_namespace

_TITLE, _RECAP = "coalesce(e.edited_title, e.title)", "coalesce(e.edited_text, e.text)"
_IN_VIEW = f"{in_namespace('e')} AND e.ended >= $since AND e.started < $until"
_HOLDS_WORDS = f"""AND ({holds_words(f"({_TITLE} || ' ' || {_RECAP})")}
    OR e.id IN (SELECT episode FROM replies r WHERE {holds_words("r.text")})
    OR e.id IN (SELECT episode FROM episode_messages f JOIN messages m ON m.id = f.message
        WHERE {holds_words("m.text")}))"""
_MOST_DRAWN, _LANE_PIXELS = 2000, 34


def listing(view: View, text: str = "") -> pd.DataFrame:
    """The conversations that went on in the view's period, latest first, with each word of `text` in a turn or recap.

    One that `is_behind` has had turns since its title and recap were written.
    """
    query = f"""SELECT e.id, e.source AS client, e.namespace, e.started AS started_at, e.ended AS ended_at,
            {_TITLE} AS title, {_RECAP} AS recap, e.written_version != e.version AS is_behind,
            coalesce(c.messages, 0) AS messages
        FROM episodes e
        LEFT JOIN (SELECT episode, count(*) AS messages FROM episode_messages GROUP BY episode) c ON c.episode = e.id
        WHERE {_IN_VIEW} {_HOLDS_WORDS if text else ""} ORDER BY e.ended DESC, e.id DESC"""
    return view.scan(query, text=text)


def deliveries(view: View, id: int, limit: int = 100) -> pd.DataFrame:
    """The requests that were given a conversation, latest first, whatever the view's filter."""
    return view.look_up(
        """SELECT r.id AS recall, r.at, r.client, r.query FROM recall_episodes g JOIN recall_log r ON r.id = g.recall
        WHERE g.episode = $id ORDER BY r.at DESC LIMIT $limit""",
        id=id,
        limit=limit,
    )


def timeline(view: View, rows: pd.DataFrame) -> go.Figure:
    """A lane for each client, and a dot for each of the latest rows of a `listing`, which carries its id."""
    lanes = rows.head(_MOST_DRAWN).groupby("client")
    names = [str(name) for name, _ in lanes]
    colours, chart = style.colours_for(names), style.over_time(view, "", 70 + _LANE_PIXELS * len(names))
    for lane, (name, (_, own)) in enumerate(zip(names, lanes, strict=True)):
        chart.add_scatter(
            x=own["ended_at"].dt.tz_localize(None),
            y=[lane] * len(own),
            mode="markers",
            marker={"color": colours[name], "size": (7 + 2 * own["messages"] ** 0.5).clip(upper=24), "opacity": 0.75},
            customdata=[[id] for id in own["id"].tolist()],
            text=own["title"].map(style.hover),
            hovertemplate="%{text}<br>%{x}<extra></extra>",
        )
    labels = [style.as_text(name, 20) for name in names]
    chart.update_yaxes(
        tickvals=list(range(len(names))), ticktext=labels, range=[len(names) - 0.5, -0.5], zeroline=False
    )
    return chart.update_layout(showlegend=False, xaxis_title=None, margin={"t": 8, "b": 44})
