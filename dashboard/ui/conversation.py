"""One conversation in full: its recap, its turns, what it taught and was told, and a hand-off."""

from functools import partial

import pandas as pd
import streamlit as st

from memtether.analytics import episodes
from memtether.episodes.recap import parts, unlabelled
from memtether.errors import InvalidInput, NotFound
from memtether.models import Episode, EpisodeDetail, EpisodeTurn, Erasure
from ui import editing, show
from ui.context import hub, place, t, view
from ui.tables import table

PAGER = "conversations_page"

_LISTS_CHOICES = ("about", "client", PAGER)
_AVATARS = {"user": ":material/person:", "assistant": ":material/smart_toy:"}
_TURNS_A_PAGE, _BLOCKS_A_PAGE = 30, 10
_LONG_CHARS, _LONG_LINES, _LONG_PIXELS = 1200, 16, 340


def go_to(id: int) -> None:
    """Streamlit forgets a widget that is not drawn, so the list's search and page are kept for the way back."""
    given = st.session_state
    given["_listed_by"] = {key: given[key] for key in _LISTS_CHOICES if key in given}
    given["_opened"] = given.get("_opened", 0) + 1
    st.query_params["episode"] = str(id)


def outcome(title: str, recap: str) -> str:
    """A recap's last word, unless that only repeats the title."""
    last = unlabelled(recap.rpartition("\n")[2])
    return "" if title.rstrip("…").casefold() in last.casefold() else last


def draw(id: str) -> None:
    st.button(t("All conversations"), "back", on_click=_go_back, icon=":material/arrow_back:", type="tertiary")
    try:
        detail = hub().episode(int(id))
    except (ValueError, InvalidInput, NotFound):
        st.info(t("There is no such conversation: it was erased, or its turns are past their retention."))
        return
    _heading(detail.episode)
    _recap(detail)
    panels = {t("Transcript"): _turns, t("Learned"): _learned, t("Was told"): _told, t("Hand-off"): _handoff}
    for tab, panel in zip(show.tabs(list(panels), "part"), panels.values(), strict=True):
        if tab.open:
            with tab, show.errors():
                panel(detail)


def _go_back() -> None:
    st.query_params.pop("episode", None)
    st.session_state.pop("_recap_base", None)
    st.session_state.update(st.session_state.pop("_listed_by", {}))


def _heading(episode: Episode) -> None:
    started, ended = show.when(episode.started), show.when(episode.ended)
    period = started if started == ended else f"{started} – {ended.removeprefix(started[:11])}"
    flags = [t("Private") if episode.private else "", t("Edited by you") if episode.edited else ""]
    with st.container(gap="xxsmall"):
        show.heading(episode.title or t("Untitled"), large=True)
        show.note(episode.source, place(episode.namespace), period, *flags, t("episode {id}", id=episode.id))


def _recap(detail: EpisodeDetail) -> None:
    episode, base = detail.episode, st.session_state.get("_recap_base")
    with st.container(border=True, gap="xsmall"):
        if base and base.id == episode.id:
            _edit(base)
            return
        show.labelled(parts(episode.text, chinese=view().language == "zh"))
        with st.container(horizontal=True, gap="xsmall"):
            edit = partial(st.session_state.update, _recap_base=episode)
            st.button(t("Edit the recap"), "edit_recap", on_click=edit, icon=":material/edit:", size="small")
            if episode.edited:
                undo = show.acting(partial(_undo_edit, episode.id))
                st.button(t("Undo my edit"), "undo_edit", on_click=undo, icon=":material/undo:", size="small")
            about = t("This destroys its recap, its turns, and the memories said nowhere else. It cannot be undone.")
            erase = partial(_erase_all, episode.id)
            editing.confirm_erasing([episode.id], "episode", about, erase, t("Erase the conversation"))


def _edit(base: Episode) -> None:
    """`base` is what was on screen. A conversation that goes on meanwhile does not wipe what is being typed."""

    def save() -> str:
        typed = {"title": st.session_state["recap_title"], "text": st.session_state["recap_text"]}
        if changed := {name: value for name, value in typed.items() if value.strip() != getattr(base, name)}:
            hub().update_episode(base.id, **changed)
        del st.session_state["_recap_base"]
        return t("Saved.") if changed else t("Nothing was changed.")

    with st.form("recap", border=False):
        st.text_input(t("Title"), base.title, key="recap_title")
        st.text_area(t("Recap"), base.text, height="content", key="recap_text")
        st.caption(t("Later turns leave alone what you change. Empty a field to have it written for you again."))
        with st.container(horizontal=True):
            st.form_submit_button(t("Save"), type="primary", key="save_recap", on_click=show.acting(save))
            st.form_submit_button(t("Cancel"), key="cancel_recap", on_click=st.session_state.pop, args=("_recap_base",))


def _undo_edit(id: int) -> str:
    hub().update_episode(id, title="", text="")
    return t("The recap is written from the turns again.")


def _erase_all(id: int) -> Erasure:
    erased = hub().erase_episode(id)
    _go_back()
    return erased


def _turns(detail: EpisodeDetail) -> None:
    body = st.container(gap="xsmall")
    skip = show.pages(len(detail.turns), _TURNS_A_PAGE, f"turns_page_{detail.episode.id}")
    with body:
        for turn in detail.turns[skip : skip + _TURNS_A_PAGE]:
            _turn(turn)
    if not any(turn.role == "assistant" for turn in detail.turns):
        st.caption(t("No reply is kept: none was heard, or they are past their retention."))


def _turn(turn: EpisodeTurn) -> None:
    if turn.role == "user":
        speaker, erase = turn.speaker or t("You"), hub().erase_messages
        about = t("This destroys the message and the replies to it. Memories that it stated stay.")
    else:
        speaker, erase, about = t("Assistant"), hub().erase_replies, t("This destroys the reply.")
    is_long = len(turn.text) > _LONG_CHARS or turn.text.count("\n") > _LONG_LINES
    with st.chat_message(turn.role, avatar=_AVATARS[turn.role]), st.container(gap="xxsmall"):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            show.note(speaker, show.when(turn.time))
            editing.confirm_erasing([turn.id], f"{turn.role}_turn", about, partial(erase, turn.id), quiet=True)
        with st.container(height=_LONG_PIXELS if is_long else "content", border=False):
            st.text(turn.text)


def _learned(detail: EpisodeDetail) -> None:
    if not detail.memories:
        st.caption(t("No memory came from it. A request that carries it on is still given its recap and passages."))
        return
    rows = pd.DataFrame([(each.id, each.content, each.type, each.status) for each in detail.memories])
    rows.columns = pd.Index(["id", "content", "type", "status"])
    table(rows, "content type status", t("Learned"), "learned", opens="memory", wraps=True)


def _told(detail: EpisodeDetail) -> None:
    if not detail.blocks:
        st.caption(t("The log holds no block that it was given."))
    body = st.container(gap="small")
    skip = show.pages(len(detail.blocks), _BLOCKS_A_PAGE, f"blocks_page_{detail.episode.id}")
    for block in detail.blocks[skip : skip + _BLOCKS_A_PAGE]:
        with body.container(gap="xxsmall"):
            with st.container(horizontal=True, vertical_alignment="center"):
                show.note(show.when(block.time), t(block.reason))
                st.page_link("app_pages/recalls.py", label=t("Open this recall"), query_params={"recall": block.recall})
            st.code(block.text, language=None, wrap_lines=True)


def _handoff(detail: EpisodeDetail) -> None:
    id = detail.episode.id
    st.caption(t("Paste this into any chat. `memtether handoff --episode {id}` prints the same.", id=id))
    show.copyable(hub().handoff(episode=id), "handoff")
    if not (rows := episodes.deliveries(view(), id)).empty:
        st.subheader(t("Carried on by"), anchor=False)
        rows = rows.fillna({"query": t("(The request is not kept.)")})
        table(rows, "query client at", t("Carried on by"), "carried_on", opens="recall", wraps=True)
