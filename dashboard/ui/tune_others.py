"""Tuning conflicts, recall and expiry."""

import streamlit as st

from memtether.analytics import growth, replay
from ui import show
from ui.context import named, t
from ui.settings import Trial, controls_and_preview, everywhere, four_tiles
from ui.tables import table

_LISTED = 200
_AHEAD_DAYS = 30


@st.fragment
@show.errors()
def conflicts_panel() -> None:
    controls, preview = controls_and_preview()
    trial = Trial()
    with controls, st.card(t("Conflicts"), caption=t("When a new statement merges, replaces, or waits for you.")):
        for key in trial.keys_under("conflicts"):
            trial.slider(key)
        trial.apply_button()
    with preview:
        if (rows := replay.conflicts(everywhere(), trial.settings, against=trial.in_force)).empty:
            show.empty(
                t("Nothing to replay yet"), t("When you say something that contradicts a memory, it shows here.")
            )
            return
        for tile, outcome in zip(four_tiles(), ("supersede", "queue", "same", "coexist"), strict=True):
            would, was = (int((rows[side] == outcome).sum()) for side in ("would", "was"))
            tile.metric(named(outcome), f"{would:,}", would - was or None, "off", border=True, height="stretch")
        about = t("The latest {n:,} logged decisions, each judged again on its own.", n=len(rows))
        with st.card(t("Your history, replayed"), caption=about):
            show.chart(replay.conflicts_chart(everywhere(), rows, trial.settings), about, "pairs")
    if not (changed := rows[rows["was"] != rows["would"]]).empty:
        with st.card(t("Would change"), caption=t("Pairs: {n:,}", n=len(changed))):
            pairs = replay.with_pairs(everywhere(), changed.head(_LISTED))
            table(
                pairs,
                "older newer was would replaces same",
                t("Would change"),
                "changed_pairs",
                widths={"older": 240, "newer": 240},
            )


@st.fragment
@show.errors()
def recall_panel() -> None:
    controls, preview = controls_and_preview()
    trial = Trial()
    with controls, st.card(t("Recall"), caption=t("What a client is given, and in which order.")):
        trial.slider("recall.relevance_gate")
        trial.slider("memory.max_inject_tokens", 4000, 20)
        trial.slider("recall.max_topical", 30, 1)
        trial.slider("recall.briefing_share")
        with st.expander(t("Ranking weights")):
            if trial.settings.recall.preset == "classic":
                st.caption(t("The classic preset has fixed weights."))
            else:
                for key in trial.keys_under("recall.weights"):
                    trial.slider(key, 3.0)
        trial.apply_button()
    with preview:
        if (rows := replay.injections(everywhere(), trial.settings, against=trial.in_force)).empty:
            show.empty(
                t("Nothing to replay yet"), t("Every recall is timed. Chat through a connected client and come back.")
            )
            return
        gained, lost = rows["gained"].map(len), rows["lost"].map(len)
        reordered = (rows["was"] != rows["would"]) & (gained + lost == 0)
        tiles = four_tiles()
        tiles[0].metric(
            t("Changed"), f"{(gained + lost > 0).sum():,}", help=t("Blocks that change"), border=True, height="stretch"
        )
        tiles[1].metric(t("Reordered"), f"{reordered.sum():,}", border=True, height="stretch")
        tiles[2].metric(t("Gained"), f"{gained.sum():,}", border=True, height="stretch")
        tiles[3].metric(t("Lost"), f"{lost.sum():,}", border=True, height="stretch")
        about = t("The latest {n:,} logged requests, each judged again on its own.", n=len(rows))
        with st.card(t("Your history, replayed"), caption=about):
            show.chart(
                replay.injections_chart(everywhere(), rows, trial.settings.recall.relevance_gate), about, "injections"
            )
    if not (changes := replay.injection_changes(everywhere(), rows)).empty:
        with st.card(t("Would change"), caption=t("Open one to see it in Recalls.")):
            columns, widths = "content change query relevance", {"content": 280, "query": 280}
            table(changes, columns, t("Would change"), "changed_blocks", opens="recall", widths=widths)


@st.fragment
@show.errors()
def expiry_panel() -> None:
    controls, preview = controls_and_preview()
    trial = Trial()
    with controls, st.card(t("Expiry"), caption=t("How long an unused memory stays in search.")):
        for key in trial.keys_under("memory.ttl_policy"):
            trial.duration(key)
        trial.apply_button()
    with preview:
        in_force = growth.expiry_calendar(everywhere())
        tried = growth.expiry_calendar(everywhere(), trial.settings) if trial.changes else in_force
        horizons = {0: t("Archived at once"), _AHEAD_DAYS: t("Within {days} days", days=_AHEAD_DAYS)}
        with st.grid(2, min_column_width=150):
            for days, label in horizons.items():
                would, was = (growth.due_within(calendar, days) for calendar in (tried, in_force))
                st.metric(label, f"{would:,}", would - was or None, "off", border=True, height="stretch")
        about = t("If none of today's memories were used again. Pinned ones never expire.")
        with st.card(t("What would be archived"), caption=about):
            show.chart(growth.expiry_chart(everywhere(), tried), about, "expiry")
    if not (rows := growth.expiring(everywhere(), _AHEAD_DAYS, trial.settings)).empty:
        with st.card(t("Archived next")):
            table(
                rows,
                "content expires_at type namespace",
                t("Archived next"),
                "due",
                opens="memory",
                widths={"content": 400},
            )
