"""Why a record is left out, where several formats share the reason."""

from memtether.models import Skipped
from memtether.privacy.answers import asks_for_secret
from memtether.reasons import say

NOT_THE_USER = Skipped(say("not_the_user"))
CLIENT_TEXT = Skipped(say("client_text"))
SCRIPTED = Skipped(say("scripted"))
SUBAGENT = Skipped(say("subagent"))
OTHER_BRANCH = Skipped(say("other_branch"))
FORGOTTEN = Skipped(say("taken_back"))
NO_TEXT = Skipped(say("no_text"))
DAMAGED_LINE = Skipped(say("damaged_line"))
NOT_A_CONVERSATION = Skipped(say("empty_conversation"))
NOT_CURRENT = Skipped(say("not_current"))


def reply(text: object) -> Skipped:
    """A model's reply. All that is kept of it is whether the next message may be a bare password."""
    if not isinstance(text, str) or not text.strip():
        return NOT_THE_USER
    return Skipped(NOT_THE_USER.reason, asks_for_secret(text))
