"""What surrounds every page: the language, the token gate, the filter and the heading."""

import json
import threading
from datetime import date, datetime, time, timedelta
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from memtether.analytics import View, overview
from memtether.analytics.labels import LANGUAGES
from memtether.demo import build_demo, demo_home, is_demo
from memtether.home import find_home
from ui import access, leftovers, show
from ui.context import open_home, own_hub, t, view

ASSETS = Path(__file__).parents[1] / "assets"

_TRANSLATED_CHOICES = ("type", "status", "by", "measure", "stage", "new_type")
_BUILDING_DEMO = threading.Lock()


def choose_language() -> None:
    st.sidebar.segmented_control(
        "Language",
        list(LANGUAGES),
        default="zh" if (st.context.locale or "").startswith("zh") else "en",
        format_func=LANGUAGES.__getitem__,
        required=True,
        on_change=_relabel,
        key="lang",
        bind="query-params",
        label_visibility="collapsed",
        width="stretch",
    )


def keep_theme(pages: list[st.Page]) -> None:
    script = (ASSETS / "theme.js").read_text(encoding="utf-8")
    paths = json.dumps([page.url_path for page in pages])
    st.sidebar.html(f"<script>{script}shareTheme({paths});</script>", unsafe_allow_javascript=True)


def require_admin() -> None:
    """Stop here unless the visitor is the owner or has given the admin token."""
    own = open_home(find_home()).hub
    st.session_state["_permit"] = permit = access.permit(own)
    if permit():
        return
    with st.container(horizontal_alignment="center"), st.form("sign_in", width=460):
        st.subheader(t("Sign in"), anchor=False)
        st.caption(t("This memory is private. Its owner gets the token with `memtether config http.access_token`."))
        token = st.text_input(t("Admin token"), type="password", key="token_given").strip()
        if st.form_submit_button(t("Sign in"), type="primary"):
            if access.is_admin_token(own, token):
                st.session_state["_token"] = token
                st.rerun()
            st.error(t("That is not the admin token. A client's token does not open the dashboard."))
    st.stop()


def open_view(sidebar: DeltaGenerator) -> None:
    """Draw the filter, and make it this run's view."""
    filters = sidebar.container()
    hub, audit = open_home(_chosen_home(sidebar))
    namespace = filters.selectbox(
        t("Namespace"), hub.namespaces(), index=None, placeholder=t("All namespaces"), key="ns", bind="query-params"
    )
    zone = own_hub().settings.zone
    today = datetime.now(zone).date()
    days = filters.date_input(
        t("Dates"),
        [],
        min_value=date(1900, 1, 1),
        max_value=today + timedelta(days=1),
        format="YYYY-MM-DD",
        quick_select_options={t("Last {n} days", n=n): (today - timedelta(days=n - 1), today) for n in (7, 30, 90)},
        key="dates",
        bind="query-params",
    )
    since, until = (*(datetime.combine(day, time(), zone) for day in days), None, None)[:2]
    until = until and until + timedelta(days=1)
    st.session_state["_view"] = View(audit, namespace, since, until, zone.key, st.session_state["lang"])


def header(page: st.Page) -> None:
    st.session_state["_arrived"] = st.session_state.get("_page") != page.url_path
    st.session_state["_page"] = page.url_path
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            st.title(page.title, anchor=False)
            st.caption(page.help)
        if is_demo(view().audit.home):
            st.badge(t("Demo: a fictional person"), icon=":material/science:", color="gray")
    show.outcome()
    leftovers.draw()


def show_demo() -> None:
    st.session_state["demo"] = True


def _relabel() -> None:
    """The browser holds a choice by its label, so it is told the choice again in the new language."""
    chosen = [key for key in (*st.query_params, *_TRANSLATED_CHOICES) if key in st.session_state]
    st.session_state.update({key: st.session_state[key] for key in chosen})


def _chosen_home(sidebar: DeltaGenerator) -> Path:
    """The user's own home, or the demo beside it."""
    own = find_home()
    demo = demo_home(own)
    offered = demo != own and (is_demo(demo) or overview.is_empty(View(open_home(own).audit)))
    if not offered or not sidebar.toggle(t("Show the demo"), key="demo", bind="query-params"):
        return own
    bar, label = st.empty(), t("Playing six fictional months through the engine…")

    def advance(done: int, total: int) -> None:
        bar.progress(done / total, label)

    with st.spinner(t("Loading the model. The first time, it is downloaded.")), _BUILDING_DEMO:
        build_demo(demo, advance)
    bar.empty()
    return demo
