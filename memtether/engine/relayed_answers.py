"""When a model may record the answer to a conflict. It can pass on the user's decision, but not make one."""

from memtether.errors import Forbidden
from memtether.store import Connection, memories, turns
from memtether.store.records import ConflictRecord, MemoryRecord


def require_user_behind(db: Connection, conflict: ConflictRecord, resolution: str, client: str) -> None:
    """Refuse a model's resolution that would end the user's word when they cannot have answered.

    A client with only MCP shows none of the user's turns. Its model is trusted to say which of two things that the user
    said still holds, but never to put its own word in the place of theirs.
    """
    old, new = memories.require(db, conflict.old), memories.require(db, conflict.new)
    by_hand = f"in the dashboard, or with `memtether conflicts resolve {resolution.replace('_', '-')} {conflict.id}`"
    if old.pinned or new.pinned:
        raise Forbidden(f"The user pinned one of these memories. Ask them to decide {by_hand}.")
    if not _ends_users_word(conflict, old, new, resolution):
        return
    spoke_at = turns.last_typed(db, client)
    if spoke_at is not None and spoke_at <= conflict.created_at:
        raise Forbidden("The user has said nothing since this conflict arose. Ask them, and wait for their answer.")
    between_their_own = old.id != new.id and not (old.by_model or new.by_model)
    if spoke_at is None and (resolution == "merge" or not between_their_own):
        raise Forbidden(f"MemTether cannot hear the user in this client. Ask them to confirm it {by_hand}.")


def _ends_users_word(conflict: ConflictRecord, old: MemoryRecord, new: MemoryRecord, resolution: str) -> bool:
    if conflict.retire_at is not None:
        return resolution == "keep_new"
    if resolution == "keep_both":  # this would set a model's note free beside the user's word that it contradicts
        return old.by_model != new.by_model and not conflict.doubtful
    losers = {"keep_new": [old], "keep_old": [new], "merge": [old, new]}[resolution]
    return not all(row.by_model for row in losers)
