"""The database of OpenCode, and of Kilo, which is built on it."""

import functools
import json
import os
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from memtether.formats import reasons
from memtether.formats.dates import stamp
from memtether.formats.files import File
from memtether.formats.json_records import as_object, as_text
from memtether.formats.replies import reply
from memtether.home.foreign_database import rows, tables
from memtether.models import ImportedMessage, ImportRecord

_TEXT_PARTS = """
    SELECT message.id, session.id, session.parent_id, session.directory, message.time_created, message.data, part.data
    FROM session JOIN message ON message.session_id = session.id JOIN part ON part.message_id = message.id
    WHERE CASE WHEN json_valid(part.data) THEN json_extract(part.data, '$.type') = 'text' ELSE TRUE END
    ORDER BY session.time_created, session.id, message.time_created, message.id, part.id
"""
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.S)
_INSERTION = re.compile(r"\$ARGUMENTS|\$\d|!`")
_TELLING_CHARS = 20
_BUILT_IN = ("Create or update `AGENTS.md` for this repository.",)


def is_store(path: Path) -> bool:
    return tables(path) >= {"session", "message", "part"}


def read(file: File) -> Iterator[ImportRecord]:
    openings = functools.cache(_command_openings)
    found = rows(file.path, _TEXT_PARTS) if file.path else ()
    for (id, session, parent, folder, created, data), group in groupby(found, lambda row: row[:-1]):
        try:
            message, parts = as_object(json.loads(data)), [as_object(json.loads(row[-1])) for row in group]
        except (ValueError, TypeError):
            yield reasons.DAMAGED_LINE
            continue
        # Attached files, reminders and our own block are synthetic.
        text = "\n\n".join(as_text(part.get("text")) for part in parts if not part.get("synthetic"))
        if parent:
            yield reasons.SUBAGENT
        elif message.get("role") == "user" and text.startswith(openings(as_text(folder))):
            yield reasons.CLIENT_TEXT
        elif message.get("role") != "user":
            yield reasons.NOT_THE_USER if message.get("summary") else reply(text, session, stamp(created), folder)
        else:
            yield (
                ImportedMessage(text, id, session, time=stamp(created), folder=folder) if text else reasons.CLIENT_TEXT
            )


def _command_openings(folder: str) -> tuple[str, ...]:
    """A saved command's text is stored as the user's, with no mark on it."""
    settings = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config").expanduser()
    roots = [root for name in ("opencode", "kilo") for root in (settings / name, Path(folder, f".{name}"))]
    paths = (path for root in roots if root.is_absolute() for path in root.glob("command*/**/*.md") if path.is_file())
    templates = (_FRONT_MATTER.sub("", path.read_text("utf-8-sig", "replace")) for path in paths)
    openings = (_INSERTION.split(template)[0].strip() for template in templates)
    return (*_BUILT_IN, *(opening for opening in openings if len(opening) >= _TELLING_CHARS))
