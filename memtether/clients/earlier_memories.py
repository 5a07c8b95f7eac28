"""What a device remembered before it joined, as records for its service to import."""

from collections.abc import Callable, Iterator
from pathlib import Path

from memtether.clock import system_clock
from memtether.engine.assembly import Engine
from memtether.engine.caller import Caller
from memtether.home.config import ConfigFile, database_path
from memtether.home.identity import ProjectIdentity
from memtether.hub import Hub
from memtether.models import ImportedMemory, ImportRecord, Memory, Project, Skipped
from memtether.namespaces import is_generated

_GUARDED = Skipped("private, sealed or another person's, so it stays on this device")
_UNPLACED = Skipped("of a project that the service could not place")

Locate = Callable[[ProjectIdentity], str | None]


def has_earlier_memories(home: Path) -> bool:
    return database_path(home, ConfigFile(home).settings).exists()


def earlier_memories(home: Path, locate: Locate) -> Iterator[ImportRecord]:
    """The active ones of the default namespace and of every project. Each has the service's project as its folder."""
    with Hub(Engine(home, system_clock, "off", None), Caller("cli")) as hub:  # `Hub.open` refuses a joined home
        yield from (_record(hub, memory, None) for memory in reversed(hub.memories()))
        for project in hub.projects():
            if found := hub.memories(project.namespace):
                place = _place(project, locate)
                yield from (_record(hub, memory, place) if place else _UNPLACED for memory in reversed(found))


def _place(project: Project, locate: Locate) -> str | None:
    remote = project.remotes[0] if project.remotes else ""
    return locate(ProjectIdentity(project.namespace, remote)) if is_generated(project.namespace) else None


def _record(hub: Hub, memory: Memory, project: str | None) -> ImportRecord:
    if memory.private or memory.owner or _has_sealed_value(hub, memory):
        return _GUARDED
    return ImportedMemory(
        memory.content,
        memory.type,
        memory.valid_from,
        memory.valid_to,
        tuple(memory.tags),
        memory.attributes,
        settled=True,
        standing=memory.standing,
        folder=project,
        personal=memory.personal,
    )


def _has_sealed_value(hub: Hub, memory: Memory) -> bool:
    unopened = hub.as_client(model=False).get(memory.id)
    return (unopened.content, unopened.attributes) != (memory.content, memory.attributes)
