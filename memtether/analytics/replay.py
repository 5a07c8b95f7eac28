"""What other settings would have done, by the engine's own functions.

Each logged decision is judged again on its own. What a different decision would have led to later is not modelled.
`was` is what really happened or, given settings to compare `against`, what those would have done.
"""

import json
from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from memtether.analytics import memories, style
from memtether.analytics.view import View, in_namespace, in_period
from memtether.capture.candidates import grade
from memtether.conflicts.policy import decide
from memtether.recall.ranking import Signals, rank, read_candidates
from memtether.recall.selection import select
from memtether.settings import Settings

# The latest this many are replayed, so that a slider answers in about a second.
DECISIONS, REQUESTS = 20_000, 500

_BINS = np.linspace(0, 1, 41)


def captures(view: View, settings: Settings, limit: int = DECISIONS, against: Settings | None = None) -> pd.DataFrame:
    """Logged statements, with whether each `was` captured and `would` be. A `veto` rejects at any threshold.

    `was_grade` and `would_grade` tell suggested from rejected too. `grade` is always what really happened.
    """
    table = view.look_up(
        f"""SELECT c.id AS capture, c.at, c.client, c.type, c.confidence, c.veto, c.outcome, c.memory, l.label
        FROM capture_log c LEFT JOIN capture_labels l ON l.capture = c.id
        WHERE {in_namespace("c")} AND {in_period("c.at")} ORDER BY c.id DESC LIMIT $limit""",
        limit=limit,
    )
    vetoes = [veto if isinstance(veto, str) else None for veto in table["veto"].tolist()]
    scored = list(zip(table["confidence"].tolist(), vetoes, strict=True))

    def grades(under: Settings) -> pd.Series:
        return pd.Series([grade(score, veto, under.memory) for score, veto in scored], dtype=table["outcome"].dtype)

    logged = table["outcome"].replace({"created": "active", "confirmed": "active"})
    was, would = grades(against) if against else logged, grades(settings)
    return table.assign(grade=logged, was_grade=was, would_grade=would, was=was == "active", would=would == "active")


def with_statements(view: View, rows: pd.DataFrame) -> pd.DataFrame:
    """Some rows of `captures` with their `statement`, their `reason` and their memory's `status`.

    A statement goes when its message does.
    """
    found = view.look_up(
        """SELECT c.id AS capture, substr(m.text, span_start + 1, span_end - span_start) AS statement,
            coalesce(c.veto, c.reason) AS reason, (SELECT status FROM memories WHERE id = c.memory) AS status
        FROM capture_log c LEFT JOIN messages m ON m.id = c.message
        WHERE c.id IN (SELECT CAST(value AS BIGINT) FROM json_each($ids))""",
        ids=json.dumps(rows["capture"].tolist()),
    )
    return rows.merge(found.assign(reason=found["reason"].map(view.t)), on="capture")


def captures_chart(
    view: View, replayed: pd.DataFrame, threshold: float, suggestion_threshold: float | None = None
) -> go.Figure:
    """The confidence of the statements in `captures`, by what the new thresholds do to them."""
    rows = replayed[replayed["veto"].isna()]
    suggested = ~rows["was"] & (rows["would_grade"] == "suggested")
    rest = rows[~suggested]
    chart = style.figure(view.t("Confidence (0 to 1)"), view.t("Statements"), 310)
    _add_outcomes(view, chart, rest["confidence"], rest["was"], rest["would"], view.t("Captured"), view.t("Rejected"))
    _add_histogram(chart, rows.loc[suggested, "confidence"], view.t("Suggested"), style.SERIES[3])
    _mark(view, chart, threshold, view.audit.settings.memory.confidence_threshold)
    if suggestion_threshold is not None and suggestion_threshold < threshold:
        style.mark_threshold(chart, suggestion_threshold, f"{suggestion_threshold:.2f}")
    return chart


def conflicts(view: View, settings: Settings, limit: int = DECISIONS, against: Settings | None = None) -> pd.DataFrame:
    """Logged pairs of statements, with what `was` done about each and what `would` be."""
    table = view.look_up(
        f"""SELECT at, old, new, same, replaces, old_confidence, new_confidence, imported, protected, announced,
            outcome AS was
        FROM conflict_log c WHERE {in_namespace("c")} AND {in_period("at")} ORDER BY id DESC LIMIT $limit""",
        limit=limit,
    )
    was = _decisions(table, against) if against else table["was"]
    return table.assign(was=was, would=_decisions(table, settings))


def _decisions(table: pd.DataFrame, settings: Settings) -> pd.Series:
    features = table.loc[:, "same":"announced"].to_numpy()
    would = [
        decide(
            same,
            replaces,
            old_confidence=old,
            new_confidence=new,
            imported=bool(imported),
            protected=bool(protected),
            announced=bool(announced),
            settings=settings.conflicts,
        )
        for same, replaces, old, new, imported, protected, announced in features.tolist()
    ]
    return pd.Series(would, dtype=table["was"].dtype)


def with_pairs(view: View, rows: pd.DataFrame) -> pd.DataFrame:
    """Some rows of `conflicts` with both statements. One that was merged away has no `newer` text of its own."""
    older, newer = (memories.contents(view, rows[side].tolist()) for side in ("old", "new"))
    rows = rows.assign(older=older, newer=newer)
    return rows.assign(newer=rows["newer"].where(rows["old"] != rows["new"]))


def conflicts_chart(view: View, replayed: pd.DataFrame, settings: Settings) -> go.Figure:
    """The pairs in `conflicts` by their score for replacing, and what would be done about them."""
    chart = style.figure(view.t("Score for replacing (0 to 1)"), view.t("Pairs"), 310)
    for outcome, label, colour in (
        ("coexist", view.t("Coexist"), style.MUTED),
        ("same", view.t("Same"), style.SERIES[1]),
        ("queue", view.t("Queue"), style.SERIES[3]),
        ("supersede", view.t("Supersede"), style.ACCENT),
    ):
        _add_histogram(chart, replayed.loc[replayed["would"] == outcome, "replaces"], label, colour)
    style.mark_threshold(chart, settings.conflicts.doubt_threshold, view.t("Doubt threshold"), muted=True)
    style.mark_threshold(chart, settings.conflicts.replace_threshold, view.t("Replace threshold"))
    return chart


def injections(view: View, settings: Settings, limit: int = REQUESTS, against: Settings | None = None) -> pd.DataFrame:
    """Logged requests for a block, with the ids that each `was` given and `would` be, in order.

    `gained` and `lost` are the differences, and `relevance` maps each candidate to what the gate compares.
    """
    table = view.look_up(
        f"""SELECT id, at, client, query, max_tokens, reserved_tokens, candidates,
            (SELECT json_group_object(memory, rank) FROM recall_hits WHERE recall = r.id) AS hits
        FROM recall_log r WHERE kind IN ('context', 'turn') AND {in_namespace("r")} AND {in_period("at")}
        ORDER BY at DESC LIMIT $limit""",
        limit=limit,
    )
    rows = []
    for logged in table.to_dict("records"):
        candidates, hits = read_candidates(logged["candidates"]), json.loads(logged["hits"])
        room = None if pd.isna(logged["max_tokens"]) else int(logged["max_tokens"]), logged["reserved_tokens"]
        would = _chosen(candidates, settings, *room)
        was = _chosen(candidates, against, *room) if against else sorted(hits, key=hits.get)
        gained, lost = [id for id in would if id not in was], [id for id in was if id not in would]
        rows.append((was, would, gained, lost, {each.id: each.relevance for each in candidates}))
    replayed = pd.DataFrame(rows, columns=["was", "would", "gained", "lost", "relevance"])
    return table[["id", "at", "client", "query"]].join(replayed)


def injection_changes(view: View, replayed: pd.DataFrame, limit: int = 300) -> pd.DataFrame:
    """One row for each memory that a request in `injections` would have `gained` or `lost`."""
    rows = [
        (row["id"], row["at"], row["query"], change, memory, row["relevance"].get(memory))
        for row in replayed.to_dict("records")
        for change in ("gained", "lost")
        for memory in row[change]
    ]
    table = pd.DataFrame(rows[:limit], columns=["recall", "at", "query", "change", "id", "relevance"])
    return table.assign(content=memories.contents(view, table["id"].tolist()))


def injections_chart(view: View, replayed: pd.DataFrame, gate: float) -> go.Figure:
    """The candidates in `injections` by relevance. The unchanged ones at the very bottom would dwarf the rest."""
    rows = pd.DataFrame(
        [
            (relevance, id in was, id in would)
            for was, would, candidates in replayed[["was", "would", "relevance"]].to_numpy()
            for id, relevance in candidates.items()
            if relevance >= 0.1 or (id in was) != (id in would)
        ],
        columns=["relevance", "was", "would"],
    ).astype({"relevance": float, "was": bool, "would": bool})
    chart = style.figure(view.t("Relevance (0 to 1). Below 0.1, only changes are drawn."), view.t("Candidates"), 310)
    _add_outcomes(view, chart, rows["relevance"], rows["was"], rows["would"], view.t("Given"), view.t("Left out"))
    _mark(view, chart, gate, view.audit.settings.recall.relevance_gate)
    return chart


def _chosen(candidates: Sequence[Signals], settings: Settings, max_tokens: int | None, reserved: int) -> list[str]:
    selection = select(rank(candidates, settings.recall), settings, max_tokens, reserved)
    return [each.candidate.id for each in selection.chosen]


def _add_outcomes(
    view: View, chart: go.Figure, values: pd.Series, was: pd.Series, would: pd.Series, kept: str, dropped: str
) -> None:
    _add_histogram(chart, values[was & would], kept, style.ACCENT)
    _add_histogram(chart, values[~was & would], view.t("Gained"), style.SERIES[1])
    _add_histogram(chart, values[was & ~would], view.t("Lost"), style.WARM)
    _add_histogram(chart, values[~was & ~would], dropped, style.MUTED)


def _add_histogram(chart: go.Figure, values: Sequence[float] | pd.Series, label: str, colour: str) -> None:
    counts, _ = np.histogram(values, _BINS)
    chart.add_bar(x=(_BINS[:-1] + _BINS[1:]) / 2, y=counts, name=label, marker_color=colour, hovertemplate="%{y}")
    chart.update_layout(barmode="stack", bargap=0.08, xaxis_range=[0, 1])


def _mark(view: View, chart: go.Figure, tried: float, in_force: float) -> None:
    if tried != in_force:
        style.mark_threshold(chart, in_force, view.t("In force {value:.2f}", value=in_force), muted=True)
    style.mark_threshold(chart, tried, f"{tried:.2f}")
