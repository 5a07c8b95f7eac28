"""Recalls: what each client asked, what it was given, and how each candidate scored."""

import json
from collections.abc import Collection, Sequence

import pandas as pd
import plotly.graph_objects as go

from memtether.analytics import style
from memtether.analytics.labels import as_label
from memtether.analytics.view import View, in_namespace, in_period
from memtether.errors import NotFound
from memtether.models import Hit
from memtether.recall.ranking import rank, read_candidates
from memtether.settings import Settings

_COLUMNS = ["id", "content", "type", "outcome", "relevance", "score", "parts"]
_NEAR_MISS = 0.5  # of the gate
_LABEL_CHARS = 48
_GIVEN = ("given", "given as standing", "given in the briefing")


def requests(view: View, client: str = "", text: str = "", limit: int = 100, skip: int = 0) -> pd.DataFrame:
    """Recalls, latest first: all, or one client's, or those whose request holds some text."""
    return view.look_up(
        f"""SELECT id, at, client, namespace, kind, query, returned, tokens, total_ms FROM recall_log r
        WHERE {in_namespace("r")} AND {in_period("at")} AND $client IN ('', client)
            AND ($text = '' OR instr(lower(query), lower($text)) > 0)
        ORDER BY at DESC, rowid DESC LIMIT $limit OFFSET $skip""",
        client=client,
        text=text,
        limit=limit,
        skip=skip,
    )


def per_client(view: View) -> pd.DataFrame:
    """How many recalls each client made, and when its last was."""
    return view.look_up(f"""SELECT client, count(*) AS recalls, max(at) AS recalled_at FROM recall_log r
        WHERE {in_namespace("r")} AND {in_period("at")} GROUP BY client ORDER BY client""")


def request(view: View, id: str) -> pd.DataFrame:
    """One recall's log entry, with the exact block that its client was given. No row if it is not in the log."""
    return view.look_up("SELECT * FROM recall_log WHERE id = $id", id=id)


def given(view: View, id: str) -> pd.DataFrame:
    """The memories or messages that a recall gave, in order and as they read then. One that has since gone is left out.

    A memory has its `id` and a message has none.
    """
    table = view.look_up(
        """SELECT memory AS id, rank, score, content FROM recall_hits WHERE recall = $id
        UNION ALL SELECT NULL, rank, score, content FROM recall_messages WHERE recall = $id ORDER BY rank""",
        id=id,
    )
    uncopied = table.loc[table["content"].isna(), "id"].tolist()  # format 1 logged no words
    return table.assign(content=table["content"].fillna(table["id"].map(_contents_then(view, id, uncopied))))


def changes_of_settings(view: View, limit: int = 200) -> pd.DataFrame:
    """The changes made through Hub, latest first. `values` and `previous` map dotted keys to their values."""
    query = "SELECT id AS change, at, client, changes, previous FROM config_log ORDER BY id DESC LIMIT $limit"
    table = view.look_up(query, limit=limit).rename(columns={"changes": "values"})
    return table.assign(**{name: list(map(json.loads, table[name])) for name in ("values", "previous")})


def settings_then(view: View, version: str) -> Settings | None:
    """The settings that a log entry names, by undoing logged changes. None if config.yaml was edited by hand since."""
    settings = view.audit.settings
    for previous in changes_of_settings(view)["previous"]:
        if settings.version == version:
            break
        settings = settings.changed(previous)
    return settings if settings.version == version else None


def candidates(view: View, id: str, settings: Settings) -> pd.DataFrame:
    """A recall's candidates as they read then, ranked under some settings.

    `parts` add up to `score`, and `outcome` is what happened.
    """
    if (entry := request(view, id)).empty:
        raise NotFound(f"The recall {id!r} is not in the log. `requests` lists those that are.")
    ranked = rank(read_candidates(entry["candidates"].iloc[0]), settings.recall)
    told = dict(given(view, id)[["id", "content"]].to_numpy())
    contents = _contents_then(view, id, [each.candidate.id for each in ranked]) | told
    rows = []
    for each in ranked:
        own = each.candidate
        outcome = _outcome(
            own.id in told, own.relevance, settings, own.held_back, bool(own.standing), bool(own.briefing)
        )
        if entry["kind"].iloc[0] == "search":  # which has no gate
            outcome = "given" if own.id in told else "disputed" if own.held_back == "challenged" else "no room"
        content = contents.get(own.id) or view.t("(no longer kept)")
        rows.append((own.id, content, own.type, outcome, own.relevance, each.score, each.parts))
    return pd.DataFrame(rows, columns=_COLUMNS)


def tried(
    hits: Sequence[Hit], given: Collection[Hit], settings: Settings, briefed: Collection[str] = ()
) -> pd.DataFrame:
    """Like `candidates`, for a request that was not logged: a search's hits and those of `Hub.context`.

    `briefed` has the ids of the project's briefing.
    """
    chosen, rows = {hit.memory.id: hit for hit in given}, []
    for hit in sorted(({hit.memory.id: hit for hit in hits} | chosen).values(), key=lambda hit: -hit.score):
        memory = hit.memory
        held_back = "suggested" if memory.status == "suggested" else "challenged" if memory.challenged else ""
        outcome = _outcome(
            memory.id in chosen, hit.relevance, settings, held_back, memory.standing, memory.id in briefed
        )
        rows.append((memory.id, memory.content, memory.type, outcome, hit.relevance, hit.score, hit.parts))
    return pd.DataFrame(rows, columns=_COLUMNS)


def scores_chart(view: View, table: pd.DataFrame, gate: float | None, limit: int = 10) -> go.Figure:
    """The best and the given candidates' scores as stacked parts, beside their relevance and the gate."""
    rows = table[(table["outcome"] == "given") | (table["score"].rank(method="first", ascending=False) <= limit)]
    places, given = list(range(len(rows))), rows["outcome"].isin(_GIVEN)
    chart = style.figure(view.t("Score, by its parts"), "", 150 + 40 * len(rows))
    for part, colour in style.colours_for(name for parts in table["parts"] for name in parts).items():
        if any(values := [parts.get(part, 0) for parts in rows["parts"]]):
            marker = {"color": colour, "opacity": [1 if each else 0.45 for each in given]}
            label = view.t(as_label(part))
            chart.add_bar(x=values, y=places, orientation="h", name=label, marker=marker, hovertemplate="%{x:.2f}")
    chart.add_scatter(
        x=rows["relevance"],
        y=places,
        xaxis="x2",
        mode="markers",
        marker={"size": 11, "color": style.ACCENT, "symbol": ["circle" if each else "circle-open" for each in given]},
        text=[
            f"{view.t(as_label(outcome))}<br>{style.hover(text)}"
            for text, outcome in rows[["content", "outcome"]].values
        ],
        hovertemplate="%{x:.2f} · %{text}<extra></extra>",
        showlegend=False,
    )
    # Each text stands above its bar. Beside it, a narrow screen would have no room left for the bar.
    for place, (content, outcome) in enumerate(rows[["content", "outcome"]].to_numpy()):
        text = style.as_text(content, _LABEL_CHARS if content.isascii() else _LABEL_CHARS // 2)
        label = f"<b>{text}</b>" if outcome in _GIVEN else f"<i>{view.t(as_label(outcome))}</i> · {text}"
        above = {"xanchor": "left", "yanchor": "bottom", "yshift": 6, "borderpad": 0}
        chart.add_annotation(xref="paper", x=0, y=place, text=label, showarrow=False, **above)
    chart.update_layout(
        barmode="relative",
        bargap=0.7,
        xaxis_domain=[0, 0.7],
        xaxis2={"domain": [0.76, 1], "range": [-0.1, 1.1], "dtick": 0.5, "title": {"text": view.t("Relevance")}},
        yaxis={"showticklabels": False, "range": [len(rows) - 0.5, -1.3], "showgrid": False},
        yaxis_zeroline=False,
    )
    if gate is not None:
        style.mark_threshold(chart, gate, view.t("Gate {value:.2f}", value=gate), axis="x2")
        chart.layout.annotations[-1].xanchor = "right"
    return chart


def _contents_then(view: View, recall: str, ids: Sequence[str]) -> dict[str, str]:
    """How these memories read at the time of a recall. Those that are gone are left out."""
    if not ids:
        return {}
    table = view.look_up(
        """SELECT m.id, coalesce((
            SELECT v.content FROM memory_versions v JOIN recall_log r ON r.id = $recall
            WHERE v.memory = m.id AND v.recorded_from <= r.at AND coalesce(v.recorded_to > r.at, true)
            ORDER BY v.valid_from > r.at, v.valid_from DESC LIMIT 1
        ), m.content) AS content FROM memories m WHERE m.id IN (SELECT value FROM json_each($ids))""",
        recall=recall,
        ids=json.dumps(ids),
    )
    return dict(table.to_numpy())


def _outcome(given: bool, relevance: float, settings: Settings, held_back: str, standing: bool, briefed: bool) -> str:
    gate = settings.recall.relevance_gate
    if given and relevance < gate and (standing or briefed):
        return "given as standing" if standing else "given in the briefing"
    if given:
        return "given"
    if held_back:
        return {"given": "given earlier", "challenged": "disputed", "twin": "repeated"}.get(held_back, held_back)
    if relevance >= gate:
        return "no room"
    return "near miss" if relevance >= gate * _NEAR_MISS else "not relevant"
