"""Reviewing suggestions: one at a time by keyboard, or many at once."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal

import streamlit as st

from memtether.analytics.inbox import in_message
from memtether.clock import to_micros
from memtether.errors import MemTetherError
from memtether.models import MEMORY_TYPES, Memory
from memtether.text import shorten
from ui import show
from ui.context import Names, hub, named, namespaces, place, t, view
from ui.tables import key_for

Verdict = Literal["approve", "standing", "dismiss"]

PAGE = 10
_CARD_MARGIN, _ROW_MARGIN, _QUOTE_CHARS = 300, 90, 70
_FOCUS_EDITOR = """<script>{
    const focus = tries => {
        const box = document.querySelector(".st-key-inbox_editor textarea");
        if (!box?.value) return tries && setTimeout(focus, 50, tries - 1);  // it is drawn before it has its text
        box.focus();
        box.setSelectionRange(box.value.length, box.value.length);
    };
    focus(200);
}</script>"""


@st.fragment
def queue() -> None:
    with show.errors():
        waiting = _in_period(hub().suggestions(namespaces()))
        _status(len(waiting))
        if not waiting:
            show.empty(
                t("Nothing to review"), t("When you say something that may be worth keeping, it is offered here.")
            )
            return
        _card(waiting)
        if len(waiting) > 1:
            _list(waiting)


def dismissed() -> None:
    found = _in_period(hub().suggestions(namespaces(), dismissed=True))
    if not found:
        show.empty(t("Nothing is dismissed"), t("What you turn down is listed here, and is not suggested again."))
    body, skip = st.container(gap="xsmall"), show.pages(len(found), PAGE, "dismissed_page")
    for memory in found[skip : skip + PAGE]:
        with body.container(border=True, gap="xxsmall"):
            quote(memory)
            with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
                bring_back = show.acting(partial(_bring_back, memory.id))
                st.button(t("Bring back"), f"back_{memory.id}", on_click=bring_back, size="small")
                facts(memory)


def quote(memory: Memory, margin: int = _ROW_MARGIN) -> None:
    """A statement, marked within its message if that is still kept."""
    said = hub().sources(memory.id)
    runs = in_message(memory.content, said[-1].text, margin) if said else []
    if any(is_statement for _, is_statement in runs):
        show.marked(runs, newer=True)
        return
    show.marked([(memory.content, True)], newer=True)
    if runs:
        show.note(t("From the message “{text}”", text=runs[0][0]))


def facts(memory: Memory, confidence: float | None = None, reason: str = "") -> None:
    score = t("confidence {value:.2f}", value=memory.confidence if confidence is None else confidence)
    show.note(named(memory.type), place(memory.namespace), memory.source, show.when(memory.valid_from), score, reason)


def tick(name: str, id: str) -> None:
    """A row's checkbox. Ticks are kept by id, so they hold across pages and never pass to another row."""

    def toggle() -> None:
        change = ticks(name).add if st.session_state[key] else ticks(name).discard
        change(id)

    key = f"{name}_tick_{id}"
    st.session_state[key] = id in ticks(name)
    st.checkbox(t("Select"), key=key, on_change=toggle, label_visibility="collapsed")


def tick_all(name: str, ids: Sequence[str]) -> list[str]:
    """The checkbox for every row, on every page. Returns those that are ticked."""

    def toggle() -> None:
        st.session_state[f"_ticks_{name}"] = set(ids) if st.session_state[key] else set()

    key, ticked = f"{name}_all", [id for id in ids if id in ticks(name)]
    st.session_state[key] = len(ticked) == len(ids)
    st.checkbox(t("Select all {n:,}", n=len(ids)), key=key, on_change=toggle)
    return ticked


def ticks(name: str) -> set[str]:
    ticked: set[str] = st.session_state.setdefault(f"_ticks_{name}", set())
    return ticked


def _in_period(memories: list[Memory]) -> list[Memory]:
    since, until = (to_micros(moment, hub().settings.zone) for moment in (view().since, view().until))
    later = [each for each in memories if since is None or to_micros(each.valid_from) >= since]
    return [each for each in later if until is None or to_micros(each.valid_from) < until]


def _status(waiting: int) -> None:
    """One line of constant height, so that the card below it never moves under the pointer."""
    done, refused = st.session_state.pop("_reviewed", ""), st.session_state.pop("_review_refused", "")
    if not (waiting or done or _undoable()):
        return
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        show.note(t("Waiting: {n:,}", n=waiting), done or t("Ignore them, and they lapse by themselves."))
        undo = _noting(_undo)
        st.button(t("Undo"), "undo", on_click=undo, icon=":material/undo:", disabled=not _undoable(), shortcut="U")
    if refused:
        st.error(show.refusal(refused), icon=":material/error:")


def _card(waiting: list[Memory]) -> None:
    """The suggestion that the keys act on. Each button names it, so a key never reaches one that was not on screen."""
    ids = [each.id for each in waiting]
    place = ids.index(held) if (held := st.session_state.get("_current")) in ids else 0
    memory, following = waiting[place], ids[(place + 1) % len(ids)]
    st.session_state["_current"], st.session_state["_following"] = memory.id, ids[place + 1 :] + ids[:place]
    with st.container(border=True, key="inbox_card"):
        with st.container(gap="xsmall"):
            quote(memory, _CARD_MARGIN)
            facts(memory)
        if st.session_state.get("_editing") == memory.id:
            _editor(memory)
            return
        with st.container(horizontal=True, gap="xsmall"):
            actions: list[tuple[str, str, Callable[[], None]]] = [
                ("A", t("Approve"), _noting(partial(_decide, "approve", [memory.id]))),
                ("D", t("Dismiss"), _noting(partial(_decide, "dismiss", [memory.id]))),
                ("S", t("Make standing"), _noting(partial(_decide, "standing", [memory.id]))),
                ("E", t("Edit"), partial(st.session_state.update, _editing=memory.id)),
                ("J", t("Next"), partial(st.session_state.update, _current=following)),
                ("K", t("Previous"), partial(st.session_state.update, _current=ids[place - 1])),
            ]
            for key, label, act in actions:
                kind: Literal["primary", "secondary"] = "primary" if key == "A" else "secondary"
                st.button(label, f"{key}_{memory.id}", on_click=act, type=kind, shortcut=key)


def _editor(memory: Memory) -> None:
    def approve() -> str:
        content, kind, standing = (st.session_state[f"{name}_{memory.id}"] for name in ("words", "kind", "told"))
        kept = hub().approve(memory.id, content, type=kind, standing=standing or None)
        del st.session_state["_editing"]
        return _record([memory], [kept], t("Approved"))

    with st.container(key="inbox_editor"), st.form(f"edit_{memory.id}", border=False):
        st.text_area(t("Statement"), memory.content, key=f"words_{memory.id}")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            place = MEMORY_TYPES.index(memory.type)
            st.selectbox(t("Type"), MEMORY_TYPES, place, format_func=Names(), key=f"kind_{memory.id}", width=180)
            st.checkbox(t("Make standing"), key=f"told_{memory.id}")
        with st.container(horizontal=True, gap="xsmall"):
            st.form_submit_button(t("Approve"), type="primary", on_click=_noting(approve), key="approve_edited")
            st.form_submit_button(t("Cancel"), on_click=st.session_state.pop, args=("_editing", None), shortcut="Esc")
        st.html(_FOCUS_EDITOR, unsafe_allow_javascript=True)


def _list(waiting: list[Memory]) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        ticked = tick_all("waiting", [each.id for each in waiting])
        st.space("stretch")
        labels: dict[Verdict, str] = {
            "approve": t("Approve {n:,}", n=len(ticked)),
            "dismiss": t("Dismiss {n:,}", n=len(ticked)),
            "standing": t("Make {n:,} standing", n=len(ticked)),
        }
        for verdict, label in labels.items() if ticked else ():
            st.button(label, key_for(f"bulk_{verdict}", ticked), on_click=_noting(partial(_decide, verdict, ticked)))
    body, skip = st.container(gap="xsmall"), show.pages(len(waiting), PAGE, "waiting_page")
    for memory in waiting[skip : skip + PAGE]:
        with body.container(border=True, horizontal=True, wrap=False):
            tick("waiting", memory.id)
            with st.container(gap="xxsmall"):
                quote(memory)
                facts(memory)


def _noting(change: Callable[[], str]) -> Callable[[], None]:
    """A callback that reruns only the queue, and tells of its outcome there: fifty toasts would bury the page."""

    def act() -> None:
        audit = view().audit
        try:
            st.session_state["_reviewed"] = change()
        except MemTetherError as error:
            st.session_state["_review_refused"] = str(error)
        finally:
            audit.forget()

    return act


def _decide(verdict: Verdict, ids: list[str]) -> str:
    """Only what still waits is decided: a key may be pressed twice before the page is drawn again."""
    wanted = set(ids)
    waiting = [each for each in hub().suggestions(namespaces()) if each.id in wanted]
    if not waiting:
        return t("That was already decided.")
    if verdict == "dismiss":
        return _record(waiting, hub().dismiss([each.id for each in waiting]), t("Dismissed"))
    standing = verdict == "standing" or None
    kept = [hub().approve(each.id, standing=standing) for each in sorted(waiting, key=lambda each: each.valid_from)]
    return _record(waiting, kept, t("Approved"))


def _record(decided: list[Memory], results: list[Memory], done: str) -> str:
    """Move on, keep the way back, and say what came of it."""
    ids = {each.id for each in decided}
    _undoable().append([each.id for each in reversed(results) if each.id in ids])
    ticks("waiting").difference_update(ids)
    if st.session_state.get("_current") in ids:
        st.session_state["_current"] = next((id for id in st.session_state["_following"] if id not in ids), None)
    if len(results) > 1:
        return t("{done}: {what}", done=done, what=f"{len(results):,}")
    return t("{done}: {what}", done=_outcome(results[0], ids) or done, what=shorten(results[0].content, _QUOTE_CHARS))


def _outcome(memory: Memory, decided: set[str]) -> str:
    if memory.id not in decided:
        return t("Already known")
    if memory.status == "superseded":
        return t("Kept as history, since you said otherwise later")
    if memory.disputed:
        return t("Approved, and waiting in Conflicts")
    return t("Approved as standing") if memory.standing else ""


def _undoable() -> list[list[str]]:
    """The ids of each decision so far, in the home that is shown."""
    decisions: list[list[str]] = st.session_state.setdefault(f"_decisions_{hub().home}", [])
    return decisions


def _undo() -> str:
    if not (ids := _undoable() and _undoable().pop()):
        return t("There is nothing to take back: it was already known.")
    undone = hub().undo_review(ids)
    st.session_state["_current"] = ids[0]
    return t("Taken back: {n:,}", n=len(undone))


def _bring_back(id: str) -> str:
    return t("Taken back: {n:,}", n=len(hub().undo_review(id)))
