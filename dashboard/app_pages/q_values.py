"""Q-values: which memories prove useful."""

import pandas as pd
import streamlit as st
from ui import listing, show
from ui.context import t, view
from ui.tables import table

from memtether.analytics import memories, usefulness
from memtether.text import shorten


def one_memory(movers: pd.DataFrame) -> None:
    labels = {id: f"{shorten(text, 90)}  ({id[:6]})" for id, text in zip(movers["id"], movers["content"], strict=True)}
    id = st.selectbox(
        t("Memory"),
        list(labels),
        format_func=labels.__getitem__,
        key="of_q",
        bind="query-params",
        label_visibility="collapsed",
    )
    type = movers.loc[movers["id"] == id, "type"].iloc[0]
    show.chart(usefulness.steps_chart(view(), id, type), t("Q-value"), "steps_chart")
    steps = usefulness.steps(view(), id)[::-1]
    table(steps, "at cause q_after client query", t("Steps"), "steps", shown=7)


if (movers := usefulness.movers(view())).empty:
    show.empty(t("No Q-value has moved"), t("Mark memories useful or not in Recalls. Clients that use one do so too."))
else:
    about = t("Every memory starts at 0.5. Being useful raises it; being corrected or marked not useful lowers it.")
    with st.card(t("Rated memories, by type"), caption=about):
        show.chart(usefulness.by_type_chart(view()), t("Rated memories, by type"), "by_type")
    sides = (("risers", t("Risers"), movers["moved"] > 0), ("fallers", t("Fallers"), movers["moved"] < 0))
    for column, (key, label, chosen) in zip(st.columns(2), sides, strict=True):
        with column, st.card(label):
            table(movers[chosen], "content moved", label, key, opens="memory", shown=6, widths={"content": 230})
    with st.card(t("The event behind each step")):
        one_memory(movers)

wanted = memories.Wanted(unused=True)
if unused := memories.matching_ids(view(), wanted):
    with st.card(t("Never used"), caption=t("Active memories that no client was ever given: {n:,}.", n=len(unused))):
        listing.listed("unused", wanted, unused, shown=10)
