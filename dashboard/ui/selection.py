"""Ticking rows. A selection is held by id, so it follows its rows across pages, sorting and changes to the store."""

from collections.abc import Collection, Sequence
from typing import Any, Generic, TypeVar

import pandas as pd
import streamlit as st

from ui.context import t
from ui.tables import key_for, table

Id = TypeVar("Id", str, int)


class RowSelection(Generic[Id]):
    def __init__(self, name: str, listed: Sequence[Id]) -> None:
        """`listed` is every row on offer. One that has left the list is no longer ticked."""
        self._name = name
        self._listed: Sequence[Id] = listed
        self._ticked: set[Id] = st.session_state.setdefault(f"_ticked_{name}", set())
        self._ticked.intersection_update(listed)

    @property
    def ids(self) -> list[Id]:
        return [id for id in self._listed if id in self._ticked]

    def select_all(self, ids: Sequence[Id]) -> None:
        """A box that is ticked for as long as all of these are, beside the count of what is."""
        key = key_for(f"{self._name}_all", ids)

        def toggle() -> None:
            if st.session_state[key]:
                self._ticked.update(ids)
            else:
                self._ticked.clear()

        st.session_state[key] = self._ticked.issuperset(ids)
        st.checkbox(t("Select all {n:,}", n=len(ids)), key=key, on_change=toggle)

    def table(
        self, rows: pd.DataFrame, columns: str, alt: str, *, sortable: Collection[str] = (), **options: Any
    ) -> None:
        """Some of the rows, with their ticks. A click on a `sortable` heading puts the order in the URL."""
        ids, sort = rows["id"].tolist(), sort_order(sortable)
        key = key_for(f"{self._name}_{sort}", ids)

        def follow() -> None:
            clicked = st.session_state[key]["selection"]
            if not clicked.get("columns"):
                self._ticked.difference_update(ids)
                self._ticked.update(ids[place] for place in clicked["rows"])
            elif (column := clicked["columns"][0]) in sortable:
                st.query_params["sort"] = f"-{column}" if sort == column else column

        places = [place for place, id in enumerate(ids) if id in self._ticked]
        drawn = st.session_state.get(key, {}).get("selection", {})
        if sorted(drawn.get("rows", [])) != places or drawn.get("columns"):
            st.session_state[key] = {"selection": {"rows": places, "columns": []}}
        # With columns selectable the browser does no sorting of its own, which would cover only this page.
        modes = ["multi-row", "single-column"]
        table(rows, columns, alt, key, sort=sort, on_select=follow, selection_mode=modes, **options)


def sort_order(sortable: Collection[str]) -> str:
    """The column that the URL sorts by, after a minus sign for the greatest first."""
    sort = st.query_params.get("sort", "")
    return sort if sort.removeprefix("-") in sortable else ""
