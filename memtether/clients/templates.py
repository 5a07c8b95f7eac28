"""Prompts that reach a hook with no mark on them, though a script, a pipe or a saved command wrote them."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

_TYPED_CHARS = 500  # people type `claude -p "..."` too, but not at length
_HEADER_BYTES = 2**20
_TELLING_CHARS = 20
_INSERTION = re.compile(r"\{\{args\}\}|[!@]\{")


def is_template(client: str, text: str, transcript: str, folder: str, is_scripted: bool = False) -> bool:
    if client == "gemini-cli":
        return text.startswith(tuple(_command_openings(folder)))
    if len(text) <= _TYPED_CHARS or text.lower().startswith(("remember", "记住")):
        return False
    if client == "codex":
        return _is_codex_exec(Path(transcript))
    return is_scripted or (client == "claude-code" and os.environ.get("CLAUDE_CODE_ENTRYPOINT") == "sdk-cli")


def _is_codex_exec(transcript: Path) -> bool:
    if not transcript.is_file():
        return False
    with transcript.open("rb") as file:
        header = file.readline(_HEADER_BYTES)
    meta = json.loads(header).get("payload", {}) if header.endswith(b"\n") else {}
    return bool(meta.get("source") == "exec" or meta.get("originator") == "codex_exec")


def _command_openings(folder: str) -> Iterator[str]:
    """Gemini CLI sends a custom command's text in its place."""
    for root in (os.environ.get("GEMINI_CLI_HOME") or Path.home(), folder):
        for path in Path(root, ".gemini", "commands").rglob("*.toml"):
            import tomllib

            try:
                prompt = str(tomllib.loads(path.read_text("utf-8")).get("prompt", ""))
            except (OSError, ValueError):  # then Gemini CLI has no such command either
                continue
            if len(opening := _INSERTION.split(prompt)[0].strip()) >= _TELLING_CHARS:
                yield opening
