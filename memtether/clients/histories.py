"""The chat histories that coding agents have left on this machine."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from memtether.clients.places import locate
from memtether.clients.table import find_client
from memtether.formats.cursor import project_folder
from memtether.home.projects import is_excluded

# What to import, in the client's folder unless it is absolute, and which files in it are chats.
_PLACES = {
    "claude-code": ("projects", "*/*.jsonl"),
    "codex": ("sessions", "**/*.jsonl"),
    "cursor": ("projects", "*/agent-transcripts/**/*.jsonl"),
    "gemini-cli": ("tmp", "*/chats/session-*.json*"),
    "copilot-cli": ("session-state", "**/*.jsonl"),
    "opencode": ("$DATA/opencode/opencode.db", ""),
    "kilo-code": ("$DATA/kilo/kilo.db", ""),
}
_EXPIRING = ("claude-code", "gemini-cli")


@dataclass(frozen=True, slots=True)
class History:
    """`expires` says that its client deletes old chats."""

    id: str
    name: str
    path: Path
    files: int
    bytes: int
    expires: bool

    @property
    def size(self) -> str:
        return f"{self.bytes / 1e6:,.1f} MB" if self.bytes >= 1e6 else f"{max(1, round(self.bytes / 1e3))} kB"


def find_histories(excluded_folders: Sequence[str] = ()) -> list[History]:
    """Only names and sizes are looked at."""
    found = []
    for id, name, path, pattern in _places():
        sizes = [file.stat().st_size for file in (path.glob(pattern) if pattern else [path]) if file.is_file()]
        if any(sizes) and not is_excluded(path, excluded_folders):
            found.append(History(id, name, path, len(sizes), sum(sizes), id in _EXPIRING))
    return found


def _places() -> Iterator[tuple[str, str, Path, str]]:
    for id, (place, pattern) in _PLACES.items():
        client = find_client(id)
        yield id, client.name, client.path(place), pattern
    # SpecStory writes inside each project, so only those that are known can be looked in.
    opened = sorted(each for each in locate("~/.cursor/projects").glob("*") if each.is_dir())
    for folder in dict.fromkeys([Path.cwd(), *(project_folder(each.name) for each in opened)]):
        yield "specstory", "SpecStory", folder / ".specstory/history", "*.md"
