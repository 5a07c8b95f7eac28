"""Teammates: who they are, which projects are shared with them, and so what their tokens may use."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from memtether import limits
from memtether.engine import checks
from memtether.engine.call import Call, Names
from memtether.engine.caller import Caller
from memtether.engine.ledger import Ledger
from memtether.errors import InvalidInput, NotFound, Unauthorized
from memtether.models import Person
from memtether.namespaces import EVERY_PROJECT, is_project, person_of, personal_namespace
from memtether.store import Connection, Database, meta, people, projects, registry
from memtether.store.records import Activity, PersonRecord, TokenRecord

_NAME_CHARS = 60


@dataclass(frozen=True)
class People:
    database: Database
    ledger: Ledger

    def rights(self, caller: Caller, default_namespace: str) -> Caller:
        """A token's caller as things stand now: its namespaces may have been linked, and its person removed."""
        if caller.namespaces is None:
            return caller
        with self.database.read() as db:
            names = [projects.current(db, name) for name in caller.namespaces]
            person = None if caller.owner is None else people.get(db, caller.owner)
            # A device stays a teammate's even if a restore has lost their row.
            shared = _shared_with(db, caller.owner) if caller.owner and (person or caller.device) else None
        if person and person.removed_at is not None:
            raise Unauthorized(f"{person.name} has been removed from this home. Ask its owner for a new invitation.")
        if person:
            names = [personal_namespace(person.name) if name == default_namespace else name for name in names]
        return replace(caller, namespaces=tuple(dict.fromkeys(names)), projects=shared)

    def listed(self, call: Call) -> list[Person]:
        """With those who have only been named as the owner of a token."""
        with self.database.read() as db:
            tokens, activity = _live_tokens(db), people.activity(db)
            rows = {each.owner: PersonRecord(each.owner, each.created_at) for each in reversed(tokens) if each.owner}
            added = {row.name: row for row in people.every(db)}
            rows |= added
            known = [each.namespace for each in call.directory.entries(call.caller)]
            members = members_by_project(db, known)
        return [
            Person(
                name=row.name,
                namespace=personal_namespace(row.name),
                projects=[namespace for namespace in known if row.name in members[namespace]],
                tokens=[each.name for each in tokens if each.owner == row.name],
                memories=activity.get(row.name, Activity(row.name)).memories,
                added_at=call.time(row.added_at),
                removed_at=call.time(row.removed_at),
                is_added=row.name in added,
            )
            for row in sorted(rows.values(), key=lambda row: (row.added_at, row.name))
        ]

    def add(self, call: Call, name: str, shared: Names) -> Person:
        name = checks.name(checks.text(name, "A person's name", _NAME_CHARS), "A person's name")
        with self.ledger.changing(call.caller) as writer:
            _require_distinct(call, writer.db, name)
            _admit(call, writer.db, name)
            for namespace in _projects(call, shared):
                people.share(writer.db, name, namespace)
        return self._get(call, name)

    def unshare(self, call: Call, name: str, shared: Names) -> Person:
        with self.ledger.changing(call.caller) as writer:
            db, person = writer.db, self._get(call, name)
            if person.removed_at is None:
                _admit(call, db, person.name)
            for namespace in _projects(call, shared):
                people.unshare(db, person.name, projects.with_linked(db, namespace))
        return self._get(call, person.name)

    def remove(self, call: Call, name: str) -> Person:
        with self.ledger.changing(call.caller) as writer:
            db, person = writer.db, self._get(call, name)
            row = people.get(db, person.name) or PersonRecord(person.name, writer.now)
            people.save(db, row._replace(removed_at=row.removed_at or writer.now))
            people.unshare(db, person.name, people.projects_of(db, person.name))
            registry.revoke_tokens_of(db, person.name, writer.now)
        return self._get(call, person.name)

    def _get(self, call: Call, name: str) -> Person:
        asked = checks.name(name, "A person's name")
        alike = [each for each in self.listed(call) if each.name.casefold() == asked.casefold()]
        if not alike:
            raise NotFound(f"There is nobody called {asked!r}. `memtether people` lists them.")
        return min(alike, key=lambda each: each.name != asked)


def members_by_project(db: Connection, namespaces: Sequence[str]) -> dict[str, list[str]]:
    """Who besides the home's owner reads each project."""
    added = {row.name for row in people.every(db)}
    by_token = [
        (each.owner, name)
        for each in _live_tokens(db)
        if each.owner and each.owner not in added
        for name in each.namespaces
    ]
    grants = {(person, projects.current(db, name)) for person, name in [*people.members(db), *by_token]}
    return {
        namespace: sorted({person for person, name in grants if name in (namespace, EVERY_PROJECT)})
        if person_of(namespace) is None
        else []
        for namespace in namespaces
    }


def has_teammates(db: Connection, namespace: str) -> bool:
    """Whether anyone besides the home's owner reads a namespace."""
    if is_project(namespace):
        return bool(members_by_project(db, [namespace])[namespace])
    return any(each.owner and namespace in each.namespaces for each in _live_tokens(db))


def note_token(db: Connection, owner: str | None, namespaces: Sequence[str]) -> None:
    """A token that names a project shares that project with its person."""
    person = None if owner is None else people.get(db, owner)
    if person and person.removed_at is not None:
        raise InvalidInput(f"{owner} has been removed. Add them again with `memtether people add`.")
    if person:
        _share_named(db, person.name, namespaces)


def _share_named(db: Connection, person: str, namespaces: Sequence[str]) -> None:
    for name in namespaces:
        if is_project(name) and name != EVERY_PROJECT and person_of(name) is None:
            people.share(db, person, name)


def _live_tokens(db: Connection) -> list[TokenRecord]:
    return [each for each in registry.tokens(db) if each.revoked_at is None and each.kind != "invitation"]


def _shared_with(db: Connection, person: str) -> frozenset[str]:
    return frozenset(projects.current(db, name) for name in people.projects_of(db, person))


def _projects(call: Call, asked: Names) -> list[str]:
    known = {each.namespace for each in call.directory.entries(call.caller)}
    found = {name: call.namespace(name) for name in checks.names(asked, "A project", limits.NAMESPACES)}
    for name, namespace in found.items():
        if namespace not in known:
            raise NotFound(f"There is no project {name!r}. `memtether projects` lists them, and creates one.")
    return list(found.values())


def _require_distinct(call: Call, db: Connection, name: str) -> None:
    """A name is all that tells readers whose word a memory is."""
    others = [call.settings.name, *(row.name for row in people.every(db) if row.name != name)]
    for other in others:
        if other.casefold() == name.casefold():
            raise InvalidInput(f"Someone here is called {other!r}. Spell it that way if it is them, or choose another.")


def _admit(call: Call, db: Connection, name: str) -> None:
    """Someone who had tokens keeps the projects of those, and takes their words out of the owner's namespace."""
    row = people.get(db, name)
    people.save(db, row._replace(removed_at=None) if row else PersonRecord(name, call.now))
    if row is not None:
        return
    granted = [each for token in _live_tokens(db) if token.owner == name for each in token.namespaces]
    every = [each.namespace for each in call.directory.entries(call.caller)] if EVERY_PROJECT in granted else []
    _share_named(db, name, [*granted, *every])
    if call.namespace() in granted and people.move_own_rows(db, name, call.namespace(), personal_namespace(name)):
        meta.mark_replaced(db)
