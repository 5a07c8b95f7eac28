"""What may still hold an erased text, shown above the page until it is erased too or closed."""

from functools import partial

import streamlit as st

from memtether.analytics import messages
from memtether.errors import NotFound
from memtether.models import Erasure, Repeat
from ui import show
from ui.context import hub, t, view

_SHOWN = 10


def counted(erasure: Erasure) -> str:
    """Say what was removed, and have the next run show what was not."""
    named = {repeat.place for repeat in erasure.repeats}
    st.session_state["_still_held_by"] = [place for place in erasure.still_held_by if place not in named]
    st.session_state["_repeats"] = [*st.session_state.get("_repeats", ()), *erasure.repeats]
    st.session_state["_repeats_home"] = hub().home
    counts = t("Memories: {memories:,}. Messages: {messages:,}.", memories=erasure.memories, messages=erasure.messages)
    return f"{counts} {t('Replies: {n:,}.', n=erasure.replies)}" if erasure.replies else counts


def draw() -> None:
    for place in st.session_state.pop("_still_held_by", ()):
        st.warning(t("The erased text may still be here: {place}", place=show.plain(place)), icon=":material/warning:")
    if st.session_state.get("_repeats_home") != hub().home:  # a message's number means another in the demo
        close()
    texts = {repeat.id: text for repeat in st.session_state.get("_repeats", ()) if (text := _text(repeat))}
    if not texts:
        return
    with st.container(border=True, gap="xsmall"):
        st.warning(t("These still say what you erased: {n:,}.", n=len(texts)), icon=":material/warning:")
        for id, text in list(texts.items())[:_SHOWN]:
            label = t("Erase this message") if isinstance(id, int) else t("Erase this memory and its sources")
            st.text(text)
            st.button(label, f"erase_repeat_{id}", on_click=show.acting(partial(_erase, id)), size="small")
        st.button(t("Leave them"), "close_repeats", on_click=close, type="tertiary")


def close() -> None:
    st.session_state.pop("_repeats", None)


def _text(repeat: Repeat) -> str | None:
    """What it says, or None once it has been erased."""
    if isinstance(repeat.id, int):
        return messages.text_of(view(), repeat.id)
    try:
        return hub().get(repeat.id).content
    except NotFound:
        return None


def _erase(id: str | int) -> str:
    erased = hub().erase_messages(id) if isinstance(id, int) else hub().erase(id)
    return t("Erased. {counts}", counts=counted(erased))
