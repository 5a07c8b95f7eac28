"""Adding a memory, and changing one or many. Each change reports what it really did."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from memtether import Hub
from memtether.clock import as_datetime, system_clock
from memtether.errors import Forbidden, InvalidInput, NotFound, StaleVersion
from memtether.models import MEMORY_TYPES, Erasure, Memory
from ui import leftovers, show
from ui.context import Names, hub, namespaces, places, t
from ui.tables import key_for

Change = Callable[[str], Memory]


def add_button() -> None:
    with (
        st.popover(t("Add a memory"), icon=":material/add:", type="primary", key=show.until_done("adding")),
        st.form("add", border=False, width=420),
    ):
        st.text_area(t("Statement"), placeholder=t("I am allergic to peanuts."), key="new_content")
        with st.container(horizontal=True):
            st.selectbox(t("Type"), MEMORY_TYPES, None, Names(), "new_type", placeholder=t("From its wording"))
            st.selectbox(t("Namespace"), namespaces(), 0, places(), accept_new_options=True, key="new_namespace")
        st.checkbox(t("Pin it: tell every new chat, and never let it expire"), key="new_pinned")
        st.form_submit_button(t("Remember"), type="primary", key="remember", on_click=show.acting(_add))


def bulk_actions(ids: Sequence[str]) -> None:
    """Buttons that act on all of these memories. Their keys name them, so a click reaches none that was not ticked."""

    def submit(label: str, name: str, change: Callable[[], Change]) -> None:
        act = show.acting(lambda: change_each(ids, change()))
        st.form_submit_button(label, key=key_for(f"bulk_{name}", ids), on_click=act)

    def button(label: str, name: str, icon: str, change: Change) -> None:
        act = show.acting(partial(change_each, ids, change))
        st.button(label, key_for(f"bulk_{name}", ids), on_click=act, icon=f":material/{icon}:", size="small")

    def popover(label: str, name: str, icon: str) -> DeltaGenerator:
        opened = st.popover(label, icon=f":material/{icon}:", key=show.until_done(f"bulk_{name}"), size="small")
        return opened.form(f"bulk_{name}_form", border=False, width=300)

    own, given = hub(), st.session_state
    with st.bottom, st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        st.caption(t("{n:,} selected", n=len(ids)), width="content")
        button(t("Pin"), "pin", "keep", partial(own.update, pinned=True))
        button(t("Unpin"), "unpin", "keep_off", partial(own.update, pinned=False))
        with popover(t("Standing"), "standing", "campaign"):
            st.caption(t("A standing memory is given to every new conversation, whatever its topic."))
            with st.container(horizontal=True):
                submit(t("Make standing"), "stand", lambda: partial(own.update, standing=True))
                submit(t("Clear standing"), "clear", lambda: partial(_clear_standing, own))
        with popover(t("Tag"), "tag", "sell"):
            st.text_input(t("Tag"), key="new_tag")
            with st.container(horizontal=True):
                submit(t("Add"), "tag", lambda: partial(_add_tag, own, given["new_tag"].strip()))
                submit(t("Remove"), "untag", lambda: partial(_remove_tag, own, given["new_tag"].strip()))
        with popover(t("Move"), "move", "drive_file_move"):
            st.selectbox(t("Namespace"), hub().namespaces(), 0, places(), accept_new_options=True, key="move_to")
            submit(t("Move"), "move", lambda: partial(own.update, namespace=given["move_to"]))
        with popover(t("Retire"), "retire", "event_busy"):
            end_input("bulk_end")
            submit(t("Retire"), "retire", lambda: partial(own.retire, at=typed_time("bulk_end")))
        button(t("Archive"), "archive", "archive", own.archive)
        button(t("Restore"), "restore", "undo", own.restore)
        erase_button(ids, "bulk")


def change_each(ids: Sequence[str], change: Change) -> str:
    """Change memories one by one, and count those that are then different. One that is refused stops no other."""
    own, changed, refusals = hub(), 0, []
    for id in ids:
        try:
            changed += own.get(id) != change(id)
        except (Forbidden, InvalidInput, NotFound, StaleVersion) as error:
            refusals.append(error)
    done = t("Memories changed: {n:,} of {total:,}.", n=changed, total=len(ids))
    if refusals:
        raise InvalidInput(f"{done} {t('Refused: {n:,}.', n=len(refusals))} {refusals[0]}")
    return done


def for_each(ids: Sequence[str], change: Change) -> None:
    """`change_each`, from the body of a page."""
    with show.errors():
        show.finish(change_each(ids, change))


def time_input(label: str, key: str, about: str) -> None:
    """A field for `typed_time`. Streamlit's own would turn a date with no time, or a distant one, into nothing."""
    st.text_input(label, key=key, placeholder=t("YYYY-MM-DD, with or without HH:MM"), help=about)


def end_input(key: str) -> None:
    time_input(t("No longer true since"), key, t("Leave it empty for now."))


def typed_time(key: str) -> datetime | None:
    typed = st.session_state[key].strip()
    try:
        return as_datetime(typed, hub().settings.zone) if typed else None
    except InvalidInput as error:
        raise InvalidInput(t("That is not a time. Write 2026-09-16 or 2026-09-16 14:30.")) from error


def erase_button(ids: Sequence[str], place: str) -> None:
    about = t("Erasing destroys a memory with its versions, source messages and traces in logs. It cannot be undone.")
    confirm_erasing(ids, place, about, lambda: hub().erase(ids))


def confirm_erasing(
    ids: Sequence[object], place: str, about: str, erase: Callable[[], Erasure], label: str = "", *, quiet: bool = False
) -> None:
    """The keys name the rows, so a click never reaches one that was not on screen."""

    def act() -> str:
        erased = erase()
        st.query_params.pop("memory", None)
        return t("Erased. {counts}", counts=leftovers.counted(erased))

    with st.popover(
        label or t("Erase"),
        type="tertiary" if quiet else "secondary",
        icon=":material/delete:",
        key=key_for(f"{place}_erasing", ids),
        size="small",
    ):
        st.markdown(about, width=300)
        confirm = t("Erase for good") if len(ids) == 1 else t("Erase {n:,} for good", n=len(ids))
        st.button(confirm, key_for(f"{place}_erase", ids), on_click=show.acting(act), type="primary")


def _add() -> str:
    given, began = st.session_state, system_clock()
    memory = hub().remember(given["new_content"], given["new_type"], given["new_namespace"], pinned=given["new_pinned"])
    given["new_content"] = ""
    if memory.version > 1 or memory.recorded_from < began:
        return t("Already known: {text}", text=show.plain(memory.content))
    return t("Remembered. It disagrees with another memory: see Conflicts.") if memory.disputed else t("Remembered.")


def _clear_standing(own: Hub, id: str) -> Memory:
    """Clearing also keeps a memory from earning it later, so one that is not standing is left alone."""
    memory = own.get(id)
    return own.update(id, standing=False) if memory.standing else memory


def _add_tag(own: Hub, tag: str, id: str) -> Memory:
    return own.update(id, tags=[*own.get(id).tags, tag])


def _remove_tag(own: Hub, tag: str, id: str) -> Memory:
    return own.update(id, tags=[each for each in own.get(id).tags if each != tag])
