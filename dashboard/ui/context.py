"""The home, visitor, filter and language of the present visit."""

import atexit
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, cast

import streamlit as st

from memtether import Hub
from memtether.analytics import Audit, View
from memtether.analytics.labels import as_label, translate
from memtether.home import find_home


class Opened(NamedTuple):
    hub: Hub
    audit: Audit

    def close(self) -> None:
        self.audit.close()
        self.hub.close()


@st.cache_resource(show_spinner=False, on_release=Opened.close)
def open_home(home: Path) -> Opened:
    """One Hub and one Audit for all visitors. The model loads behind the first paint."""
    hub = Hub.open(home, client="dashboard", model="background")
    opened = Opened(hub, Audit(home))
    hub.start_worker()
    atexit.register(opened.close)
    return opened


def own_hub() -> Hub:
    """The user's own home, even while the demo is shown."""
    require_permit()
    return as_visitor(open_home(find_home()).hub)


def is_admin() -> bool:
    """Whether the visitor is the home's owner, and not a teammate."""
    return not st.session_state.get("_teammate")


def is_in_person() -> bool:
    """Whether the visitor has a person's rights. A token that was made for a program has fewer."""
    return is_admin() or hub().caller.device is not None


def as_visitor(hub: Hub) -> Hub:
    return hub if is_admin() else hub.authenticate(st.session_state["_token"])


def require_permit() -> None:
    """Fragments, dialogs and callbacks run without the sign-in, so each way to the data checks the visitor again."""
    if not st.session_state["_permit"]():
        st.rerun()


def view() -> View:
    require_permit()
    return cast(View, st.session_state["_view"])


def hub() -> Hub:
    return as_visitor(open_home(view().audit.home).hub)


def namespaces() -> list[str]:
    """The namespaces that the filter covers."""
    return [chosen] if (chosen := view().namespace) else hub().namespaces()


def places() -> Callable[[str], str]:
    """Gives a namespace its label, which for a project is its name. It can be called outside a script run."""
    labels: dict[str, str] = st.session_state["_places"]
    return lambda namespace: labels.get(namespace, namespace)


def place(namespace: str) -> str:
    return places()(namespace)


def author(owner: object) -> str:
    """Who said a row of a table, if the home has teammates. Its owner's own rows name nobody."""
    if view().reader is None:
        return ""
    return owner if isinstance(owner, str) else view().audit.settings.name


def t(text: str, /, **values: object) -> str:
    """A label in the visitor's language."""
    return translate(text, st.session_state["lang"], **values)


class Names:
    """Gives an identifier, such as a type or a status, its label. It can be called outside a script run."""

    def __init__(self) -> None:
        self._language = st.session_state["lang"]

    def __call__(self, name: str) -> str:
        return translate(as_label(name), self._language)


def named(name: str) -> str:
    return Names()(name)
