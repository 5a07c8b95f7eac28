"""Cursor's agent transcripts. A line has only a role and a message, so the rest comes from the file's path."""

import contextlib
import functools
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path, PurePath

from memtether.formats import reasons
from memtether.formats.dates import stamp
from memtether.formats.files import File
from memtether.formats.json_records import Json, as_object, block_text, json_records
from memtether.formats.replies import reply
from memtether.models import ImportedMessage, ImportRecord

_TIME = re.compile(r"<timestamp>([^<(]{1,60})(?:\(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\))?</timestamp>")
_HIDDEN_THINKING = "[REDACTED]"


def recognises(record: Json) -> bool:
    return (
        "role" in record and "type" not in record and isinstance(as_object(record.get("message")).get("content"), list)
    )


def read(file: File) -> Iterator[ImportRecord]:
    path = file.path or PurePath(file.name)
    project = next((parent.parent.name for parent in path.parents if parent.name == "agent-transcripts"), "")
    folder = str(project_folder(project)) if project else None
    time = datetime.fromtimestamp(file.path.stat().st_mtime, UTC) if file.path else None  # until a line tells
    asked = 0
    for record in json_records(file):
        role, text = record.fields.get("role"), block_text(as_object(record.fields.get("message")).get("content"))
        if record.damaged:
            yield reasons.DAMAGED_LINE
        elif path.parent.name == "subagents":
            yield reasons.SUBAGENT
        elif role == "user" and text:
            time, asked = _time(text) or time, asked + 1
            yield ImportedMessage(_TIME.sub("", text), str(asked), path.stem, time=time, folder=folder)
        elif role == "assistant":
            yield reply(text.replace(_HIDDEN_THINKING, "").strip(), path.stem, time, folder)
        else:
            yield reasons.NOT_THE_USER


def project_folder(name: str) -> Path:
    """The folder that Cursor calls `home-li-my-app`. Any mark became a dash, so the disk says which it was."""
    drive = Path(f"{name[0]}:/")
    if name[1:2] == "-" and drive.is_absolute():
        return _below(drive, _dashed(name[2:]))[1]
    return _below(Path("/"), _dashed(name))[1]


def _below(folder: Path, rest: str) -> tuple[int, Path]:
    """The best reading, after how much of it is not on the disk. That part stays, so that exclusions still hold."""
    readings = [(len(rest), folder / rest)]
    with contextlib.suppress(OSError):  # a file, or another user's folder
        for child in sorted(folder.iterdir()) if rest else ():
            if not (name := _dashed(child.name)) and not child.is_symlink():  # a Chinese name leaves no trace
                readings.append(_below(child, rest))
            elif f"{rest}-".startswith(f"{name}-"):
                readings.append(_below(child, rest[len(name) + 1 :]))
    return min(readings, key=lambda reading: reading[0])


@functools.lru_cache(maxsize=4096)
def _dashed(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")


def _time(text: str) -> datetime | None:
    """Date parsers read `UTC+2` as two hours behind, so the offset is spelt anew."""
    if not (found := _TIME.search(text)):
        return None
    return stamp(f"{found[1].strip()} {found[2] or '+'}{found[3] or '0':0>2}:{found[4] or '00'}")
