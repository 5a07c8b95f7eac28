"""Sliders for settings, applying them, and reverting."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from memtether.analytics import View, recalls
from memtether.analytics.losses import losses
from memtether.clock import system_clock
from memtether.errors import StaleVersion
from memtether.home.config import describe_settings
from memtether.settings import Settings, duration_micros
from ui import show
from ui.context import hub, named, t, view

_TTLS = ("7d", "14d", "30d", "60d", "90d", "180d", "365d", "730d", "1825d", "never")
_CHANGES_SHOWN = 20


class Trial:
    """The settings being tried. Each slider is named after its key, so the URL carries the trial."""

    def __init__(self) -> None:
        self.in_force = hub().settings
        self._described: dict[str, tuple[Any, str]] = describe_settings(self.in_force)
        self.changes: dict[str, object] = {}

    @property
    def settings(self) -> Settings:
        return self.in_force.changed(self.changes)

    def keys_under(self, section: str) -> list[str]:
        return [key for key in self._described if key.startswith(f"{section}.")]

    def slider(self, key: str, top: float = 1.0, step: float = 0.01) -> None:
        value, meaning = self._follow(key)
        kind = type(step)
        bounds = kind(0), kind(max(top, value)), kind(value), step
        self._note(key, st.slider(_label(key), *bounds, help=t(meaning), key=key, bind="query-params"))

    def duration(self, key: str) -> None:
        value, meaning = self._follow(key)
        options = sorted({*_TTLS, value}, key=lambda each: (each == "never", duration_micros(each), each))
        self._note(key, st.select_slider(_label(key), options, value, help=t(meaning), key=key, bind="query-params"))

    def apply_button(self) -> None:
        """What the trial would do, and the button that does it."""
        if not self.changes:
            st.caption(t("These are the settings in force. Move one to see what it would change."))
            return
        apply = _preview(self.changes, t("Applied. Running processes follow at once; Changes can revert it."))
        with st.container(horizontal=True):
            st.button(t("Apply"), type="primary", icon=":material/check:", on_click=apply, key="apply")
            in_force = {key: self._described[key][0] for key in self.changes}
            st.button(t("Reset"), type="tertiary", on_click=move_sliders, args=(in_force,), key="reset")

    def _follow(self, key: str) -> tuple[Any, str]:
        """A setting's value and meaning. Its slider follows when the setting is changed elsewhere."""
        value, meaning = self._described[key]
        if st.session_state.get(f"_in_force_{key}", value) != value:
            st.session_state[key] = value
        elif key not in st.session_state:
            _put_back(key)
        st.session_state[f"_in_force_{key}"] = value
        return value, meaning

    def _note(self, key: str, value: object) -> None:
        value = round(value, 6) if isinstance(value, float) else value
        left_at()[key] = value
        if value != self._described[key][0]:
            self.changes[key] = value


def left_at() -> dict[str, object]:
    """Where the tab and each slider last were."""
    left: dict[str, object] = st.session_state.setdefault("_trial", {})
    return left


def resume_trial() -> None:
    """On coming back to the page. Streamlit strips the trial from the URL that Back returns to."""
    if st.session_state["_arrived"] and left_at():
        st.session_state["_resuming"] = True
        st.rerun()  # in the run that Back starts, the URL overrules whatever is set here
    if st.session_state.pop("_resuming", False):
        for key in left_at():
            _put_back(key)


def _put_back(key: str) -> None:
    if key in left_at() and key not in st.query_params:
        st.session_state[key] = left_at()[key]


def move_sliders(values: Mapping[str, object]) -> None:
    st.session_state.update(values)


def everywhere() -> View:
    """A setting holds in every namespace, so its preview does too. A fragment's view is as old as its page."""
    return replace(view(), namespace=None, now=system_clock())


def controls_and_preview() -> tuple[DeltaGenerator, DeltaGenerator]:
    """Side by side, or one above the other where that would be cramped."""
    if view().namespace:
        st.caption(t("Settings hold in every namespace, so this covers them all."))
    grid = st.grid(3, min_column_width=270)
    return grid.cell(), grid.cell(column_span=2)


def four_tiles() -> list[DeltaGenerator]:
    """Places for figures, in one row or in two of two."""
    halves = st.grid(2, min_column_width=240)
    left, right = (halves.grid(2, min_column_width=100, row_height=116) for _ in range(2))
    return [left, left, right, right]


def change_log() -> None:
    if (changes := recalls.changes_of_settings(view(), _CHANGES_SHOWN)).empty:
        show.empty(t("No setting has been changed"))
    for row in changes.to_dict("records"):
        with st.container(border=True):
            with st.container(horizontal=True, vertical_alignment="center"):
                with st.container(gap="xsmall"):
                    show.note(show.when(row["at"]), row["client"])
                    moves = (f"{key}: {row['previous'][key]} → {value}" for key, value in row["values"].items())
                    st.text("\n".join(moves))
                revert = show.acting(partial(_revert, row["change"], row["previous"]))
                ask = partial(_ask_to_revert, row["change"])
                st.button(
                    t("Revert"),
                    icon=":material/undo:",
                    on_click=revert if _only_numbers(row["previous"]) else ask,
                    key=f"revert_{row['change']}",
                )
            if st.session_state.get("_reverting") == (row["change"], changes["change"].iloc[0]):
                _confirm_revert(row["previous"])


def _only_numbers(values: Mapping[str, object]) -> bool:
    """Thresholds and weights remove nothing and expose nothing, so they need no confirmation."""
    return all(type(value) in (int, float) for value in values.values())


def _revert(change: int, previous: Mapping[str, object]) -> str:
    if not hub().config_diff(previous):
        return t("These values are in force already.")
    hub().revert_config(change)
    return t("Reverted.")


def _ask_to_revert(change: int | None) -> None:
    """The question lapses with the next change of settings, such as its own."""
    st.session_state["_reverting"] = change, recalls.changes_of_settings(view(), 1)["change"].iloc[0]


def _confirm_revert(previous: Mapping[str, object]) -> None:
    if not hub().config_diff(previous):
        st.caption(t("These values are in force already."))
        return
    apply = _preview(previous, t("Reverted."))
    with st.container(horizontal=True):
        st.button(t("Apply"), type="primary", icon=":material/check:", on_click=apply, key="apply")
        st.button(t("Cancel"), type="tertiary", on_click=_ask_to_revert, args=(None,), key="cancel")


def _preview(changes: Mapping[str, object], done: str) -> Callable[[], None]:
    """Show the diff of config.yaml and what would go at once. Returns the callback that does that much and no more."""
    lines = [line for line in hub().config_diff(changes).splitlines()[2:] if not line.startswith("@@")]
    st.code("\n".join(["# config.yaml", *lines]), language="diff", wrap_lines=True)
    shown = losses(everywhere(), changes)
    if going := [f"- {named(what)}: **{count:,}**" for what, count in shown.items() if count]:
        after = t("Changing the setting back does not undo this. Archived memories can be restored in Memories.")
        st.warning("\n\n".join([t("At once, in all namespaces:"), "\n".join(going), after]))
    elif shown:
        st.caption(t("Nothing is overdue, so nothing is archived or deleted now."))

    def apply() -> str:
        if any(count > shown[what] for what, count in losses(everywhere(), changes).items()):
            raise StaleVersion(t("More is overdue than the preview showed, so nothing was changed. Look again."))
        hub().configure(changes)
        hub().keep_house()
        return done

    return show.acting(apply)


def _label(key: str) -> str:
    return named(key.rpartition(".")[2])
