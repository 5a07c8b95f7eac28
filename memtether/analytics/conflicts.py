"""Conflicts, pending and settled."""

from typing import Literal

import pandas as pd

from memtether.analytics.view import View, in_namespace, in_period

State = Literal["pending", "automatic", "decided"]

_STATE = "CASE WHEN resolution IS NULL THEN 'pending' WHEN resolved_by = 'auto' THEN 'automatic' ELSE 'decided' END"
_SIDE = {name: name for name in ("content", "type", "source", "confidence", "version", "by_model", "owner")}
_SIDE |= {"at": "stated_at", "starts_at": "valid_from"}
_FLAGS = ("doubtful", "retiring", "by_model", "old_by_model", "new_by_model")
_IN_VIEW = f"{in_namespace('c')} AND {in_period('c.created_at')}"


def counts(view: View) -> dict[str, int]:
    """How many conflicts are `pending`, were settled by time (`automatic`), and were `decided` by a person."""
    found = view.look_up(f"SELECT {_STATE} AS state, count(*) AS n FROM conflicts c WHERE {_IN_VIEW} GROUP BY 1")
    return {"pending": 0, "automatic": 0, "decided": 0} | dict(zip(found["state"], found["n"].tolist(), strict=True))


def listing(view: View, state: State = "pending", limit: int = 100, skip: int = 0) -> pd.DataFrame:
    """Conflicts in one state with both statements: the surest pending ones first, or the latest settled."""
    sides = ", ".join(f"{side}.{column} AS {side}_{name}" for side in ("old", "new") for name, column in _SIDE.items())
    rows = view.look_up(
        f"""SELECT c.id, c.namespace, c.old, c.new, c.score, c.reason, c.resolution, c.resolved_at, c.doubtful,
            c.resolved_by, c.by_model, c.old = c.new AS retiring, {sides}
        FROM (SELECT *, rowid AS place FROM conflicts c WHERE {_IN_VIEW} AND {_STATE} = $state
            ORDER BY resolved_at DESC, score DESC, rowid DESC LIMIT $limit OFFSET $skip) c
        JOIN memories old ON old.id = c.old JOIN memories new ON new.id = c.new
        ORDER BY c.resolved_at DESC, c.score DESC, c.place DESC""",
        state=state,
        limit=limit,
        skip=skip,
    )
    return rows.astype(dict.fromkeys((*_FLAGS, "old_version", "new_version"), int)).astype(dict.fromkeys(_FLAGS, bool))
