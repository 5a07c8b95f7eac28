"""Memories: find, add and change them, one or many."""

from functools import partial
from typing import get_args

import streamlit as st
from ui import editing, listing, messages, show, tables
from ui.context import Names, hub, is_admin, is_in_person, namespaces, t, view

from memtether.analytics import memories, topics
from memtether.models import MEMORY_TYPES, Forgotten, Status

_BY_MEANING = 10
_KINDS_OF_ACTIVE = ("standing", "never_used")


def search_box() -> str:
    with st.container(horizontal=True, vertical_alignment="center"):
        text = st.text_input(
            t("Search"),
            placeholder=t("Search by words or by meaning"),
            type="search",
            icon=":material/search:",
            key="q",
            bind="query-params",
            label_visibility="collapsed",
        )
        editing.add_button()
    return text.strip()


def filters(text: str) -> memories.Wanted:
    facets = memories.facets(view())
    with st.container(horizontal=True, vertical_alignment="center"):
        types = st.pills(
            t("Type"),
            MEMORY_TYPES,
            selection_mode="multi",
            format_func=Names(),
            key="type",
            bind="query-params",
            label_visibility="collapsed",
        )
        status = st.selectbox(
            t("Status"),
            [*get_args(Status), *_KINDS_OF_ACTIVE, "pinned", "all"],
            format_func=Names(),
            key="status",
            bind="query-params",
            label_visibility="collapsed",
        )
        source, tag = (
            st.selectbox(
                label,
                facets.loc[facets["facet"] == facet, "value"].tolist(),
                index=None,
                placeholder=label,
                key=facet,
                bind="query-params",
                label_visibility="collapsed",
            )
            for facet, label in (("source", t("Any client")), ("tag", t("Any tag")))
        )
    hits = (
        hub().search(text, namespaces(), _BY_MEANING, include_archived=status != "active", record=False) if text else []
    )
    return memories.Wanted(
        status="active" if status in _KINDS_OF_ACTIVE else "" if status in ("pinned", "all") else status,
        types=types,
        source=source or "",
        tag=tag or "",
        pinned=status == "pinned",
        standing=status == "standing",
        unused=status == "never_used",
        text=text,
        similar=[hit.memory.id for hit in hits],
    )


def open_point() -> None:
    if points := st.session_state["map"]["selection"]["points"]:
        st.query_params["memory"] = points[0].get("customdata", "")


def mapped(ids: list[str]) -> None:
    if len(rows := topics.embedded(view(), ids)) < topics.FEWEST:
        show.empty(
            t("Too few indexed memories for a map"), t("It needs five. Indexing runs once the model has loaded.")
        )
        return
    about = t("{n:,} of {total:,} memories. Near points mean similar things. Click one.", n=len(rows), total=len(ids))
    with st.card(t("Topics"), caption=about), st.spinner(t("Laying out the map…")):
        figure = topics.map_chart(view(), rows)
        st.plotly_chart(
            figure, config=show.CHART_CONFIG, alt=t("Topics"), key="map", on_select=open_point, selection_mode="points"
        )
    with st.card(t("Near-duplicates")):
        if (twins := topics.near_duplicates(rows)).empty:
            st.caption(t("No two of these memories say nearly the same."))
        else:
            tables.table(twins, "content twin_content similarity", t("Near-duplicates"), "twins", opens="memory")


def found(text: str, *, as_map: bool) -> None:
    wanted = filters(text)
    if not (ids := memories.matching_ids(view(), wanted)):
        remedy = t("Add one, import your history in Setup, or loosen the search.")
        show.empty(t("No memories here"), remedy if is_admin() else t("Add one, or loosen the search."))
    elif as_map:
        mapped(ids)
    else:
        listing.listed("memories", wanted, ids)


text = search_box()
forgotten = hub().forgotten(view().namespace) if is_in_person() else Forgotten([], [])
waiting = len(forgotten.memories) + len(forgotten.messages)
panels = {
    t("List"): partial(found, text, as_map=False),
    t("Map"): partial(found, text, as_map=True),
    t("Messages"): partial(messages.listed, text),
}
if is_in_person():
    panels[t("Forgotten")] = partial(messages.forgotten, forgotten)
notice = st.container()
tabs = show.tabs(list(panels), "layout")
if waiting and not tabs[-1].open:
    notice.info(t("Forgotten but not yet erased: {n:,}. Erase them under Forgotten.", n=waiting))
for tab, panel in zip(tabs, panels.values(), strict=True):
    if tab.open:
        with tab:
            panel()
