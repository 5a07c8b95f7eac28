"""Who may see the dashboard: the account that started it, whoever gives the admin token, and teammates."""

import ipaddress
from collections.abc import Callable
from urllib.parse import urlsplit

import streamlit as st
from streamlit import config
from streamlit.runtime import get_instance
from streamlit.runtime.scriptrunner import get_script_run_ctx

from memtether import Hub
from memtether.engine.caller import Caller
from memtether.errors import Unauthorized
from ui import accounts

# A proxy's connection says nothing about its visitor, and the server takes the client's address from these.
_RELAYED = ("Forwarded", "X-Forwarded-For", "X-Real-IP", "X-Forwarded-Host", "X-Forwarded-Proto", "Via")


def visitor(own: Hub) -> Caller | None:
    """Who is here, or None until they have signed in."""
    if "_is_owner" not in st.session_state:
        st.session_state["_is_owner"] = _is_owner()
    return own.caller if st.session_state["_is_owner"] else holder_of(own, st.session_state.get("_token"))


def permit(own: Hub, caller: Caller | None) -> Callable[[], bool]:
    """Says, whenever and in whichever thread it is asked, whether the present visitor still has the same rights."""
    is_owner, token = st.session_state["_is_owner"], st.session_state.get("_token")
    return lambda: is_owner or (caller is not None and holder_of(own, token) == caller)


def holder_of(own: Hub, token: str | None) -> Caller | None:
    """The admin, or a teammate by a token that reaches all that is theirs. A narrower one would see more here."""
    try:
        caller = own.authenticate(token).caller
    except Unauthorized:
        return None
    return caller if caller.admin or caller.is_whole_teammate else None


def _is_owner() -> bool:
    if not _is_loopback(config.get_option("server.address")):
        return False
    if config.get_option("global.appTest"):  # run inside the caller's own process, with no server
        return True
    if any(header in st.context.headers for header in _RELAYED):
        return False
    if not _is_loopback(urlsplit(st.context.headers.get("Origin", "http://localhost")).hostname):
        return False
    # Streamlit has no public way to a visitor's port. Should this one go, everyone is asked for the token.
    run = get_script_run_ctx()
    client = get_instance().get_client(run.session_id) if run else None
    socket = getattr(client, "_websocket", None)
    if socket is None:
        return False
    ends = tuple(socket.scope["client"]), tuple(socket.scope["server"])
    return accounts.is_own(*ends) and not accounts.is_relayed(*ends)


def _is_loopback(address: str | None) -> bool:
    try:
        return address == "localhost" or ipaddress.ip_address(address or "").is_loopback
    except ValueError:  # a host name, or no address at all, which means every interface
        return False
