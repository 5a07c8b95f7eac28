"""Where a model is working, and so which namespaces its tools read and write."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from memtether.errors import Forbidden
from memtether.home.identity import ProjectIdentity, identify_workspace
from memtether.home.projects import is_excluded

if TYPE_CHECKING:
    from memtether.hub import Hub

About = Literal["person", "project"]

SWITCHED_OFF = "The user has switched memory off in this folder. Carry on without it."


def require_not_excluded(hub: "Hub", folders: Sequence[str]) -> None:
    if any(is_excluded(folder, hub.settings.privacy.excluded_folders) for folder in folders):
        raise Forbidden(SWITCHED_OFF)


@dataclass(frozen=True, slots=True)
class Workplace:
    """A model's view of the Hub, with the person's namespace and, in a project, the project's."""

    hub: "Hub"
    personal: str
    project: str | None

    @classmethod
    def of(
        cls,
        hub: "Hub",
        client: str,
        folders: Sequence[str],
        namespace: str | None,
        identity: ProjectIdentity | None = None,
    ) -> "Workplace":
        """Without an `identity` the first folder names the project. Any of them can switch memory off."""
        require_not_excluded(hub, folders)
        project = hub.locate(identity or identify_workspace(folders, hub.home))
        return cls(hub.as_client(client), namespace or hub.default_namespace, project)

    def to_read(self, namespace: str | None = None) -> list[str] | None:
        """None is the caller's own, with the projects that a request names."""
        if namespace:
            return [namespace]
        if self.project is None:
            return None if self.personal == self.hub.default_namespace else [self.personal]
        return [self.project, self.personal]

    def to_write(self, content: str, about: About | None) -> str:
        if self.project is None and self.personal != self.hub.default_namespace:
            return self.personal
        namespace = self.hub.namespace_for(content, self.project, personal=about and about == "person")
        return self.personal if namespace == self.hub.default_namespace else namespace

    def require_unpaused(self) -> None:
        if self.hub.settings.extraction.paused:
            raise Forbidden("The user has paused memory, so nothing was stored. They can run `memtether resume`.")
