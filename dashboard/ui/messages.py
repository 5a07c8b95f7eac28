"""Finding and erasing messages, and erasing what was forgotten."""

import pandas as pd
import streamlit as st

from memtether.analytics import messages
from memtether.errors import StaleVersion
from memtether.models import Erasure, Forgotten
from ui import editing, show
from ui.context import hub, t, view
from ui.selection import RowSelection
from ui.tables import key_for, table

_PAGE = 100


def listed(text: str) -> None:
    if not (ids := messages.matching_ids(view(), text)):
        show.empty(t("No messages here"), t("Search for a message's words, or for its number."))
        return
    selection = RowSelection("messages", ids)
    with st.container(horizontal=True, vertical_alignment="center"):
        selection.select_all(ids)
        st.caption(t("What you typed to your clients. Double-click a message to read all of it."))
    body = st.container()
    rows = messages.listing(view(), text, _PAGE, show.pages(len(ids), _PAGE, key_for("messages_page", [text])))
    with body:
        rows = rows.assign(message=rows["text"], at=rows["time"], number=rows["id"])
        columns = "message at source namespace conversation number"
        selection.table(rows, columns, t("Messages"), shown=15, widths={"message": 420})
    if chosen := selection.ids:
        with st.bottom, st.container(horizontal=True, vertical_alignment="center"):
            st.caption(t("{n:,} selected", n=len(chosen)), width="content")
            about = t("Erasing destroys a message and what was only suggested from it. Its memories stay.")
            editing.confirm_erasing(chosen, "messages", about, lambda: hub().erase_messages(chosen))


def forgotten(found: Forgotten) -> None:
    rows = [("memory", each.id, each.content, each.namespace) for each in found.memories]
    rows += [("message", str(each.id), each.text, each.namespace) for each in found.messages]
    if not rows:
        show.empty(t("Nothing waits to be erased"), t("What you tell a client to forget is listed here."))
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(t("You asked to have these forgotten. No model can reach them, but they are kept until erased."))
        editing.confirm_erasing(rows, "forgotten", t("It cannot be undone."), lambda: _erase(found))
    listing = pd.DataFrame(rows, columns=["kind", "id", "statement", "namespace"])
    table(listing, "statement kind namespace", t("Forgotten"), "forgotten", shown=15, widths={"statement": 520})


def _erase(shown: Forgotten) -> Erasure:
    """Erase what was on screen, unless the list has changed since."""
    namespace = view().namespace
    if hub().forgotten(namespace) != shown:
        raise StaleVersion(t("The list has changed, so nothing was erased. Read it and erase again."))
    return hub().erase_forgotten(namespace)
