"""One memory in full, in a drawer that any page opens with `?memory=ID`."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any

import streamlit as st

from memtether.analytics import history, memories, usefulness
from memtether.errors import InvalidInput, MemTetherError
from memtether.models import MEMORY_TYPES, STANDING_REASONS, UNBELIEVED, Memory
from memtether.namespaces import is_project
from ui import editing, show
from ui.context import Names, hub, is_admin, named, place, places, t, view
from ui.tables import table

_FLAGS = ("pinned", "standing", "disputed", "private", "personal")
_SOURCES_SHOWN = 20


def open_from_url() -> None:
    if id := st.query_params.get("memory"):
        st.dialog(t("Memory"), width="medium", position="right", on_dismiss=_close)(_drawer)(id)


def _close() -> None:
    st.query_params.pop("memory", None)


def _drawer(id: str) -> None:
    with show.errors():
        memory = hub().get(id)
        _summary(memory)
        with st.container(horizontal=True, gap="xsmall"):
            _actions(memory)
            if _may_change(memory):
                editing.erase_button([memory.id], "drawer")
        if memory.status in UNBELIEVED:
            _sources(memory)
            return
        tabs = st.tabs([t("Sources"), t("Given to"), t("Versions"), t("Q-value"), t("Edit")])
        for tab, draw in zip(tabs, (_sources, _deliveries, _versions, _q_value, _edit), strict=True):
            with tab:
                draw(memory)


def _may_change(memory: Memory) -> bool:
    return is_admin() or memory.author is None


def _summary(memory: Memory) -> None:
    with st.container(horizontal=True, gap="xsmall"):
        show.type_badge(memory.type)
        for flag in (memory.status, *(name for name in _FLAGS if getattr(memory, name))):
            st.badge(named(flag), color="gray")
    show.marked([(memory.content, False)], newer=True)
    show.note(
        place(memory.namespace),
        t("said by {name}", name=memory.author) if memory.author else "",
        t("written by {client}", client=memory.source),
        t("true since {time}", time=show.when(memory.valid_from)),
        t("until {time}", time=show.when(memory.valid_to)) if memory.valid_to else "",
        t("confidence {value:.2f}", value=memory.confidence),
        t("Q-value {value:.2f}", value=memory.q_value),
        *(f"#{tag}" for tag in memory.tags),
        *(f"{name}: {value}" for name, value in memory.attributes.items()),
        memory.id,
    )
    if memory.standing_reason:
        st.caption(t("Why it is standing: {reason}", reason=t(STANDING_REASONS[memory.standing_reason])))


def _actions(memory: Memory) -> None:
    """A button's key names what it does, so a click is never taken for its opposite after a change elsewhere."""

    def button(label: str, name: str, icon: str, change: Callable[[str], Memory], done: str) -> None:
        act = show.acting(lambda: done if hub().get(memory.id) != change(memory.id) else t("Nothing was changed."))
        st.button(label, f"{name}_{memory.id}", on_click=act, icon=f":material/{icon}:", size="small")

    update, saved = hub().update, t("Saved.")
    if memory.status == "suggested":
        button(t("Approve"), "approve", "check", hub().approve, t("Remembered."))
    elif memory.status != "active" and _may_change(memory):
        button(t("Restore"), "restore", "undo", hub().restore, t("Restored."))
    if memory.status in UNBELIEVED:
        return
    if memory.standing:
        button(t("Clear standing"), "clear", "campaign", partial(update, standing=False), saved)
    else:
        button(t("Make standing"), "stand", "campaign", partial(update, standing=True), saved)
    if not _may_change(memory):
        return
    if memory.pinned:
        button(t("Unpin"), "unpin", "keep_off", partial(update, pinned=False), saved)
    else:
        button(t("Pin"), "pin", "keep", partial(update, pinned=True), saved)
    if is_project(memory.namespace) and memory.personal:
        button(t("Share"), "share", "group", partial(update, personal=False), saved)
    elif is_project(memory.namespace) and memory.author is None:
        button(t("Keep personal"), "unshare", "person", partial(update, personal=True), saved)
    if memory.status == "active":
        _retire_form(memory)


def _retire_form(memory: Memory) -> None:
    def retire() -> str:
        after = hub().retire(memory.id, editing.typed_time("end"), expected_version=memory.version)
        if after.version == memory.version:
            return t("Nothing was changed.")
        return t("It holds until the time you gave.") if after.status == "active" else t("Retired.")

    with (
        st.popover(t("Retire"), icon=":material/event_busy:", key=show.until_done("retiring"), size="small"),
        st.form("retire_form", border=False, clear_on_submit=True, width=300),
    ):
        editing.end_input("end")
        st.form_submit_button(t("Retire"), type="primary", key="retire", on_click=show.acting(retire))


def _sources(memory: Memory) -> None:
    messages = hub().sources(memory.id)
    for message in messages[-_SOURCES_SHOWN:]:
        with st.container(border=True, gap="xsmall"):
            who = t("The assistant's reply") if message.role == "assistant" else message.speaker or ""
            show.note(message.source, show.when(message.time), who, message.conversation)
            st.text(message.text)
    if len(messages) > _SOURCES_SHOWN:
        st.caption(t("The latest {shown:,} of {total:,}.", shown=_SOURCES_SHOWN, total=len(messages)))
    if not messages and memory.author and view().reader:
        st.caption(t("Only its author reads the messages that it came from."))
    elif not messages:
        st.caption(t("No message is kept for it: it was added directly, or its messages are past their retention."))


def _deliveries(memory: Memory) -> None:
    if (rows := memories.deliveries(view(), memory.id)).empty:
        st.caption(t("No logged recall has given it to a client."))
    else:
        table(rows, "at client query", t("Given to"), "deliveries", opens="recall", shown=14)


def _versions(memory: Memory) -> None:
    columns = "version content valid_from valid_to recorded_from recorded_to"
    table(history.versions(view(), memory.id), columns, t("Versions"), "drawer_versions", widths={"content": 240})
    st.page_link(
        "app_pages/history.py",
        label=t("See it on both clocks"),
        icon=":material/history:",
        query_params={"of": memory.id},
    )
    table(memories.edits(view(), memory.id), "at action client", t("Edits"), "edits")


def _q_value(memory: Memory) -> None:
    if (rows := usefulness.steps(view(), memory.id)).empty:
        st.caption(t("Its Q-value has not moved. Being useful moves it; being shown does not."))
    else:
        show.chart(usefulness.steps_chart(view(), memory.id, memory.type), t("Q-value"), "drawer_q")
        table(rows[::-1], "at cause client reward q_after", t("Steps"), "drawer_steps")


def _edit(memory: Memory) -> None:
    # What was on screen is what the user edited, even if the memory has changed since.
    seen = st.session_state.get("_editing")
    base: Memory = seen if seen and seen.id == memory.id and st.session_state.get("save") else memory
    st.session_state["_editing"] = base
    with st.form("edit", border=False):
        content = st.text_area(t("Statement"), base.content)
        since = f"since_{base.id}_{base.version}"
        editing.time_input(t("True since"), since, t("Leave it empty if the old wording was wrong all along."))
        with st.container(horizontal=True):
            type = st.selectbox(t("Type"), MEMORY_TYPES, MEMORY_TYPES.index(base.type), format_func=Names())
            known = list(dict.fromkeys([base.namespace, *hub().namespaces()]))
            namespace = st.selectbox(t("Namespace"), known, 0, places(), accept_new_options=True)
        tags = st.multiselect(t("Tags"), base.tags, base.tags, accept_new_options=True, placeholder=t("Add a tag"))
        if st.form_submit_button(t("Save"), type="primary", key="save"):
            with show.errors():
                edited = {"type": type, "namespace": namespace, "tags": tags}
                show.finish(_save(base, content, editing.typed_time(since), edited))


def _save(base: Memory, content: str, since: datetime | None, edited: dict[str, Any]) -> str:
    before = after = hub().get(base.id)
    if content != base.content or since:
        after = hub().correct(base.id, content, since, expected_version=base.version)
    if changed := {name: value for name, value in edited.items() if value != getattr(base, name)}:
        try:
            after = hub().update(base.id, **changed)
        except MemTetherError as error:
            if after == before:
                raise
            st.session_state["_editing"] = after
            raise InvalidInput(f"{t('The statement was saved, but nothing else.')} {error}") from error
    return t("Nothing was changed.") if after == before else t("Saved.")
