"""History: one memory on both clocks, and the whole store at any pair of times."""

from datetime import date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import streamlit as st
from ui import show
from ui.context import hub, named, place, t, view
from ui.tables import table

from memtether.analytics import history
from memtether.analytics.differences import mark_differences
from memtether.text import shorten

_SHOWN = 8  # of each kind of difference
_CLOCKS = ("valid_at", "known_at")


def suggested(id: str | None) -> list[datetime]:
    """Where the two controls start: at a moment about which the store was wrong, if there is one."""
    moments = history.telling_moment(view(), id) if id else (view().now + timedelta(minutes=1),) * 2
    return [view().local(each).replace(tzinfo=None, second=0, microsecond=0) for each in moments]


def choose_memory() -> str | None:
    rows = history.revised(view())
    choices: dict[str, str] = dict(zip(rows["id"], rows["content"], strict=True))
    if (asked := st.query_params.get("of")) and asked not in choices:
        with show.errors():
            choices[asked] = hub().get(asked).content
    if not choices:
        return None
    labels = {id: f"{shorten(content, 110)}  ({id[:6]})" for id, content in choices.items()}

    def travel() -> None:
        st.query_params["of"] = st.session_state[key]
        st.session_state.update(zip(_CLOCKS, suggested(st.session_state[key]), strict=True))

    key, start = f"history_of_{asked}", list(choices).index(asked) if asked in choices else 0
    return st.selectbox(t("Memory"), list(choices), start, labels.__getitem__, key=key, on_change=travel)


def time_control(key: str, label: str, about: str, start: datetime) -> datetime:
    chosen = st.datetime_input(
        label, start, date(1900, 1, 1), help=about, format="YYYY-MM-DD", key=key, bind="query-params"
    )
    return chosen.replace(tzinfo=ZoneInfo(view().timezone))


def difference(row: dict[Any, Any]) -> None:
    texts = [row[side] if isinstance(row[side], str) else "" for side in ("believed", "known")]
    headings = (t("What we believed then"), t("What we now know was true then"))
    absent = (t("Not yet known"), t("No longer thought to have held"))
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
            st.badge(named(row["change"]), color="gray")
            show.type_badge(row["type"])
            show.note(place(row["namespace"]))
        for newer, (column, runs) in enumerate(zip(st.columns(2), mark_differences(*texts), strict=True)):
            with column, st.container(gap="xxsmall"):
                st.caption(headings[newer])
                if runs:
                    show.marked(runs, newer=bool(newer))
                else:
                    st.caption(absent[newer])


id = choose_memory()
start = suggested(id)
with st.container(horizontal=True):
    valid_at = time_control("valid_at", t("What was true on"), t("Valid time: when it was true"), start[0])
    known_at = time_control("known_at", t("As we believed on"), t("Recorded time: when we believed it"), start[1])
    text = st.text_input(
        t("Only memories that mention"), type="search", placeholder=t("Search"), key="about", bind="query-params"
    )
if id:
    about = t("Each rectangle is a version. Solid ones are believed today; dotted ones were given up.")
    with st.card(t("One memory on both clocks"), caption=about):
        show.chart(history.versions_chart(view(), id, (valid_at, known_at)), about, "versions")

rows = history.then_and_now(view(), valid_at, known_at, text.strip())
if rows.empty:
    show.empty(t("Nothing held at that time"), t("Choose a later time. A memory's corrections will show here."))
else:
    same = rows[rows["change"] == "unchanged"]
    if len(same) == len(rows):
        st.caption(t("No difference: nothing about that time has been corrected since."))
    for change, alike in rows.drop(same.index).groupby("change", sort=False):
        for row in alike.head(_SHOWN).to_dict("records"):
            difference(row)
        if (total := alike["alike"].iloc[0]) > _SHOWN:
            with st.expander(f"{named(str(change))} ({total:,})"):
                table(alike, "believed known type namespace", named(str(change)), f"more_{change}", opens="memory")
    if not same.empty:
        with st.expander(f"{t('Unchanged')} ({same['alike'].iloc[0]:,})", expanded=len(same) == len(rows)):
            table(same.assign(content=same["known"]), "content type namespace", t("Unchanged"), "same", opens="memory")
