"""Why a record is left out, where several formats share the reason."""

from memtether.models import Skipped
from memtether.privacy.answers import asks_for_secret

NOT_THE_USER = Skipped("written by the model, a tool or the system")
CLIENT_TEXT = Skipped("written by the client, not typed by you")
SCRIPTED = Skipped("a script's prompt, not typed by you")
SUBAGENT = Skipped("a model's prompt to a subagent")
OTHER_BRANCH = Skipped("on a branch that was edited away")
FORGOTTEN = Skipped("a request to forget, or what it took back")
NO_TEXT = Skipped("no text")
DAMAGED_LINE = Skipped("a damaged or half-written line")
NOT_A_CONVERSATION = Skipped("a conversation without messages")
NOT_CURRENT = Skipped("marked as no longer current")


def reply(text: object) -> Skipped:
    """A model's reply. All that is kept of it is whether the next message may be a bare password."""
    if not isinstance(text, str) or not text.strip():
        return NOT_THE_USER
    return Skipped(NOT_THE_USER.reason, asks_for_secret(text))
