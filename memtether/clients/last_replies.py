"""The reply that has just ended, for clients whose stop event does not hold it."""

import json
import os
import time
from pathlib import Path

_TAIL_BYTES = 2**22
_TRIES, _PAUSE_SECONDS = 10, 0.1  # the event can come before the reply is written
_LAST_NODE = "SELECT chat_message FROM message_nodes WHERE session_id = ? ORDER BY row_id DESC LIMIT 1"


def last_reply(client: str, session: str, transcript: str) -> str:
    """Nothing, unless the conversation ends with one: an earlier reply answers another message."""
    if client not in ("copilot-cli", "vscode", "droid", "devin"):
        return ""
    for _ in range(_TRIES):
        lines = _devins_last(session) if client == "devin" else _tail(Path(transcript))
        if reply := next((said for said in map(_final_words, reversed(lines)) if said is not None), ""):
            return reply
        time.sleep(_PAUSE_SECONDS)
    return ""


def _final_words(line: bytes) -> str | None:
    """None for a line that is no part of the conversation, and nothing for a message that does not end a turn."""
    try:
        record = json.loads(line)
    except ValueError:  # half written, or cut by the tail
        return None
    match record:
        case {"agentId": str()} | {"data": {"parentToolCallId": str()}} | {"message": {"hookEventName": str()}}:
            return None
        case {"type": "assistant.message", "data": {"content": str(text), **rest}} if not rest.get("toolRequests"):
            return text
        case {"role": "assistant", "content": str(text), **rest} if not rest.get("tool_calls"):
            return text
        case {"message": {"role": "assistant", "content": list(blocks)}}:
            goes_on = any(block.get("type") == "tool_use" for block in blocks)
            return "" if goes_on else "\n\n".join(block["text"] for block in blocks if block.get("type") == "text")
        case {"type": "user.message" | "assistant.message" | "message"}:
            return ""
    return None


def _tail(transcript: Path) -> list[bytes]:
    if not transcript.is_file():
        return []
    with transcript.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        return file.read().splitlines()


def _devins_last(session: str) -> list[bytes]:
    from memtether.clients.places import locate
    from memtether.home.foreign_database import rows

    store = locate("$ROAMING/devin|$DATA/devin") / "cli/sessions.db"
    return [message.encode() for (message,) in rows(store, _LAST_NODE, session)] if store.is_file() else []
