"""Where a model is working, and so which namespaces its tools read and write."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from memtether.errors import Forbidden
from memtether.home.projects import is_excluded, project_namespace

if TYPE_CHECKING:
    from memtether.hub import Hub

About = Literal["person", "project"]


def require_not_excluded(hub: "Hub", folders: Sequence[str]) -> None:
    if any(is_excluded(folder, hub.settings.privacy.excluded_folders) for folder in folders):
        raise Forbidden("The user has switched memory off in this folder. Carry on without it.")


@dataclass(frozen=True, slots=True)
class Workplace:
    """A model's view of the Hub, with the person's namespace and, in a git repository, the project's."""

    hub: "Hub"
    personal: str
    project: str | None

    @classmethod
    def of(cls, hub: "Hub", client: str, folders: Sequence[str], namespace: str | None) -> "Workplace":
        """The first folder names the project, and any of them can switch memory off."""
        require_not_excluded(hub, folders)
        project = project_namespace(folders[0]) if folders else None
        if project and not hub.caller.may_use(project):
            project = None
        return cls(hub.as_client(client), namespace or hub.default_namespace, project)

    def to_read(self, namespace: str | None = None) -> list[str]:
        return [namespace] if namespace else [name for name in (self.project, self.personal) if name]

    def to_write(self, content: str, about: About | None) -> str:
        if self.project is None or about == "person" or (about is None and self.hub.concerns_person(content)):
            return self.personal
        return self.project

    def require_unpaused(self) -> None:
        if self.hub.settings.extraction.paused:
            raise Forbidden("The user has paused memory, so nothing was stored. They can run `memtether resume`.")
