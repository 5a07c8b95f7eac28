"""Conflicts: decide them, and review what was decided."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st
from ui import show
from ui.context import author, hub, is_admin, named, place, t, view
from ui.tables import key_for

from memtether.analytics import conflicts
from memtether.analytics.differences import Runs, mark_differences
from memtether.errors import StaleVersion
from memtether.text import shorten

Pair = dict[Any, Any]

_PAGE = 8
_QUOTE_CHARS = 400


def resolve(pairs: list[Pair], resolution: str, content: str | None = None) -> str:
    """Decide the pairs that were on screen, unless one has been settled or reworded since."""
    pending = {each.id: each for each in hub().conflicts(sorted({pair["namespace"] for pair in pairs}))}
    for pair in pairs:
        if (now := pending.get(pair["id"])) is None:
            raise StaleVersion(t("That conflict was already settled elsewhere, so nothing was changed."))
        if (now.old.version, now.new.version) != (pair["old_version"], pair["new_version"]):
            raise StaleVersion(t("One of those memories has just changed, so nothing was decided. Read it again."))
    ids = [pair["id"] for pair in pairs]
    done = [hub().resolve(ids[0], resolution, content)] if len(ids) == 1 else hub().resolve_all(ids, resolution)
    st.session_state["_resolved"] = [each.id for each in done]
    return t("Conflicts resolved: {n:,}.", n=len(done))


def undo(ids: list[str]) -> str:
    st.session_state.pop("_resolved", None)
    undone = hub().undo_all(ids)
    pending = {each.id for each in hub().conflicts(sorted({each.namespace for each in undone}))}
    return t("Undone. Pending again: {n:,}.", n=sum(each.id in pending for each in undone))


def button(label: str, key: str, change: Callable[[], str], **look: Any) -> None:
    st.button(label, key, on_click=show.acting(change), **look)


def statement(pair: Pair, side: str, label: str, runs: Runs) -> None:
    with st.container(gap="xsmall"):
        with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
            st.badge(label, color="primary" if side == "new" else "gray")
            show.type_badge(pair[f"{side}_type"])
            if pair[f"{side}_by_model"]:
                st.badge(t("A model's words"), color="yellow")
        show.marked(runs, newer=side == "new")
        confidence = t("confidence {value:.2f}", value=pair[f"{side}_confidence"])
        show.note(author(pair[f"{side}_owner"]), pair[f"{side}_source"], show.when(pair[f"{side}_at"]), confidence)
        for message in hub().sources(pair[side])[-1:]:
            if message.text.strip(".。 ") != pair[f"{side}_content"].strip(".。 "):
                show.note(t("From the message “{text}”", text=shorten(message.text, _QUOTE_CHARS)))


def statements(pair: Pair) -> None:
    older, newer = mark_differences(pair["old_content"], pair["new_content"])
    if pair["retiring"]:
        statement(pair, "old", t("A model asks to retire this"), older)
        return
    left, right = st.columns(2)
    with left:
        statement(pair, "old", t("Older"), older)
    with right:
        statement(pair, "new", t("Newer"), newer)


def is_models_challenge(pair: Pair) -> bool:
    return bool(pair["retiring"] or (pair["new_by_model"] and not pair["old_by_model"]))


def meanwhile(pair: Pair) -> str:
    """What clients are told while a pair is pending."""
    if (first := author(pair["old_owner"])) != author(pair["new_owner"]):
        return t("Until {name} decides, clients are given both.", name=first)
    if pair["doubtful"]:
        return t("Both may be true. Until you decide, clients are given both.")
    if is_models_challenge(pair):
        return t("Until you decide, clients are given your own words.")
    if pair["new_starts_at"] > view().now:
        return t("Until the newer comes into force, clients are given the older.")
    return t("Until you decide, clients are given the newer.")


def choices(pair: Pair) -> bool:
    """The ways to decide a pair. Returns whether it is ticked."""
    id = pair["id"]
    is_sure = not pair["doubtful"] and not is_models_challenge(pair)
    labels = {"keep_new": t("Keep newer"), "keep_old": t("Keep older"), "keep_both": t("Keep both")}
    if pair["retiring"]:
        labels = {"keep_new": t("Retire"), "keep_old": t("Keep")}
    if is_anothers := not is_admin() and pair["old_owner"] != hub().caller.owner:
        del labels["keep_new"]
    likeliest = "keep_new" if is_sure else "keep_both" if pair["doubtful"] else None
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        for resolution, label in labels.items():
            type = "primary" if resolution == likeliest else "secondary"
            button(label, f"{resolution}_{id}", partial(resolve, [pair], resolution), type=type)
        if pair["retiring"] or is_anothers:
            return False
        merge_form(pair)
        return st.checkbox(t("Select"), is_sure, key=f"tick_{id}", persist_state="session")


def merge_form(pair: Pair) -> None:
    id = pair["id"]
    merge = show.acting(lambda: resolve([pair], "merge", st.session_state[f"merged_{id}"]))
    with st.popover(t("Merge"), key=f"merging_{id}"), st.form(f"merge_form_{id}", border=False, width=420):
        st.text_area(t("One statement that replaces both"), hub().get(pair["new"]).content, key=f"merged_{id}")
        st.form_submit_button(t("Merge"), type="primary", key=f"merge_{id}", on_click=merge)


def verdict(pair: Pair) -> None:
    outcome = named(pair["resolution"])
    if pair["retiring"]:
        outcome = t("Retire") if pair["resolution"] == "keep_new" else t("Keep")
    if pair["resolved_by"] == "auto":
        decider = t("Replaced without asking")
    elif view().reader:
        decider = t("Decided in {client}", client=pair["resolved_by"])
    elif pair["by_model"]:
        decider = t("Recorded by the model in {client}, as your answer", client=pair["resolved_by"])
    else:
        decider = t("Decided by you, in {client}", client=pair["resolved_by"])
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        button(t("Undo"), f"undo_{pair['id']}", partial(undo, [pair["id"]]), icon=":material/undo:")
        st.badge(outcome, color="gray")
        show.note(decider, show.when(pair["resolved_at"]))


def cards(state: conflicts.State, total: int) -> list[Pair]:
    """One page of conflicts. Returns those that are ticked."""
    body, ticked = st.container(), []
    rows = conflicts.listing(view(), state, _PAGE, show.pages(total, _PAGE, f"{state}_page"))
    for pair in rows.to_dict("records"):
        with body.container(border=True, key=f"conflict_{pair['id']}"):
            statements(pair)
            why = place(pair["namespace"]), t(pair["reason"]), t("score {value:.2f}", value=pair["score"])
            show.note(*why, meanwhile(pair) if state == "pending" else "")
            if state != "pending":
                verdict(pair)
            elif choices(pair):
                ticked.append(pair)
    return ticked


def decide_ticked(pairs: list[Pair]) -> None:
    ids = [pair["id"] for pair in pairs]
    label = t("Decide the {n:,} ticked on this page", n=len(ids))
    with st.popover(label, icon=":material/done_all:", key=key_for("deciding", ids), disabled=not ids):
        for resolution, label in (("keep_new", t("Keep every newer one")), ("keep_both", t("Keep both of each"))):
            change = partial(resolve, pairs, resolution)
            button(label, key_for(f"all_{resolution}", ids), change, width="stretch", disabled=not ids)


counts = conflicts.counts(view())
names: dict[conflicts.State, str] = {"pending": t("Pending"), "automatic": t("Automatic"), "decided": t("Decided")}
about = {
    "pending": t("Waiting for you: {n:,}.", n=counts["pending"]),
    "automatic": t("Replaced without asking, because the newer came later: {n:,}.", n=counts["automatic"]),
    "decided": t("Decided: {n:,}.", n=counts["decided"]),
}
for state, tab in zip(names, show.tabs(list(names.values()), "state"), strict=True):
    if not tab.open:
        continue
    with tab:
        top = st.container(horizontal=True, vertical_alignment="center")
        top.caption(about[state])
        if not counts[state]:
            show.empty(t("No conflicts here"), t("When you say something that contradicts a memory, it shows here."))
        ticked = cards(state, counts[state])
        with top:
            if last := st.session_state.get("_resolved"):
                button(t("Undo the last decision"), "undo_last", partial(undo, last), icon=":material/undo:")
            if state == "pending" and counts[state] > 1:
                decide_ticked(ticked)
