"""Where a proxied agent is at work. No API has a field for it, but every agent tells its model."""

import os
import re
from collections.abc import Iterator

from memtether.server.proxy.protocols import Adapter, Json

_PATH = r"(?:/|~/|[A-Za-z]:[\\/])"
_NAMED_FOLDER = re.compile(
    rf"""(?: <cwd> | working\ in\ the\ (?:directory|following\ directories) | with\ the\ following\ folders
      | work(?:ing|space)\ (?:directory|directories|path|root(?:\ folder)?|folder)(?:\ is)? | \bcwd )
    [:\s("'`*-]{{0,12}} ({_PATH}[^\n<]{{0,1000}} (?:\n[ \t]{{0,8}}-\ {_PATH}[^\n<]{{0,1000}}){{0,50}})""",
    re.I | re.X,
)
_CLIENTS_CONTEXT = re.compile(r"<environment_(?:context|details)>|<env>|<user_info>|<session_context>")
_AFTER_PATH = re.compile(r"""\) Files|["'`]|\.?\s*$|\. """)


def working_folders(adapter: Adapter, body: Json) -> set[str]:
    """The folders that a request's system prompt and context name as the agent's own."""
    lines = (
        line for text in _texts(adapter, body) for found in _NAMED_FOLDER.findall(text) for line in found.split("\n")
    )
    paths = {line.lstrip(" \t-") for line in lines}
    # A path may hold the very marks that can follow one, so both readings count.
    return {path.strip() for path in paths} | {_AFTER_PATH.split(path, maxsplit=1)[0] for path in paths}


def project_folder(adapter: Adapter, body: Json) -> str | None:
    """The last folder of this machine that the client itself names. One in the user's own text may be a paste."""
    texts = [adapter.system(body)]
    for message in adapter.messages(body):
        own = message.get("role") in ("system", "developer")
        texts += [slot.text for slot in adapter.slots(message) if own or _is_clients(message, slot.text)]
    paths = (found.split("\n")[0] for text in reversed(texts) for found in _NAMED_FOLDER.findall(text))
    readings = (each for path in paths for each in (path.strip(), _AFTER_PATH.split(path, maxsplit=1)[0]))
    return next((each for each in readings if os.path.isdir(os.path.expanduser(each))), None)  # noqa: PTH111, PTH112 - these never raise


def _is_clients(message: Json, text: str) -> bool:
    return message.get("role") == "user" and _CLIENTS_CONTEXT.search(text) is not None


def _texts(adapter: Adapter, body: Json) -> Iterator[str]:
    yield adapter.system(body)
    for message in adapter.messages(body):
        if message.get("role") in ("system", "developer", "user"):
            yield from (slot.text for slot in adapter.slots(message))
