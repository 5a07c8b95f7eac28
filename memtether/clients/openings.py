"""What a hook's event means for the block that a conversation opened with, and who can show a notice."""

SHOWING_NOTICES = ("claude-code", "codex", "gemini-cli")  # these show `systemMessage` to the person alone

_NEW_CONTEXT = ("compact", "clear")  # session starts after which the model no longer has what it was given
_DROPPED_OPENINGS = {("gemini-cli", "clear"), ("gemini-cli", "resume")}  # the client throws their block away


def loses_context(event: str, client: str, source: str) -> bool:
    return event == "compact" or source in _NEW_CONTEXT or (client, source) in _DROPPED_OPENINGS


def takes_block(event: str, client: str, source: str) -> bool:
    return event in ("start", "prompt") and (client, source) not in _DROPPED_OPENINGS
