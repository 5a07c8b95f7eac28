"""Listing the messages that are kept."""

import pandas as pd

from memtether.analytics.view import View, holds_words, in_namespace, in_period

_MATCHING = f"""FROM messages m WHERE {in_namespace("m")} AND {in_period("m.time")}
    AND ({holds_words("m.text")} OR id::VARCHAR = $text) ORDER BY m.time DESC, id DESC"""


def listing(view: View, text: str = "", limit: int = 100, skip: int = 0) -> pd.DataFrame:
    """The messages that hold each word of `text` or have it as their id, latest first."""
    query = f"SELECT id, text, time, source, namespace, conversation, speaker {_MATCHING} LIMIT $limit OFFSET $skip"
    return view.scan(query, text=text, limit=limit, skip=skip)


def matching_ids(view: View, text: str = "") -> list[int]:
    """The id of every message that `listing` would page through."""
    return view.scan(f"SELECT id {_MATCHING}", text=text)["id"].tolist()


def text_of(view: View, id: int) -> str | None:
    """What a message says, whatever the view's filter, or None if it is not kept."""
    return next(iter(view.look_up("SELECT text FROM messages WHERE id = $id", id=id)["text"]), None)
