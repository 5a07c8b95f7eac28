"""Tables. A column's name decides its label and its look, so it is the same on every page."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple

import pandas as pd
import streamlit as st
from streamlit import column_config as config

from ui import show
from ui.context import Names, named, place, places, t, view
from ui.show import TYPE_COLOURS, Colour

_ROW_PIXELS = 35
_CHIPS: dict[str, Mapping[str, Colour]] = {
    "type": TYPE_COLOURS,
    "outcome": {
        "given": "primary",
        "given as standing": "primary",
        "given in the briefing": "primary",
        "near miss": "yellow",
        "no room": "yellow",
        "given earlier": "gray",
        "repeated": "gray",
        "disputed": "gray",
        "not relevant": "gray",
    },
    "change": {"gained": "primary", "lost": "gray"},
    "state": {"connected": "primary", "detected": "gray", "not found": "gray", "outdated": "orange", "broken": "red"},
}
_IDENTIFIERS = ("status", "cause", "action", "kind", "was", "would", "mark")
_SHARES = ("confidence", "q_value", "relevance", "similarity")
_DECIMALS = ("score", "reward", "q_before", "q_after", "same", "replaces")
_TEXTS = ("content", "twin_content", "query", "statement", "older", "newer")
_NARROW = ("version", "rank", "returned", "tokens", "steps", "memories", "recalls", "uses", "number")


Opens = Literal["memory", "recall"] | None
Buttons = Mapping[str, str | list[str | None]]


class Click(NamedTuple):
    button: str
    row: dict[Any, Any]


def table(
    rows: pd.DataFrame,
    columns: str,
    alt: str,
    key: str,
    *,
    opens: Opens = None,
    buttons: Buttons | None = None,
    shown: int = 10,
    widths: Mapping[str, int] = {},
    sort: str = "",
    wraps: bool = False,
    **options: Any,
) -> Click | None:
    """Show some columns of some rows. Each row `opens` its memory or recall, and has `buttons`.

    A button's name maps to its label, or to a label for each row, in which None means no button. With buttons,
    the rows are a list that `wraps`: a grid would scroll a row's text and its buttons apart.
    """
    if buttons or wraps:
        _list(rows, columns.split(), key, opens, buttons or {}, shown)
    else:
        _grid(rows, columns.split(), key, opens, shown, widths, sort, alt=alt, **options)
    click: Click | None = st.session_state.pop(f"_clicked_{key}", None)
    if click and click.button == "memory":
        st.query_params["memory"] = click.row["id"]
        st.rerun()
    if click and click.button == "recall":
        st.switch_page("app_pages/recalls.py", query_params={"recall": click.row.get("recall") or click.row["id"]})
    return click


def selected(key: str) -> list[int]:
    """The places of the rows ticked in a table."""
    return list(st.session_state.get(key, {}).get("selection", {}).get("rows", []))


def key_for(name: str, ids: Sequence[object]) -> str:
    """A selection is by place, so it must not outlive the rows that it was made on."""
    return f"{name}_{hash(tuple(ids)):x}"


def _grid(
    rows: pd.DataFrame,
    names: list[str],
    key: str,
    opens: Opens,
    shown: int,
    widths: Mapping[str, int],
    sort: str,
    **options: Any,
) -> None:
    cells = pd.DataFrame({name: _cells(name, rows[name]) for name in names}).reset_index(drop=True)
    looks = {name: _look(name, widths.get(name)) for name in names}
    if (column := sort.removeprefix("-")) in looks:
        looks[column]["label"] += " ↓" if sort.startswith("-") else " ↑"
    if opens:

        def open_row() -> None:
            _remember(key, opens, rows.iloc[st.session_state[f"{key}_open"]["row"]].to_dict())

        icon, about = _opener(opens)
        cells.insert(0, "open", icon)
        looks["open"] = config.ButtonColumn(
            "", type="tertiary", on_click=open_row, key=f"{key}_open", width=40, help=about
        )
    height: int | Literal["content"] = "content" if len(rows) <= shown else (shown + 1) * _ROW_PIXELS + 2
    options |= {"hide_index": True, "row_height": _ROW_PIXELS, "placeholder": "—"}
    st.dataframe(cells, column_config=looks, height=height, key=key, **options)


def _list(rows: pd.DataFrame, names: list[str], key: str, opens: Opens, buttons: Buttons, shown: int) -> None:
    body = st.container(gap="xsmall", key=f"{key}_rows")
    skip = show.pages(len(rows), shown, f"{key}_page")
    for number, row in enumerate(rows.iloc[skip : skip + shown].to_dict("records"), skip):
        # The key names the row, so that a click is never taken for one on the row that has moved into its place.
        name = key_for(f"{key}_{number}", [str(row[names[0]])])
        with body.container(border=True, gap="xxsmall"):
            st.text(str(row[names[0]]))
            with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
                for button, labels in buttons.items():
                    if label := labels if isinstance(labels, str) else labels[number]:
                        st.button(
                            label, key=f"{name}_{button}", on_click=_remember, args=(key, button, row), size="small"
                        )
                if opens:
                    icon, about = _opener(opens)
                    st.button(icon, f"{name}_open", about, _remember, (key, opens, row), size="small")
                show.note(*(_fact(column, row[column]) for column in names[1:]))


def _remember(key: str, button: str, row: dict[Any, Any]) -> None:
    """The row goes with the click, which so means the row that was on screen even if the store has moved on."""
    st.session_state[f"_clicked_{key}"] = Click(button, row)


def _opener(opens: Opens) -> tuple[str, str]:
    if opens == "memory":
        return ":material/right_panel_open:", t("Open this memory")
    return ":material/arrow_outward:", t("Open this recall")


def _fact(name: str, value: Any) -> str:
    """A cell as a few words, or none if it is empty."""
    if pd.api.types.is_list_like(value):
        return f"{_label(name)}: {', '.join(value)}" if len(value) else ""
    if pd.isna(value):
        return ""
    if isinstance(value, bool):
        return _label(name) if value else ""
    if name in _CHIPS or name in _IDENTIFIERS:
        return named(value)
    if isinstance(value, datetime):
        return f"{_label(name)} {show.when(value)}"
    if isinstance(value, int | float):
        return f"{_label(name)} {value:.2f}" if isinstance(value, float) else f"{_label(name)} {value:,}"
    if name == "namespace":
        return place(value)
    return t(value) if name == "reason" else str(value)


def _cells(name: str, values: pd.Series) -> pd.Series:
    if name in _CHIPS:
        return values.map(lambda value: [value])
    if name == "namespace":
        return values.map(places())
    return values.map(named, na_action="ignore") if name in _IDENTIFIERS else values


def _look(name: str, width: int | None) -> Any:
    label = _label(name)
    if name in _CHIPS:
        chips = _CHIPS[name]
        return config.MultiselectColumn(
            label, options=list(chips), color=list(chips.values()), format_func=Names(), width=width or 100
        )
    if name in _SHARES:
        return config.ProgressColumn(label, min_value=0, max_value=1, format="%.2f", width=width or 105)
    if name in _DECIMALS or name == "moved":
        return config.NumberColumn(label, format="%+.2f" if name == "moved" else "%.2f", width=width or 72)
    if name.endswith("_ms"):
        return config.NumberColumn(label, format="%.1f", width=width)
    if name in ("stated_at", "expires_at"):
        return config.DatetimeColumn(label, format="YYYY-MM-DD", timezone=view().timezone, width=width or 90)
    if name == "at" or name.endswith(("_at", "_from", "_to")):
        return config.DatetimeColumn(label, format="YYYY-MM-DD HH:mm", timezone=view().timezone, width=width or 128)
    if name == "tags":
        return config.ListColumn(label, width=width or 90)
    return config.Column(label, width=width or (360 if name in _TEXTS else 76 if name in _NARROW else None))


def _label(name: str) -> str:
    return _labels().get(name) or named(name)


def _labels() -> dict[str, str]:
    """For the columns whose name is not their label."""
    stages = {f"{name}_ms": f"{named(name)} (ms)" for name in ("total", "drain", "embed", "search", "rank")}
    return stages | {
        "at": t("When"),
        "content": t("Memory"),
        "twin_content": t("Its twin"),
        "query": t("Request"),
        "source": t("Written by"),
        "stated_at": t("Last said"),
        "captured_at": t("Last capture"),
        "recalled_at": t("Last recall"),
        "expires_at": t("Archived on"),
        "created_at": t("Created"),
        "q_value": t("Q-value"),
        "q_before": t("Before"),
        "q_after": t("After"),
        "rank": t("Place"),
        "returned": t("Given"),
        "uses": t("Given"),
        "would": t("Would be"),
    }
