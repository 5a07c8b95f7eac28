"""What the folder that a message was said in means for its import."""

import functools
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from memtether.formats.files import File
from memtether.home.projects import Exclusions
from memtether.models import Skipped
from memtether.reasons import say

Place = Callable[[str], str | Skipped | None]


def placer(excluded: Sequence[str], locate: Callable[[str], str | None] | None = None) -> Place:
    """From a folder to its project's namespace, if it has one, or to why what was said there is left out."""
    unknown = Skipped(say("unknown_folder")) if excluded else None
    exclusions = Exclusions(excluded)

    @functools.cache
    def place(folder: str) -> str | Skipped | None:
        if not Path(folder).is_absolute():  # none, or another system's, which would be looked for in the current folder
            return None
        try:
            if exclusions.cover(folder):
                return Skipped(say("said_in_excluded_folder"))
            return locate(folder) if locate else None
        except (OSError, ValueError, RuntimeError):  # forbidden, malformed, or a loop of links
            return unknown

    return place


def outside_excluded(path: Path, members: Iterable[File], excluded: Sequence[str]) -> tuple[list[File], list[Skipped]]:
    """The files below a path that may be read, and a reason for each of the others."""
    exclusions, allowed, left_out = Exclusions(excluded), [], []
    for file in members:
        if exclusions.cover(path / file.name):
            left_out.append(Skipped(say("file_in_excluded_folder")))
        else:
            allowed.append(file)
    return allowed, left_out
