"""Showing things. Stored text goes through here, `st.text`, `st.code` or a table, and never through Markdown."""

import contextlib
import html
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import Literal

import plotly.graph_objects as go
import streamlit as st
from streamlit.elements.lib.mutable_tab_container import TabContainer

from memtether.analytics.differences import Runs
from memtether.analytics.labels import translate_error
from memtether.errors import MemTetherError
from ui.context import named, t, view

Colour = Literal["blue", "violet", "green", "orange", "red", "yellow", "gray", "primary"]

TYPE_COLOURS: dict[str, Colour] = {
    "fact": "blue",
    "preference": "violet",
    "decision": "green",
    "progress": "orange",
    "constraint": "red",
}
CHART_CONFIG = {"displayModeBar": False}

_CODE_OR_PUNCTUATION = re.compile(r"(`[^`\n]+`)|([!-/:-@\[-`{-~])")


def plain(message: str) -> str:
    """An engine's message as Markdown that shows as written, but for its `code`. It may quote what a user typed."""
    escaped = _CODE_OR_PUNCTUATION.sub(lambda found: found[1] or f"\\{found[2]}", " ".join(message.split()))
    return re.sub(r"(?<=\\:)(?=\w+\\[:/])", "\u2060", escaped)  # icons and emoji are found even after unescaping


def note(*parts: str) -> None:
    """A line of small print that may hold stored text."""
    st.html(f'<small style="opacity: 0.68">{html.escape(" · ".join(filter(None, parts)))}</small>')


def heading(text: str, *, large: bool = False) -> None:
    """A title that is stored text."""
    style = f"font-weight: 600; font-size: {1.35 if large else 1}rem; overflow-wrap: anywhere"
    st.html(f'<div role="heading" aria-level="{2 if large else 3}" style="{style}">{html.escape(text)}</div>')


def labelled(lines: Sequence[tuple[str, str]]) -> None:
    """Lines of stored text, each after its label."""
    line = '<div style="margin-bottom: 0.4rem"><small style="opacity: 0.68">{}</small> {}</div>'
    body = "".join(line.format(html.escape(label), html.escape(words)) for label, words in lines)
    st.html(f'<div style="overflow-wrap: anywhere">{body}</div>')


def copyable(text: str, key: str) -> None:
    """Text with a button that copies it. The browser does that, in assets/copy.js."""
    with st.container(key=f"copyable_{key}", gap="xsmall"):
        if st.button(t("Copy"), f"copy_{key}", icon=":material/content_copy:", size="small"):
            st.toast(t("Copied."), icon=":material/check_circle:")
        st.code(text, language=None, wrap_lines=True)


def marked(runs: Runs, *, newer: bool) -> None:
    """A statement with the words that set it apart highlighted."""
    tint = "rgba(13, 148, 136, 0.28)" if newer else "rgba(219, 106, 143, 0.28)"
    mark = f'<mark style="background: {tint}; color: inherit; border-radius: 3px">{{}}</mark>'
    body = "".join(mark.format(html.escape(text)) if differs else html.escape(text) for text, differs in runs)
    st.html(f'<div style="white-space: pre-wrap; overflow-wrap: anywhere; font-size: 1.05rem">{body}</div>')


def type_badge(type: str) -> None:
    st.badge(named(type), color=TYPE_COLOURS[type])


def when(moment: datetime) -> str:
    return f"{view().local(moment):%Y-%m-%d %H:%M}"


def chart(figure: go.Figure, alt: str, key: str) -> None:
    if any(len(trace.x) for trace in figure.data):
        st.plotly_chart(figure, config=CHART_CONFIG, alt=alt, key=key)
    else:
        st.caption(t("Nothing to draw yet."))


def empty(what: str, remedy: str = "") -> None:
    """An empty state. It says so when the filter may be the cause."""
    filtered = view().namespace or view().since
    with st.container(border=True, gap="xsmall"):
        st.markdown(f":gray[:material/inbox:] **{what}**", text_alignment="center")
        widen = t("Or clear the namespace and dates in the sidebar.") if filtered and remedy else ""
        if remedy:
            st.caption(f"{remedy} {widen}", text_alignment="center")


def pages(total: int, size: int, key: str) -> int:
    """A pager, if one is needed. It stays on its page when rows come and go. Returns how many rows to skip."""
    if (last := -(-total // size)) < 2:
        return 0
    if st.session_state.get(key, 1) > last:
        st.session_state[key] = last
    return (st.pagination(last, max_visible_pages=5, key=key) - 1) * size


def tabs(labels: Sequence[str], key: str) -> Sequence[TabContainer]:
    """Tabs kept in the URL. Streamlit knows a tab by its label, so the open one is followed across languages."""
    before = st.session_state.get(f"_tabs_{key}", labels)
    if (chosen := st.session_state.get(key)) in before and chosen not in labels:
        st.session_state[key] = labels[before.index(chosen)]
    st.session_state[f"_tabs_{key}"] = labels
    return st.tabs(labels, key=key, bind="query-params")


def client_filter(clients: list[str]) -> str:
    """The chosen client, or "" for any. The choice is kept in the URL."""
    chosen = st.selectbox(
        t("Client"),
        clients,
        index=None,
        placeholder=t("Any client"),
        key="client",
        bind="query-params",
        label_visibility="collapsed",
        width=240,
    )
    return chosen or ""


def refusal(error: object) -> str:
    """An error of the engine's, in the visitor's language."""
    return plain(translate_error(str(error), st.session_state["lang"]))


@contextlib.contextmanager
def errors() -> Iterator[None]:
    """Show a refusal where it happened. Its message names the cause and the remedy."""
    try:
        yield
    except MemTetherError as error:
        st.error(refusal(error), icon=":material/error:")


@contextlib.contextmanager
def changing(done: str) -> Iterator[None]:
    """Make a change through Hub, then draw the page afresh and say so."""
    with errors():
        try:
            yield
        finally:
            view().audit.forget()  # erased text does not linger in memory
        finish(done)


def finish(done: str) -> None:
    """Draw the page afresh after a change, and say what it did."""
    st.session_state["_done"] = done
    st.rerun()


def acting(change: Callable[[], str]) -> Callable[[], None]:
    """A button's callback. It acts on what was on screen, even if the next run has no such button to report the click.

    `change` returns what it really did, which the next run says.
    """

    def act() -> None:
        audit = view().audit
        try:
            st.session_state["_done"] = change()
        except MemTetherError as error:
            st.session_state["_refused"] = str(error)
        finally:
            audit.forget()
        st.rerun()  # the whole page, also from a dialog

    return act


def until_done(key: str) -> str:
    """A key for a popover that closes once a change is made, and stays open on a refusal."""
    return f"{key}_{st.session_state.get('_changes', 0)}"


def outcome() -> None:
    """Say what came of the last change, wherever the page is scrolled to."""
    if done := st.session_state.pop("_done", None):
        st.session_state["_changes"] = st.session_state.get("_changes", 0) + 1
        st.toast(done, icon=":material/check_circle:")
    if refused := st.session_state.pop("_refused", None):
        st.error(refusal(refused), icon=":material/error:")
        st.toast(refusal(refused), icon=":material/error:", duration="long")
