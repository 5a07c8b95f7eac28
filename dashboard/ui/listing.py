"""Memories in a table that pages, sorts and ticks."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
import streamlit as st

from memtether.analytics import memories
from memtether.namespaces import is_project
from ui import editing, show
from ui.context import author, named, t, view
from ui.selection import RowSelection, sort_order
from ui.tables import key_for

_PAGE = 100
_FLAGS = ("pinned", "standing", "disputed", "personal")


def listed(name: str, wanted: memories.Wanted, ids: list[str], shown: int = 15) -> None:
    """The memories `ids`, which `wanted` finds. Those that only resemble its text stand apart from Select all."""
    exact = replace(wanted, similar=(), sort=sort_order(memories.SORTABLE))
    matches = memories.matching_ids(view(), exact) if wanted.similar else ids
    selection = RowSelection(name, ids)
    if matches:
        with st.container(horizontal=True, vertical_alignment="center"):
            selection.select_all(matches)
            st.caption(t("Tick rows to change them together. Click a heading to sort."))
        body = st.container()
        pager = key_for(f"{name}_page", [repr(exact), view().namespace, view().since, view().until])
        rows = memories.listing(view(), exact, _PAGE, show.pages(len(matches), _PAGE, pager))
        with body:
            _table(selection, rows, wanted, t("Memories"), memories.SORTABLE, shown)
    else:
        st.caption(t("No memory holds all of these words."))
    if len(ids) > len(matches):
        st.subheader(t("Nearest in meaning"), anchor=False)
        st.caption(t("These do not hold your words, and may be unrelated. Select all leaves them out."))
        rows = memories.listing(view(), wanted, len(ids) - len(matches), len(matches))
        _table(selection, rows, wanted, t("Nearest in meaning"), (), shown)
    if selection.ids:
        editing.bulk_actions(selection.ids)


def _table(
    selection: RowSelection[str],
    rows: pd.DataFrame,
    wanted: memories.Wanted,
    alt: str,
    sortable: Sequence[str],
    shown: int,
) -> None:
    telling = {"speaker": rows["speaker"].notna().any(), "status": not wanted.status, "namespace": not view().namespace}
    rows["author"] = rows["owner"].map(author)
    telling["author"] = view().reader is not None
    optional = " ".join(column for column, tells in telling.items() if tells)
    columns = f"content type tags {optional} source stated_at {'' if wanted.unused else 'uses q_value'}"
    rows["personal"] &= rows["namespace"].map(is_project).astype(bool)  # elsewhere it goes without saying
    flags = [[named(flag) for flag in _FLAGS if row[flag]] for row in rows.to_dict("records")]
    rows["tags"] = [[*own, *tags] for own, tags in zip(flags, rows["tags"], strict=True)]
    selection.table(rows, columns, alt, sortable=sortable, opens="memory", shown=shown, widths={"tags": 130})
