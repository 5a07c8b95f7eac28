"""Recalls: what each client was told and why, and a playground."""

import pandas as pd
import streamlit as st
from ui import show, tables
from ui.context import hub, named, namespaces, t, view

from memtether.analytics import recalls

_PAGE = 200
_TRIED = 15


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
    if (rows := recalls.requests(view(), client, text, _PAGE, skip)).empty:
        show.empty(t("No recalls here"), t("Chat through a connected client, or try a request in the playground."))
        return st.query_params.get("recall")
    ids = rows["id"].tolist()
    key = tables.key_for("requests", ids)
    current = st.query_params.get("recall", ids[(rows["returned"] > 0).argmax()])  # the latest that gave something

    def select() -> None:
        for place in tables.selected(key):
            st.query_params["recall"] = ids[place]

    tables.table(
        rows,
        "at client query namespace returned tokens total_ms",
        t("Recalls"),
        key,
        shown=5,
        widths={"query": 360},
        on_select=select,
        selection_mode="single-row",
        selection_default={"selection": {"rows": [ids.index(current)] if current in ids else []}},
    )
    return str(current)


def scores(candidates: pd.DataFrame, gate: float | None, about: str, key: str) -> None:
    with st.card(t("Why these memories"), caption=about):
        show.chart(recalls.scores_chart(view(), candidates, gate), t("Why these memories"), key)


def block(text: str, reason: str) -> None:
    with st.card(t("The exact block that was given"), caption=show.plain(t(reason))):
        if text:
            st.code(text, language=None, wrap_lines=True)
        else:
            st.caption(t("No block. Injecting nothing is a good answer when nothing is relevant."))


def detail(id: str) -> None:
    if (found := recalls.request(view(), id)).empty:
        st.info(t("That recall is no longer in the log. Choose another."))
        return
    entry = found.iloc[0]
    with st.container(gap="xsmall"):
        show.note(entry["client"], entry["namespace"], named(entry["kind"]), show.when(entry["at"]))
        show.marked(
            [(t("(The request is not kept.)") if pd.isna(entry["query"]) else entry["query"], False)], newer=True
        )
    then = recalls.settings_then(view(), entry["config_version"])
    settings, gated = then or hub().settings, entry["kind"] in ("turn", "context")
    candidates = recalls.candidates(view(), id, settings)
    about = t("Bold ones were given. The score sets the order; relevance must pass the gate.")
    if not then:
        about += " " + t("Scored with today's settings: those of the time are not on record.")
    if not candidates.empty:
        scores(candidates, settings.recall.relevance_gate if gated else None, about, "scores")
    if gated:
        block(entry["block"], entry["reason"])
    if not candidates.empty:
        with st.card(t("Every candidate"), caption=t("Your verdict moves the memory's Q-value.")):
            buttons = {
                "useful": f":material/thumb_up: {t('Useful')}",
                "useless": f":material/thumb_down: {t('Not useful')}",
            }
            columns, widths = "content type outcome relevance score", {"outcome": 140, "useless": 110}
            click = tables.table(
                candidates, columns, t("Every candidate"), "candidates", opens="memory", buttons=buttons, widths=widths
            )
            if click:
                with show.changing(t("Noted. Its Q-value has moved.")):
                    hub().feedback(click.row["id"], float(click.button == "useful"), recall=id)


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
        candidates = recalls.tried(hub().search(text, namespaces(), _TRIED, record=False), context.hits, settings)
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
