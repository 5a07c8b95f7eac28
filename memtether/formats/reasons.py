"""Why a record is left out, where several formats share the reason."""

from memtether.models import Skipped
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
