"""Tuning capture's two thresholds, by replay and by the user's own marks."""

import pandas as pd
import streamlit as st

from memtether.analytics import calibration, replay
from memtether.models import Status
from memtether.settings import MemorySettings
from ui import show
from ui.context import Names, hub, t
from ui.settings import Trial, controls_and_preview, everywhere, four_tiles, move_sliders
from ui.tables import Click, table

_THRESHOLD = "memory.confidence_threshold"
_LISTED = 200
_GRADES = {"active": "captured", "suggested": "suggested", "rejected": "rejected"}


@st.fragment
@show.errors()
def panel() -> None:
    controls, preview = controls_and_preview()
    trial = Trial()
    about = t("How sure capture must be to keep a statement, and to suggest it.")
    with controls, st.card(t("Capture"), caption=about):
        trial.slider(_THRESHOLD)
        trial.slider("memory.suggestion_threshold")
        trial.apply_button()
    tried = trial.settings.memory
    with preview:
        if (rows := replay.captures(everywhere(), trial.settings, against=trial.in_force)).empty:
            show.empty(t("Nothing to replay yet"), t("Import your history in Setup, or connect a client."))
            return
        _figures(rows)
        about = t("The latest {n:,} logged decisions, each judged again on its own.", n=len(rows))
        with st.card(t("Your history, replayed"), caption=about):
            chart = replay.captures_chart(everywhere(), rows, tried.confidence_threshold, tried.suggestion_threshold)
            show.chart(chart, about, "captures")
        with st.card(t("What your marks suggest")):
            _suggestion(tried.confidence_threshold)
    _statements(rows, tried)


def _figures(rows: pd.DataFrame) -> None:
    would, was = (int((rows[side] == "suggested").sum()) for side in ("would_grade", "was_grade"))
    tiles = four_tiles()
    tiles[0].metric(t("Captured"), f"{rows['would'].sum():,}", border=True, height="stretch")
    tiles[1].metric(t("Suggested"), f"{would:,}", would - was or None, "off", border=True, height="stretch")
    tiles[2].metric(t("Gained"), f"{(rows['would'] & ~rows['was']).sum():,}", border=True, height="stretch")
    tiles[3].metric(t("Lost"), f"{(rows['was'] & ~rows['would']).sum():,}", border=True, height="stretch")


def _suggestion(threshold: float) -> None:
    marked = calibration.labels(everywhere())
    if not (best := calibration.suggest(marked)):
        st.caption(
            t(
                "Mark at least {n} statements below as keep and {n} as junk, and a threshold is suggested. So far: "
                "{keep} keep, {junk} junk.",
                n=calibration.FEWEST_LABELS,
                keep=marked["keep"].sum(),
                junk=(~marked["keep"]).sum(),
            )
        )
        return
    show.chart(calibration.curve_chart(everywhere(), marked, threshold), t("What your marks suggest"), "curve")
    st.caption(
        t("At {threshold:.2f}: precision {precision:.0%}, recall {recall:.0%}, on {labels} marks.", **best._asdict())
    )
    label = t("Try {value:.2f}", value=best.threshold)
    st.button(label, on_click=move_sliders, args=({_THRESHOLD: best.threshold},), key="try_suggested")


def _statements(rows: pd.DataFrame, tried: MemorySettings) -> None:
    changed = rows[rows["was_grade"] != rows["would_grade"]]
    groups = {} if changed.empty else {"would_change": changed}
    groups["close_calls"] = rows[rows["veto"].isna()]
    groups |= {name: rows[rows["grade"] == grade] for grade, name in _GRADES.items()}
    about = t("Junk also dismisses a statement's memory, and a second click undoes it. Rescue stores a statement.")
    with st.card(t("Statements"), caption=about):
        group = st.segmented_control(
            t("Statements"),
            list(groups),
            default=next(iter(groups)),
            required=True,
            format_func=Names(),
            label_visibility="collapsed",
            wrap=True,
        )
        distance = (groups[group]["confidence"] - tried.confidence_threshold).abs()
        listed = replay.with_statements(everywhere(), rows.loc[distance.nsmallest(_LISTED).index])
        if (listed := listed.dropna(subset="statement")).empty:
            st.caption(t("No such statement is among the messages that are kept."))
        elif click := _list(listed, group):
            _act(click)


def _list(listed: pd.DataFrame, group: str) -> Click | None:
    mark = (listed["label"] != "none").map({True: "keep", False: "junk"}).where(listed["label"].notna())
    stored = listed["status"].notna() & ~listed["status"].isin(["suggested", "dismissed"])
    names = Names()
    moves = listed["was_grade"].map(_GRADES).map(names) + " → " + listed["would_grade"].map(_GRADES).map(names)
    state = listed["grade"].map(_GRADES).mask(stored & (listed["grade"] != "active"), "rescued")
    state = state.mask(listed["status"] == "dismissed", "dismissed")
    listed = listed.assign(mark=mark, fate=moves if group == "would_change" else state.map(names))
    buttons: dict[str, str | list[str | None]] = {
        name: [f":material/{'check' if each == name else icon}: {label}" for each in mark]
        for name, icon, label in (("keep", "thumb_up", t("Keep")), ("junk", "thumb_down", t("Junk")))
    }
    rescuable = ~stored & (listed["status"] != "dismissed")
    buttons["rescue"] = [f":material/support: {t('Rescue')}" if each else None for each in rescuable]
    return table(listed, "statement fate confidence reason", t("Statements"), "statements", buttons=buttons)


def _act(click: Click) -> None:
    capture = click.row["capture"]
    if click.button == "rescue":
        with show.changing(t("Rescued. It is a memory now.")):
            hub().rescue(capture)
        return
    keep = None if click.row["mark"] == click.button else click.button == "keep"
    memory: str | None = click.row["memory"] if isinstance(click.row["status"], str) else None
    status: Status | None = hub().get(memory).status if memory else None
    if memory and keep is False and status in ("active", "suggested"):
        with show.changing(t("Marked. Its memory is dismissed.")):
            hub().label_capture(capture, keep)
            hub().dismiss(memory)
    elif memory and keep is not False and status == "dismissed":
        with show.changing(t("Its memory is back.")):
            hub().restore(memory)
            hub().label_capture(capture, keep)
    else:
        with show.changing(t("The mark is taken back.") if keep is None else t("Marked.")):
            hub().label_capture(capture, keep)
