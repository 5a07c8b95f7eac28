"""Setup: import, export, clients and tokens."""

import io
from dataclasses import asdict
from functools import partial

import pandas as pd
import streamlit as st
from ui import importing, leftovers, show
from ui.context import hub, own_hub, require_permit, t, view
from ui.tables import table

from memtether.clients.connections import statuses
from memtether.demo import is_demo
from memtether.errors import Unauthorized, Unavailable
from memtether.formats.exporters import EXPORT_FORMATS
from memtether.home import find_home

_IMPORTS_SHOWN = 10
_FILES = {"jsonl": ("JSONL", "jsonl"), "markdown": ("Markdown", "md"), "csv": ("CSV", "csv")}


def export() -> None:
    chosen = st.segmented_control(
        t("Format"),
        EXPORT_FORMATS,
        default="jsonl",
        required=True,
        format_func=lambda name: _FILES[name][0],
        key="format",
    )
    about = {
        "jsonl": t("Everything, with history. It restores into an empty home."),
        "markdown": t("The active memories, for reading."),
        "csv": t("Every memory, for a spreadsheet. No cell runs as a formula."),
    }
    st.caption(about[chosen])
    source, namespace, permit = hub(), view().namespace, st.session_state["_permit"]

    def contents() -> bytes:
        if not permit():  # the click comes later, and runs no script
            raise Unauthorized("The admin token has changed. Reload the page and sign in.")
        source.export(file := io.StringIO(newline=""), chosen, namespace)
        return file.getvalue().encode()

    label = t("Export this namespace") if namespace else t("Export every namespace")
    st.download_button(label, contents, f"memtether.{_FILES[chosen][1]}", icon=":material/download:", on_click="ignore")


def undo_import(id: str) -> str:
    if importing.is_running():
        raise Unavailable(t("An import is running. Undo when it has finished."))
    importing.dismiss()
    return t("The import is undone. Removed: {counts}", counts=leftovers.counted(hub().undo_import(id)))


def past_imports() -> None:
    imports, body = hub().imports(), st.container()
    skip = show.pages(len(imports), _IMPORTS_SHOWN, "imports_page")
    unfinished = t("unfinished") if importing.is_running() else t("interrupted: import it again to resume")
    for each in imports[skip : skip + _IMPORTS_SHOWN]:
        with body.container(horizontal=True, vertical_alignment="center"):
            counts = t("messages: {messages:,}, memories: {memories:,}", messages=each.messages, memories=each.memories)
            show.note(
                each.label, each.namespace, show.when(each.started_at), counts, "" if each.finished_at else unfinished
            )
            with st.popover(t("Undo"), icon=":material/undo:", key=f"undoing_{each.id}"):
                st.markdown(t("Memories that you have since corrected, pinned or said again will stay."), width=300)
                undo = show.acting(partial(undo_import, each.id))
                st.button(t("Remove what this import added"), f"undo_import_{each.id}", on_click=undo, type="primary")


def set_paused(paused: bool) -> str:
    own_hub().configure({"extraction.paused": paused})
    home = show.plain(str(own_hub().home))
    if paused:
        return t("Capture is paused for every client of {home}.", home=home)
    return t("Capture is on again for {home}.", home=home)


def whose_clients() -> None:
    """No client talks to the demo, so these cards are about the user's own home whenever there is one."""
    if is_demo(own_hub().home):
        st.info(t("This dashboard has only the demo's home. Pausing and tokens here do not touch your own."))
    elif hub() is not own_hub():
        st.info(t("Clients, pausing and tokens below are those of your own home, not the demo's."))


def clients() -> None:
    order = ["broken", "outdated", "connected", "detected", "not found"]
    rows = pd.DataFrame(
        {
            "client": each.name,
            "state": each.state,
            "next_step": each.problem or (None if each.state == "connected" else f"memtether connect {each.id}"),
            "settings_file": str(each.path),
        }
        for each in sorted(statuses(find_home()), key=lambda each: order.index(each.state))
    )
    table(rows, "client state next_step settings_file", t("Clients"), "connections", shown=7, widths={"state": 110})
    paused = own_hub().settings.extraction.paused
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(t("Capture is paused") if paused else t("While paused, chats are not stored. Clients still recall."))
        label, icon = (t("Resume capture"), "play_arrow") if paused else (t("Pause capture"), "pause")
        switch = show.acting(partial(set_paused, not paused))
        st.button(label, "resume" if paused else "pause", on_click=switch, icon=f":material/{icon}:")


def create_token() -> str:
    given, secrets = st.session_state, st.session_state.setdefault("_secrets", {})
    name = given["token_name"].strip()
    if name not in secrets:  # or this is a second click
        options = {option: given[f"token_{option}"] for option in ("namespaces", "shared", "read_only")}
        secrets[name] = own_hub().create_token(name, **options)[1]
    return t("The token is created.")


def new_token() -> None:
    with (
        st.popover(t("New token"), icon=":material/key:", key=show.until_done("new_token")),
        st.form("token", border=False, width=380),
    ):
        st.text_input(t("Client"), placeholder="cherry-studio", key="token_name")
        st.multiselect(
            t("Namespaces"),
            own_hub().namespaces(),
            accept_new_options=True,
            placeholder=t("One of its own name"),
            key="token_namespaces",
        )
        st.checkbox(t("Also the default namespace and every project's"), key="token_shared")
        st.checkbox(t("Read only"), key="token_read_only")
        st.form_submit_button(t("Create"), type="primary", key="create_token", on_click=show.acting(create_token))


def new_secrets(secrets: dict[str, str]) -> None:
    require_permit()
    st.markdown(t("Copy the token now. It is stored only as a hash, and is not shown again."))
    for number, (name, secret) in enumerate(secrets.items()):
        st.text(name)
        show.copyable(secret, f"secret_{number}")
    st.button(t("I have copied it"), "copied", on_click=drop_secrets, type="primary")


def drop_secrets() -> None:
    st.session_state.pop("_secrets", None)
    st.rerun()  # the whole page, which closes the dialog


def tokens() -> None:
    if not (live := [asdict(token) for token in own_hub().tokens() if not token.revoked_at]):
        st.caption(t("No client has a token yet. One that uses the proxy or REST needs its own."))
        return
    rows = pd.DataFrame(live).rename(columns={"name": "client"})
    columns, buttons = "client namespaces read_only private created_at", {"revoke": t("Revoke")}
    if click := table(rows, columns, t("Client tokens"), "tokens", buttons=buttons):
        with show.changing(t("Revoked.")):
            own_hub().revoke_token(click.row["client"])


importing.last_import()
left, right = st.columns([3, 2])
with left, st.card(t("Import"), icon=":material/upload:", caption=t("Importing the same file twice adds nothing.")):
    importing.upload_form()
    past_imports()
with right, st.card(t("Export"), icon=":material/download:"):
    export()
whose_clients()
with st.card(
    t("Clients"), icon=":material/devices:", caption=t("`memtether connect --all` connects all that are detected.")
):
    clients()
card = st.card(t("Client tokens"), icon=":material/key:", caption=t("Each client sees only what its token allows."))
with card.header_extras:
    new_token()
with card:
    tokens()
if secrets := st.session_state.get("_secrets"):
    st.query_params.pop("memory", None)  # there is room for one dialog
    st.dialog(t("New token"), dismissible=False)(new_secrets)(secrets)
