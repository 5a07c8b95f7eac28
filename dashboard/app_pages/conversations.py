"""Conversations: a timeline across clients, and one conversation in full with `?episode=ID`."""

from typing import Any

import pandas as pd
import streamlit as st
from ui import conversation, show
from ui.context import hub, namespaces, place, t, view
from ui.tables import key_for

from memtether.analytics import episodes
from memtether.text import shorten

_PAGE = 20
_OUTCOME_CHARS = 200


def matching(text: str) -> tuple[pd.DataFrame, bool]:
    """The conversations that hold these words, or else those that a client would be given for them; and which."""
    rows = episodes.listing(view(), text)
    if not text or not rows.empty:
        return rows, True
    rows = episodes.listing(view())
    return rows[rows["id"].isin([each.id for each in hub().episodes(namespaces(), about=text)])], False


def timeline(rows: pd.DataFrame) -> None:
    key = key_for(f"timeline_{st.session_state.get('_opened', 0)}", rows["id"].tolist())

    def open_dot() -> None:
        for point in st.session_state[key]["selection"]["points"][:1]:
            conversation.go_to(point["customdata"][0])

    chart, about = episodes.timeline(view(), rows), t("Conversations by client. Click one to open it.")
    st.plotly_chart(chart, config=show.CHART_CONFIG, alt=about, key=key, on_select=open_dot, selection_mode="points")


def entry(row: dict[Any, Any]) -> None:
    title, recap = row["title"], row["recap"]
    if row["is_behind"]:
        episode = hub().episode(row["id"]).episode
        title, recap = episode.title, episode.text
    with st.container(border=True, horizontal=True, vertical_alignment="center", wrap=False):
        with st.container(gap="xxsmall"):
            show.heading(title or t("Untitled"))
            if outcome := conversation.outcome(title, recap):
                st.text(shorten(outcome, _OUTCOME_CHARS))
            messages = t("Messages: {n:,}", n=row["messages"])
            show.note(f"{row['ended_at']:%H:%M}", row["client"], place(row["namespace"]), messages)
        st.button(t("Open"), f"open_{row['id']}", on_click=conversation.go_to, args=(row["id"],), size="small")


def by_day(rows: pd.DataFrame) -> None:
    for day, own in rows.groupby(rows["ended_at"].dt.strftime("%Y-%m-%d"), sort=False):
        st.caption(f"**{day}**")
        for row in own.to_dict("records"):
            with show.errors():
                entry(row)


def browse() -> None:
    filters = st.container(horizontal=True)
    text = filters.text_input(
        t("Search"),
        placeholder=t("Search what was said"),
        type="search",
        key="about",
        bind="query-params",
        label_visibility="collapsed",
    ).strip()
    rows, is_literal = matching(text)
    with filters:
        client = show.client_filter(sorted(set((episodes.listing(view()) if text else rows)["client"])))
    rows = rows[rows["client"] == client] if client else rows
    if rows.empty:
        remedy = t("Try other words.") if text else t("Chat through a connected client, or import your history.")
        show.empty(t("No conversations here"), remedy)
        return
    if not is_literal:
        st.caption(t("No turn has all of those words. These are the nearest."))
    timeline(rows)
    body = st.container(gap="xsmall")
    skip = show.pages(len(rows), _PAGE, conversation.PAGER)
    with body:
        by_day(rows.iloc[skip : skip + _PAGE])


if opened := st.query_params.get("episode"):
    conversation.draw(opened)
else:
    browse()
