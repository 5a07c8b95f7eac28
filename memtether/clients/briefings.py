"""The block that a new conversation would open with, kept on a joined device for when its service is out of reach."""

import hashlib
import json
import shutil
import time
from pathlib import Path

from memtether.home import write_atomically
from memtether.home.identity import ProjectIdentity
from memtether.home.joined import DEVICE_FOLDER

_KEPT = 12  # for the projects that were last worked in
_FRESH_SECONDS = 600


class Briefings:
    """One owner-only file for each project, and one for outside any."""

    def __init__(self, home: Path) -> None:
        self._folder = home / DEVICE_FOLDER / "briefings"
        self._given = home / DEVICE_FOLDER / "briefed"

    def read(self, project: ProjectIdentity | None) -> str:
        """A project that has none gets the personal one."""
        kept = _content(self._file(project)) or _content(self._file(None))
        return kept[1] if kept else ""

    def projects(self) -> list[ProjectIdentity]:
        """Those that have one, once the oldest are dropped."""
        files = sorted(self._folder.glob("project-*.json"), key=_used_at, reverse=True)
        for old in files[_KEPT:]:
            old.unlink(missing_ok=True)
        return [ProjectIdentity._make(kept[0]) for kept in map(_content, files[:_KEPT]) if kept]

    def is_fresh(self, project: ProjectIdentity | None, session: str) -> bool:
        """Whether this very session has lately renewed it, as its start and each of its replies do."""
        kept = _content(file := self._file(project))
        return kept is not None and kept[2] == session and 0 <= time.time() - _used_at(file) < _FRESH_SECONDS

    def save(self, project: ProjectIdentity | None, text: str, session: str | None) -> None:
        """`session` is the one at work in that project, if any."""
        file = self._file(project)
        kept = _content(file)
        if kept is None or kept[1] != text or session not in (None, kept[2]):
            self._folder.mkdir(mode=0o700, exist_ok=True)
            write_atomically(file, json.dumps([project, text, session]).encode())
        elif session is not None:
            file.touch()

    def clear(self) -> None:
        if self._folder.exists():
            shutil.rmtree(self._folder)

    def first_time(self, conversation: str) -> bool:
        """Whether a conversation has yet to be given one. It counts as given from now on."""
        self._given.mkdir(mode=0o700, exist_ok=True)
        try:
            (self._given / _digest(conversation)).touch(0o600, exist_ok=False)
        except FileExistsError:
            return False
        return True

    def give_again(self, conversation: str | None = None) -> None:
        """To one conversation, or to all."""
        for mark in self._given.glob(_digest(conversation) if conversation else "*"):
            mark.unlink(missing_ok=True)

    def _file(self, project: ProjectIdentity | None) -> Path:
        name = "personal" if project is None else f"project-{_digest(project.folder)}"
        return self._folder / f"{name}.json"


def _content(file: Path) -> "tuple[list[object], str, str | None] | None":
    try:
        project, text, session = json.loads(file.read_bytes())
    except (FileNotFoundError, ValueError):  # the next answer replaces a damaged one
        return None
    return project, text, session


def _used_at(file: Path) -> float:
    try:
        return file.stat().st_mtime
    except FileNotFoundError:  # another hook has just dropped it
        return 0


def _digest(text: str) -> str:
    return hashlib.sha256(ascii(text).encode()).hexdigest()[:24]
