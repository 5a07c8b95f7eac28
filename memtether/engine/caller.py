"""Who is asking, and what they may do."""

from dataclasses import dataclass, replace
from typing import Self

from memtether.engine import checks
from memtether.errors import Forbidden
from memtether.models import MEMORY_TYPES, MemoryType
from memtether.namespaces import EVERY_PROJECT, is_project, person_of, personal_namespace
from memtether.settings import Settings


@dataclass(frozen=True, slots=True)
class Caller:
    """A caller. The default is the home's owner, who may do anything."""

    name: str = "python"  # stamped as the source of what it writes
    owner: str | None = None
    namespaces: tuple[str, ...] | None = None  # None is all; the first is its default
    tags: tuple[str, ...] = ()  # it sees only memories with one of these, and stamps them all
    types: tuple[str, ...] = ()
    read_only: bool = False
    private: bool = False
    admin: bool = True
    model: bool = False  # it reads masked text, and what it writes is not the user's word
    projects: frozenset[str] | None = None  # for a teammate, the only ones that are shared with them
    device: str | None = None  # the joined device that it calls from, which says which of its clients this is
    paused: bool = False  # capture is paused on its device

    def as_client(self, name: str | None = None, *, model: bool = True) -> Self:
        """This caller as an AI client. `name` is stamped as the source, unless a token has already named it."""
        named = self.name
        if name is not None and self.device and self.owner:  # so that no teammate's conversation passes for another's
            named = f"{self.owner}/{checks.name(name, 'A client name')}"
        elif name is not None and self.namespaces is None:
            named = checks.name(name, "A client's name")
        return replace(self, name=named, model=model or self.model, admin=False)

    def default_namespace(self, settings: Settings) -> str:
        return self.namespaces[0] if self.namespaces else settings.memory.default_namespace

    def may_use(self, namespace: str) -> bool:
        if (person := person_of(namespace)) is not None:
            if person != self.owner:
                return self.admin
        elif is_project(namespace) and self.projects is not None and namespace not in self.projects:
            return False
        if self.namespaces is None or namespace in self.namespaces:
            return True
        return self.has_every_project and is_project(namespace)

    @property
    def has_every_project(self) -> bool:
        return self.namespaces is None or EVERY_PROJECT in self.namespaces

    @property
    def is_whole_teammate(self) -> bool:
        """Whether it is a teammate who has been added, with all their namespaces and no limit within them."""
        if self.owner is None or self.projects is None or self.tags or self.types or self.private:
            return False
        return self.has_every_project and self.may_use(personal_namespace(self.owner))

    def shares(self, namespace: str) -> bool:
        """Whether what it writes there may be read by other people. Only the home's owner has a namespace alone."""
        return self.owner is not None or is_project(namespace)

    def require_namespace(self, namespace: str) -> None:
        if not self.may_use(namespace):
            own = ", ".join([*(self.namespaces or ["the owner's namespaces"]), *sorted(self.projects or ())])
            raise Forbidden(f"The token {self.name!r} may not use the namespace {namespace!r}. It may use: {own}.")

    def require_type(self, type: str) -> None:
        if self.types and type not in self.types:
            raise Forbidden(f"The token {self.name!r} may not use the type {type!r}, only: {', '.join(self.types)}.")

    def nearest_type(self, inferred: MemoryType) -> MemoryType:
        """The type for a statement whose caller named none: the inferred one, if it may write that."""
        allowed = [each for each in MEMORY_TYPES if not self.types or each in self.types]
        return inferred if inferred in allowed else allowed[0]

    def require_writer(self) -> None:
        if self.read_only:
            raise Forbidden(f"The token {self.name!r} may only read. Create another with `memtether token create`.")

    def require_user(self, refusal: str) -> None:
        """Refuse a model what only the user may do."""
        if self.model:
            raise Forbidden(refusal)

    @property
    def is_local(self) -> bool:
        """Whether it is the home's owner on this very machine, so that the folders it names may be looked at."""
        return self.namespaces is None and self.device is None

    def require_person(self) -> None:
        """Refuse all but the home's owner and someone at a device that has joined."""
        if self.device is None or self.model:
            self.require_admin()

    def require_admin(self) -> None:
        if not self.admin:
            remedy = "Do it on the service's machine." if self.device else "Use the admin token from config.yaml."
            raise Forbidden(f"Only the home's owner may do this. {remedy}")


HOUSEKEEPER = Caller("housekeeping")
