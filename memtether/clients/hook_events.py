"""What a hook's event does to memory. The service and a hook with no service both come here."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from memtether.home.identity import ProjectIdentity, identify_workspace
from memtether.home.projects import is_excluded
from memtether.hub import Hub
from memtether.models import Memory
from memtether.text import HAN, shorten

_NEW_CONTEXT = ("compact", "clear")  # session starts after which the model no longer has what it was given
_DROPPED_OPENINGS = {("gemini-cli", "clear"), ("gemini-cli", "resume")}  # the client throws their block away
_SHOWING_NOTICES = ("claude-code", "codex", "gemini-cli")  # these show `systemMessage` to the person alone
_NOTICE_MEMORIES, _NOTICE_CHARS = 3, 100


@dataclass(frozen=True, slots=True)
class HookCall:
    """One event of a coding agent. `turn` is equal only when the same event is reported again.

    `key` is that of the prompt's copy in the spool, if it has one. `scheduled` is a prompt that a timer will send.
    Another machine sends its `project` in place of `folders`.
    """

    event: Literal["start", "prompt", "reply", "compact"]
    client: str
    session: str
    turn: str
    source: str
    text: str
    folders: list[str]
    key: str = ""
    scheduled: str = ""
    project: ProjectIdentity | None = None


def answer(hub: Hub, call: HookCall) -> dict[str, str]:
    """The `text` to add to the model's context, and a `notice` for the person. Either may be empty."""
    excluded = hub.settings.privacy.excluded_folders
    if hub.is_revoked(call.client) or any(is_excluded(folder, excluded) for folder in call.folders):
        return {"text": "", "notice": ""}
    hub = hub.as_client(call.client)
    conversation = f"{call.client}:{call.session}"
    text = _block(hub, call, conversation)
    shows = call.client in _SHOWING_NOTICES and call.event in ("prompt", "reply")
    # A prompt's own message is judged after its hook, so it is told of when the reply ends.
    news = hub.newly_remembered(conversation, wait=call.event == "reply") if shows else []
    return {"text": text, "notice": _notice(news)}


def answer_without_service(home: Path, call: dict[str, Any]) -> dict[str, str]:
    """Keywords only. The message waits in the capture queue for a process that has the model."""
    with Hub.open(home, model="off") as hub:
        return answer(hub, HookCall(**call))


def _block(hub: Hub, call: HookCall, conversation: str) -> str:
    if call.event == "reply":
        hub.notice_reply(conversation, call.text)
        return ""
    dropped = (call.client, call.source) in _DROPPED_OPENINGS
    if call.event == "compact" or call.source in _NEW_CONTEXT or dropped:
        hub.forget_given(conversation)
    if call.event == "compact" or dropped:
        return ""
    if call.scheduled:
        hub.expect_prompt(conversation, call.scheduled)
    identity = ascii((conversation, call.event, call.source, call.turn, call.text))
    return hub.turn(
        call.text,
        key=call.key or hashlib.sha256(identity.encode()).hexdigest(),
        conversation=conversation,
        project=hub.locate(call.project or identify_workspace(call.folders, hub.home)),
    ).text


def _notice(memories: list[Memory]) -> str:
    """One line, with no character that a terminal would act on."""
    if not memories:
        return ""
    texts = [shorten(memory.content, _NOTICE_CHARS) for memory in memories[:_NOTICE_MEMORIES]]
    listed = "".join(filter(str.isprintable, " · ".join(texts)))
    more = f" (+{len(memories) - len(texts)})" if len(memories) > len(texts) else ""
    return f"{'MemTether 已记住：' if HAN.search(listed) else 'MemTether remembered: '}{listed}{more}"
