"""How a memory earns its place in every conversation. The more it would intrude, the more evidence it takes."""

from typing import cast

from memtether.capture import Candidate, Traits
from memtether.models import MemoryType, StandingReason
from memtether.store import Row

CLEARED = "cleared"  # in place of a reason: the user took it off, and only they put it back

_PLAINLY_A_RULE = 0.7
_LIKELY_A_RULE = 0.5
_SURELY_LASTING = 0.9


def earned(row: Row) -> StandingReason | None:
    if not row["standing"]:
        return None
    return "unrecorded" if row["standing_reason"] in (None, CLEARED) else cast(StandingReason, row["standing_reason"])


def reason_of(row: Row) -> StandingReason | None:
    """Why a memory is standing, if it is."""
    return earned(row) or ("pinned" if row["pinned"] and row["standing_reason"] != CLEARED else None)


def on_capture(candidate: Candidate) -> StandingReason | None:
    return "wording" if candidate.rule >= _PLAINLY_A_RULE and candidate.confidence >= _SURELY_LASTING else None


def on_request(traits: Traits, named_type: MemoryType | None) -> StandingReason | None:
    """For a statement that someone asked to have stored."""
    if named_type == "constraint":
        return "constraint"
    return "wording" if traits.rule >= _LIKELY_A_RULE and named_type != "progress" else None


def on_approval(traits: Traits) -> StandingReason | None:
    return "approved" if traits.rule >= _LIKELY_A_RULE else None


def on_confirmation(row: Row, reason: StandingReason | None, rule: float, *, repeated: bool) -> dict[str, object]:
    """The columns that change when a memory is stated again, by a statement with its own `reason` and `rule`."""
    if reason is None and repeated and rule >= _LIKELY_A_RULE:
        reason = "repeated"
    decided = row["standing"] or row["standing_reason"] == CLEARED
    if reason is None or (decided and reason != "user"):
        return {}
    return {"standing": True, "standing_reason": reason}
