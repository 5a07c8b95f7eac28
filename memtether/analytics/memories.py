"""Listing memories, and who was given one."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import pandas as pd

from memtether.analytics.view import View, holds_words, in_namespace, in_period
from memtether.errors import InvalidInput
from memtether.models import UNBELIEVED

ERASED = "(erased)"


@dataclass(frozen=True, slots=True)
class Wanted:
    """Which memories to list. An empty field matches all, but suggestions are listed only by their own status."""

    status: str = "active"
    types: Sequence[str] = ()
    source: str = ""
    tag: str = ""
    pinned: bool = False
    text: str = ""  # the content holds each of these words, in any case
    similar: Sequence[str] = ()  # or the memory is one of these, as Hub.search ranked them
    standing: bool = False
    unused: bool = False  # never given to a client
    sort: str = ""  # one of SORTABLE, after a minus sign for the greatest first


SORTABLE = ("content", "type", "speaker", "status", "namespace", "source", "stated_at", "q_value", "uses", "tags")

_STANDING = """if(coalesce(m.owner, '') = $reader, standing OR (pinned AND standing_reason IS DISTINCT FROM 'cleared'),
    m.id || '/' || m.version IN (SELECT memory || '/' || version FROM adopted_rules WHERE person = $reader))"""
_HOLDS_TEXT = holds_words("content")
_MATCHING = f"""FROM memories m WHERE {in_namespace("m")} AND {in_period("stated_at")}
    AND if($status = '', status NOT IN {UNBELIEVED}, status = $status) AND $source IN ('', source)
    AND (pinned OR NOT $pinned) AND ({_STANDING} OR NOT $standing) AND (uses = 0 OR NOT $unused)
    AND (len($types::VARCHAR[]) = 0 OR list_contains($types::VARCHAR[], type))
    AND ($tag = '' OR list_contains(from_json(tags, '["VARCHAR"]'), $tag))
    AND ($text = '' OR {_HOLDS_TEXT} OR list_contains($similar::VARCHAR[], id))"""
_BEST_FIRST = f"{_HOLDS_TEXT} DESC, list_position($similar::VARCHAR[], id) NULLS LAST, stated_at DESC, key DESC"
_ACTIVE = Wanted()


def listing(view: View, wanted: Wanted = _ACTIVE, limit: int = 100, skip: int = 0) -> pd.DataFrame:
    """Memories as sorted, else the best match or the last stated first."""
    return view.scan(
        f"""SELECT id, content, type, namespace, source, speaker, status, from_json(tags, '["VARCHAR"]') AS tags,
            pinned::BOOLEAN AS pinned, {_STANDING} AS standing, disputed::BOOLEAN AS disputed, confidence, q_value,
            uses, stated_at, owner, personal::BOOLEAN AS personal
        {_MATCHING} ORDER BY {_order(wanted.sort)} LIMIT $limit OFFSET $skip""",
        **asdict(wanted),
        limit=limit,
        skip=skip,
    )


def matching_ids(view: View, wanted: Wanted = _ACTIVE) -> list[str]:
    """The id of every memory that `listing` would page through."""
    return view.scan(f"SELECT id {_MATCHING} ORDER BY {_order(wanted.sort)}", **asdict(wanted))["id"].tolist()


def _order(sort: str) -> str:
    if not sort:
        return _BEST_FIRST
    if (column := sort.removeprefix("-")) not in SORTABLE:
        raise InvalidInput(f"Memories cannot be sorted by {column[:40]!r}. Use one of: {', '.join(SORTABLE)}.")
    value = "lower(content)" if column == "content" else f"m.{column}"
    return f"{value} {'DESC' if sort.startswith('-') else 'ASC'}, {_BEST_FIRST}"


def facets(view: View) -> pd.DataFrame:
    """The sources and tags in use, as rows of (facet, value)."""
    return view.scan(f"""WITH used AS (SELECT DISTINCT source, tags FROM memories m WHERE {in_namespace("m")})
        SELECT 'source' AS facet, source AS value FROM used
        UNION SELECT 'tag', unnest(from_json(tags, '["VARCHAR"]')) FROM used ORDER BY ALL""")


def contents(view: View, ids: Sequence[str]) -> list[str]:
    """What each of these memories says today. A log may still name one that was erased."""
    query = "SELECT id, content FROM memories WHERE id IN (SELECT value FROM json_each($ids))"
    rows = view.look_up(query, ids=json.dumps(sorted(set(ids))))
    found = dict(zip(rows["id"], rows["content"], strict=True))
    return [found.get(id, view.t(ERASED)) for id in ids]


def deliveries(view: View, id: str, limit: int = 1000) -> pd.DataFrame:
    """The times that a memory was given to a client, latest first, whatever the view's filter."""
    return view.look_up(
        """SELECT r.id AS recall, r.at, r.client, r.query, h.rank, h.score
        FROM (SELECT * FROM recall_hits WHERE memory = $id ORDER BY recall DESC LIMIT $limit) h
        JOIN recall_log r ON r.id = h.recall ORDER BY r.id DESC""",
        id=id,
        limit=limit,
    )


def edits(view: View, id: str) -> pd.DataFrame:
    """Who did what to a memory, latest first."""
    return view.look_up("SELECT at, client, action FROM edit_log WHERE memory = $id ORDER BY id DESC", id=id)
