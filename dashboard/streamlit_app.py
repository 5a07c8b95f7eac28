"""MemTether's dashboard: `streamlit run dashboard`."""

import streamlit as st
from ui import drawer, frame, show
from ui.context import is_admin, t
from ui.frame import ASSETS

_OWNERS_PAGES = ("growth", "tuning", "setup")

# The icon is our own file: for a Material icon, the browser would ask Google.
st.set_page_config(page_title="MemTether", page_icon=str(ASSETS / "icon.svg"), layout="wide")
st.logo(str(ASSETS / "logo.svg"), icon_image=str(ASSETS / "icon.svg"), size="large")
filters = st.sidebar.container()
frame.choose_language()


def page(name: str, title: str, icon: str, about: str) -> st.Page:
    return st.Page(f"app_pages/{name}.py", title=title, icon=f":material/{icon}:", help=about)


sections = {
    "": [page("overview", t("Overview"), "home", t("What your AI clients know, and what needs your attention."))],
    t("Govern"): [
        page(
            "inbox", t("Inbox"), "inbox", t("Things you said that may be worth keeping. No model is told them unasked.")
        ),
        page("conversations", t("Conversations"), "forum", t("What you did in each client, ready to carry on.")),
        page("memories", t("Memories"), "neurology", t("Everything that is remembered, and where it came from.")),
        page("history", t("History"), "history", t("What we believed then, beside what we now know was true.")),
        page("conflicts", t("Conflicts"), "compare_arrows", t("Statements that disagree. You decide which holds.")),
    ],
    t("Audit"): [
        page("recalls", t("Recalls"), "manage_search", t("What each client was told, and why.")),
        page("q_values", t("Q-values"), "trending_up", t("Which memories prove useful, and which never do.")),
        page("growth", t("Growth"), "database", t("How the store grows, and what will be archived next.")),
        page("latency", t("Latency"), "speed", t("How long recall takes, and where the time goes.")),
    ],
    t("Configure"): [
        page("projects", t("Projects"), "folder", t("The repositories and folders that have a memory of their own.")),
        page("people", t("People"), "group", t("Teammates, what is shared with them, and everyone's devices.")),
        page("tuning", t("Tuning"), "tune", t("Move a setting and see your own history replayed under it.")),
        page("setup", t("Setup"), "cable", t("Import, export, clients and their tokens.")),
    ],
}
if not is_admin():
    sections = {
        name: [each for each in pages if each.url_path not in _OWNERS_PAGES] for name, pages in sections.items()
    }
current = st.navigation(sections, expanded=True)
st.set_page_config(page_title=f"{current.title} · MemTether")

with show.errors():
    frame.require_sign_in()
    frame.open_view(filters)
    frame.add_scripts([each for section in sections.values() for each in section])
    frame.header(current)
    current.run()
    drawer.open_from_url()
