"""Recalls: what each client was told and why, and a playground."""

import pandas as pd
import streamlit as st
from ui import show, tables
from ui.context import hub, named, namespaces, place, t, view

from memtether.analytics import recalls

_PAGE = 200
_TRIED = 15
_GATED = ("turn", "context")


def held_request(rows: pd.DataFrame, filters: object) -> str | None:
    """The open recall. The URL holds it while new ones arrive, and it gives way to a filter that leaves it out."""
    refiltered = st.session_state.get("_recall_filters", filters) != filters
    st.session_state["_recall_filters"] = filters
    held = st.query_params.get("recall")
    if refiltered and not st.session_state["_arrived"] and held not in rows["id"].tolist():
        held = None
    if held is None and not rows.empty:
        held = rows["id"].iloc[(rows["returned"] > 0).argmax()]  # the latest that gave something
    if held is None:
        st.query_params.pop("recall", None)
    elif held != st.query_params.get("recall"):
        st.query_params["recall"] = held
    return held


def choose_request() -> str | None:
    counts = recalls.per_client(view())
    with st.container(horizontal=True):
        text = st.text_input(
            t("Search"),
            placeholder=t("Search the requests"),
            type="search",
            key="asked",
            bind="query-params",
            label_visibility="collapsed",
        ).strip()
        client = show.client_filter(counts["client"].tolist())
        total = counts.loc[counts["client"] == client, "recalls"].sum() if client else counts["recalls"].sum()
        skip = 0 if text else show.pages(int(total), _PAGE, "recalls_page")
    rows = recalls.requests(view(), client, text, _PAGE, skip)
    current = held_request(rows, (client, text, view().namespace, view().since, view().until))
    if rows.empty:
        show.empty(t("No recalls here"), t("Chat through a connected client, or try a request in the playground."))
        return current
    ids = rows["id"].tolist()
    key = tables.key_for("requests", ids)

    def select() -> None:
        for row in tables.selected(key):
            st.query_params["recall"] = ids[row]

    tables.table(
        rows,
        "query client at kind namespace returned tokens",
        t("Recalls"),
        key,
        shown=5,
        widths={"query": 280},
        on_select=select,
        selection_mode="single-row",
        selection_default={"selection": {"rows": [ids.index(current)] if current in ids else []}},
    )
    return current


def scores(candidates: pd.DataFrame, gate: float | None, about: str, key: str) -> None:
    with st.card(t("Why these memories"), caption=about):
        show.chart(recalls.scores_chart(view(), candidates, gate), t("Why these memories"), key)


def block(text: str, reason: str) -> None:
    with st.card(t("Exactly what was given"), caption=show.plain(t(reason))):
        if text:
            st.code(text, language=None, wrap_lines=True)
        else:
            st.caption(t("No block. Injecting nothing is a good answer when nothing is relevant."))


def answer(entry: pd.Series) -> None:
    """What the client got: a model reads one text, and a program gets a list."""
    if entry["block"] or (entry["kind"] in _GATED and not entry["returned"]):
        block(entry["block"], entry["reason"])
        return
    given = recalls.given(view(), entry["id"])
    with st.card(t("Exactly what was given"), caption=show.plain(t(entry["reason"]))):
        for rank, content in given[["rank", "content"]].to_numpy():
            st.text(f"{rank}. {content}")
        if gone := entry["returned"] - len(given):
            st.caption(t("Results that are no longer kept: {n:,}.", n=gone))


def verdicts(candidates: pd.DataFrame, recall: str) -> None:
    buttons = {"useful": f":material/thumb_up: {t('Useful')}", "useless": f":material/thumb_down: {t('Not useful')}"}
    with st.card(t("Every candidate"), caption=t("Your verdict moves the memory's Q-value.")):
        columns, rows = "content type outcome relevance score", candidates.assign(recall=recall)
        if click := tables.table(rows, columns, t("Every candidate"), "candidates", opens="memory", buttons=buttons):
            with show.changing(t("Noted. Its Q-value has moved.")):
                hub().feedback(click.row["id"], float(click.button == "useful"), recall=click.row["recall"])


def detail(id: str) -> None:
    if (found := recalls.request(view(), id)).empty:
        st.info(t("That recall is no longer in the log: it was too old, or held something erased. Choose another."))
        return
    entry = found.iloc[0]
    with st.container(gap="xsmall"):
        show.note(entry["client"], place(entry["namespace"]), named(entry["kind"]), show.when(entry["at"]))
        show.marked(
            [(t("(The request is not kept.)") if pd.isna(entry["query"]) else entry["query"], False)], newer=True
        )
    answer(entry)
    then = recalls.settings_then(view(), entry["config_version"])
    settings = then or hub().settings
    if (candidates := recalls.candidates(view(), id, settings)).empty:
        return
    about = t("Bold ones were given. The score sets the order; relevance must pass the gate.")
    if entry["kind"] not in _GATED:
        about = t("Bold ones were given. The score sets the order; a search has no gate.")
    if not then:
        about += " " + t("Scored with today's settings: those of the time are not on record.")
    scores(candidates, settings.recall.relevance_gate if entry["kind"] in _GATED else None, about, "scores")
    verdicts(candidates, id)


def playground() -> None:
    text = st.text_input(
        t("What would a new chat be given for this message?"),
        placeholder=t("Suggest a snack for the train"),
        key="try",
        bind="query-params",
    ).strip()
    st.caption(t("Nothing is logged or captured, and no Q-value moves."))
    if text:
        if hub().settings.embedding.model and not hub().health().model:
            st.info(t("The model has not loaded, so this matches on keywords alone."))
        context, settings = hub().context(text, namespaces(), record=False), hub().settings
        found = hub().search(text, namespaces(), _TRIED, record=False)
        briefed = {memory.id for memory in hub().standing(namespaces()).briefing}
        candidates = recalls.tried(found, context.hits, settings, briefed)
        if not candidates.empty:
            about = t("Bold ones were given. The score sets the order; relevance must pass the gate.")
            scores(candidates, settings.recall.relevance_gate, about, "tried")
        block(context.text, context.reason)


log, trial = show.tabs([t("Log"), t("Playground")], "mode")
if trial.open:
    with trial:
        playground()
else:
    with log:
        if chosen := choose_request():
            detail(chosen)
