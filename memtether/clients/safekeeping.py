"""A prompt's first step: into the spool, in the form in which it may be stored.

It reads config.yaml by itself, as loading all the settings would take longer than the rest of a hook.
"""

import hashlib
import time
from pathlib import Path
from types import SimpleNamespace

import yaml

from memtether.home import CONFIG_FILE, KEY_FILE, spool, write_atomically
from memtether.home.projects import is_excluded
from memtether.privacy import storable
from memtether.privacy.authorship import human_text
from memtether.privacy.discretion import under_request, without_private_spans

TYPE_CHECKING = False  # `typing` is slow to import
if TYPE_CHECKING:
    from typing import Any


def keep_safe(home: Path, call: "dict[str, Any]") -> spool.Entry | None:
    """Spool a prompt, unless none of it may be stored. The call gets the `key` by which both are known as one."""
    heed_request(home, call)
    config = read_config(home)
    if is_paused(config) or is_off_in(config, call["folders"]):
        return None
    if not (text := storable_prompt(home, call, human_text(call["text"]))):
        return None
    if secret_keys := (config.get("privacy") or {}).get("secret_field_keys"):
        text = _sealed(home, text, secret_keys)
    call["key"] = hashlib.sha256(ascii((call["client"], call["session"], call["turn"], text)).encode()).hexdigest()
    fields = {name: call[name] for name in ("client", "session", "folders", "key")}
    return spool.put(
        home,
        fields
        | {
            "withholds": without_private_spans(call["text"]) != call["text"],
            "text": text,
            "time": time.time_ns() // 1000,
        },
    )


def is_paused(config: "dict[str, Any]") -> bool:
    return bool((config.get("extraction") or {}).get("paused"))


def is_off_in(config: "dict[str, Any]", folders: list[str]) -> bool:
    excluded = (config.get("privacy") or {}).get("excluded_folders") or ()
    return any(is_excluded(folder, excluded) for folder in folders)


def storable_prompt(home: Path, call: "dict[str, Any]", typed: str) -> str:
    text = storable(typed)
    if text and spool.Mark(home, call["client"], call["session"], "asked").is_set():
        from memtether.privacy.answers import redact_answer

        return redact_answer(text)
    return text


def note_reply(home: Path, call: "dict[str, Any]") -> None:
    """A bare password looks like any word, so the next prompt must know whether one was asked for."""
    from memtether.privacy.answers import asks_for_secret

    spool.Mark(home, call["client"], call["session"], "asked").set(asks_for_secret(call["text"]))


def heed_request(home: Path, call: "dict[str, Any]") -> None:
    """Mark a prompt that an earlier one put off the record. The database may never have had that one."""
    path = spool.confidence_request(home, call["client"], call["session"])
    before = path.read_text("utf-8") if path.exists() else None
    call["text"], after = under_request(call["text"], before, call["turn"])
    if not after:
        path.unlink(missing_ok=True)
    elif after != before:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.parent.mkdir(mode=0o700, exist_ok=True)
        write_atomically(path, after.encode())


def read_config(home: Path) -> "dict[str, Any]":
    path = home / CONFIG_FILE
    try:
        return yaml.safe_load(path.read_bytes()) or {}
    except FileNotFoundError:
        return {}
    except yaml.YAMLError:  # its text quotes the line, which may hold a token
        raise ValueError(f"{path} is not valid YAML, so what may be stored is unknown.") from None


def _sealed(home: Path, text: str, secret_keys: list[str]) -> str:
    from memtether.privacy import Guard

    settings: Any = SimpleNamespace(secret_field_keys=secret_keys)
    return Guard(settings, home / KEY_FILE).admit(text)[0]
