"""Judging captured memories again, and dismissing in one go those that would no longer be kept."""

from functools import partial

import streamlit as st

from memtether.models import Memory
from ui import review, show
from ui.context import hub, namespaces, t
from ui.tables import key_for

Doubts = dict[str, tuple[float, str]]  # today's confidence and reason by id, and no text, which may be erased


def panel() -> None:
    st.caption(
        t(
            "Capture improves, and learns from your reviews. See which of its memories it would not keep today. "
            "What you stored, edited, pinned or approved is left alone."
        )
    )
    key = key_for("_doubts", [str(hub().home), *namespaces()])
    with st.container(horizontal=True, gap="xsmall"):
        if st.button(t("Judge captured memories again"), "rejudge", icon=":material/refresh:"):
            with show.errors(), st.spinner(t("Judging…")):
                _judge(key)
        if ids := st.session_state.get(f"{key}_dismissed"):
            undo = show.acting(partial(_undo, key, ids))
            st.button(t("Undo"), "undo_rejudge", on_click=undo, icon=":material/undo:")
    if key not in st.session_state:
        return
    doubts: Doubts = st.session_state[key]
    active = {each.id: each for each in hub().memories(namespaces())}
    if doubted := [active[id] for id in doubts if id in active]:
        _list(key, doubted, doubts)
    else:
        show.empty(t("Nothing would be judged differently today"))


def _judge(key: str) -> None:
    doubts = {each.memory.id: (each.confidence, each.reason) for each in hub().rejudge(namespaces())}
    st.session_state[key] = doubts
    review.ticks("doubted").update(doubts)


def _list(key: str, doubted: list[Memory], doubts: Doubts) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        ticked = review.tick_all("doubted", [each.id for each in doubted])
        st.space("stretch")
        label, dismiss = t("Dismiss {n:,}", n=len(ticked)), show.acting(partial(_dismiss, key, ticked))
        st.button(label, key_for("dismiss_doubted", ticked), on_click=dismiss, type="primary", disabled=not ticked)
    body, skip = st.container(gap="xsmall"), show.pages(len(doubted), review.PAGE, "doubted_page")
    for memory in doubted[skip : skip + review.PAGE]:
        confidence, reason = doubts[memory.id]
        with body.container(border=True, horizontal=True, wrap=False):
            review.tick("doubted", memory.id)
            with st.container(gap="xxsmall"):
                review.quote(memory)
                review.facts(memory, confidence, t(reason))


def _dismiss(key: str, ids: list[str]) -> str:
    dismissed = hub().dismiss(ids)
    st.session_state[f"{key}_dismissed"] = ids
    return t("{done}: {what}", done=t("Dismissed"), what=f"{len(dismissed):,}")


def _undo(key: str, ids: list[str]) -> str:
    del st.session_state[f"{key}_dismissed"]
    return t("Taken back: {n:,}", n=len(hub().undo_review(ids)))
