"""What a change of TTL or retention would take away at once, by the rules of `store.upkeep`."""

from collections.abc import Mapping

from memtether.analytics.view import View
from memtether.clock import to_micros
from memtether.models import MEMORY_TYPES
from memtether.settings import duration_micros

_LOGS = ("capture_log", "conflict_log", "recall_log", "q_log", "edit_log")
_UNUSED = "status = 'active' AND renewed_at <= $cutoff AND valid_from <= $cutoff AND NOT pinned AND NOT disputed"
_OLD = "import_id IS NULL AND created_at <= $cutoff"

# For each setting that is a length of time: what it takes away, and the rows that it would.
OVERDUE: dict[str, tuple[str, list[str]]] = {
    **{
        f"memory.ttl_policy.{type}": ("memories archived", [f"memories WHERE type = '{type}' AND {_UNUSED}"])
        for type in MEMORY_TYPES
    },
    "memory.suggestion_ttl": ("suggestions deleted", ["memories WHERE status = 'suggested' AND renewed_at <= $cutoff"]),
    "storage.message_retention": (
        "messages deleted",
        [
            f"messages WHERE {_OLD} AND id NOT IN (SELECT message FROM capture_queue WHERE NOT awaits_model)",
            f"forgotten_messages WHERE {_OLD}",
        ],
    ),
    "storage.reply_retention": ("replies deleted", ["replies WHERE created_at <= $cutoff"]),
    "storage.log_retention": ("log entries deleted", [f"{table} WHERE at <= $cutoff" for table in _LOGS]),
    "storage.replay_retention": (
        "chats that can no longer be replayed",
        ["(SELECT 1 FROM turns GROUP BY conversation HAVING max(at) <= $cutoff)"],
    ),
}


def losses(view: View, changes: Mapping[str, object]) -> dict[str, int]:
    """How many of each thing would go if these dotted keys were set. A setting holds whatever the view's filter."""
    counts: dict[str, int] = {}
    for key in filter(OVERDUE.__contains__, changes):
        what, sources = OVERDUE[key]
        counts.setdefault(what, 0)
        if (kept := duration_micros(str(changes[key]))) is not None:
            total = " + ".join(f"(SELECT count(*) FROM {source})" for source in sources)
            counted = view.look_up(f"SELECT {total} AS n", cutoff=to_micros(view.now) - kept)
            counts[what] += int(counted["n"].iloc[0])
    return counts
