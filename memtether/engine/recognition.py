"""Which known project a folder's identity belongs to. It is judged on the marks alone."""

from collections.abc import Sequence
from dataclasses import dataclass

from memtether.home.identity import ProjectIdentity
from memtether.store.records import MarkKind, MarkRecord


@dataclass(frozen=True)
class Recognition:
    """`marks` are all those of the projects in question, the home's owner's first, so that a shared project wins."""

    identity: ProjectIdentity
    person: str
    marks: Sequence[MarkRecord]

    @property
    def project(self) -> str | None:
        by_remote = self._with("remote", self.identity.remote)
        return next(iter([*self.parted, *by_remote, *self._by_history()]), self.here)

    @property
    def parted(self) -> list[str]:
        """The project that this clone or folder was given by command, if any."""
        identity = self.identity
        by_path = [each for each in self._own_with("parted", identity.folder) if not self._is_replaced(each)]
        return self._own_with("parted", identity.checkout) or by_path

    @property
    def here(self) -> str | None:
        """The project that this very clone, or else this path, had when last seen."""
        by_path = [each for each in self._own_with("folder", self.identity.folder) if not self._is_replaced(each)]
        return next(iter(self._own_with("checkout", self.identity.checkout) + by_path), None)

    def is_outgrown(self, namespace: str) -> bool:
        """Whether a project was only this folder, before that had the remote or the history that it has now."""
        has_own_history = bool(self._values(namespace, "root_commit") - {self.identity.root_commit})
        return not (has_own_history or self._values(namespace, "remote") or self._values(namespace, "parted"))

    def news(self, namespace: str) -> list[MarkRecord]:
        """What the identity adds to the marks. A parted clone leaves the remote to the project that it left."""
        identity = self.identity
        seen: dict[MarkKind, str] = {"folder": identity.folder, "checkout": identity.checkout}
        seen["root_commit"] = identity.root_commit
        if not self.parted and not self._own_with("remote", identity.remote):
            seen["remote"] = identity.remote
        found = [MarkRecord(kind, value, self.person, namespace) for kind, value in seen.items() if value]
        return [mark for mark in found if mark not in self.marks]

    def _by_history(self) -> list[str]:
        """Those with the same root commit. One with another remote is a fork, unless it is this clone's."""
        remote, here = self.identity.remote, self.here

        def is_same(namespace: str) -> bool:
            paths = {each.partition("/")[2] for each in self._values(namespace, "remote")}
            under_another_host = remote.partition("/")[2] in paths  # a mirror, or an alias in ssh's config
            return not (remote and paths) or under_another_host

        related = self._with("root_commit", self.identity.root_commit)
        same = [each for each in related if each == here or (is_same(each) and not self._values(each, "parted"))]
        shared = {mark.namespace for mark in self.marks if not mark.person}
        return sorted(same, key=lambda each: (each not in shared, each != here, bool(self._values(each, "remote"))))

    def _is_replaced(self, namespace: str) -> bool:
        """Whether another repository now lies where this project's did."""
        identity, checkouts = self.identity, self._values(namespace, "checkout")
        is_another_clone = bool(identity.checkout and checkouts) and identity.checkout not in checkouts
        return is_another_clone and identity.root_commit not in self._values(namespace, "root_commit")

    def _with(self, kind: MarkKind, value: str) -> list[str]:
        return [mark.namespace for mark in self.marks if (mark.kind, mark.value) == (kind, value)]

    def _own_with(self, kind: MarkKind, value: str) -> list[str]:
        """Two people's folders are not one because their paths are alike."""
        return [mark.namespace for mark in self.marks if mark[:3] == (kind, value, self.person)]

    def _values(self, namespace: str, kind: MarkKind) -> set[str]:
        return {mark.value for mark in self.marks if (mark.namespace, mark.kind) == (namespace, kind)}
