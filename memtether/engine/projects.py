"""Projects: locating a folder's, and listing, naming, linking and parting them."""

import secrets
from dataclasses import dataclass

from memtether.engine import checks, links
from memtether.engine.call import Call
from memtether.engine.caller import Caller
from memtether.engine.directory import Entry
from memtether.engine.ledger import Ledger
from memtether.engine.people import members_by_project
from memtether.engine.recognition import Recognition
from memtether.engine.sharing import Screening
from memtether.errors import Forbidden, InvalidInput, NotFound
from memtether.home.identity import ProjectIdentity
from memtether.models import Project
from memtether.namespaces import PROJECT_PREFIX, is_generated, is_project, named_project, person_of, readable_name
from memtether.store import Connection, Database, projects
from memtether.store.records import Activity, MarkRecord, ProjectRecord

_NAME_CHARS = 60


@dataclass(frozen=True)
class _Placement:
    """Where a folder belongs, and what must be written to make it so."""

    namespace: str
    is_new: bool
    marks: list[MarkRecord]
    absorbed: list[str]


@dataclass(frozen=True)
class Projects:
    database: Database
    ledger: Ledger
    screening: Screening

    def locate(self, call: Call, identity: ProjectIdentity, *, create: bool = True) -> str | None:
        """The namespace of a folder's project, if the caller may use it. Only something new takes the write lock."""
        caller, identity = call.caller, _checked(identity)
        with self.database.read() as db:
            placement = _place(db, caller, identity)
            namespace = placement.namespace if placement.is_new else projects.current(db, placement.namespace)
            if not caller.may_use(namespace):  # a token may have been given one clone, by the name of its path
                own = projects.current(db, identity.folder)
                return own if own in (caller.namespaces or ()) and caller.may_use(own) else None
        if placement.is_new and (identity.tentative or not create):
            return None
        may_record = not caller.read_only and (caller.has_every_project or namespace == identity.folder)
        if not may_record or not (placement.marks or placement.absorbed):
            return namespace
        with self.ledger.transaction(caller) as writer:
            return _record(writer.db, _place(writer.db, caller, identity), identity)

    def listed(self, call: Call) -> list[Project]:
        entries = call.directory.entries(call.caller)
        with self.database.read() as db:
            activity = projects.activity(db, (each.namespace for each in entries), call.caller.owner)
            members = members_by_project(db, [each.namespace for each in entries])
            shown = [_shown(call, db, each, activity.get(each.namespace), members[each.namespace]) for each in entries]
        return sorted(shown, key=lambda project: (project.name.casefold(), project.namespace))

    def get(self, call: Call, project: str) -> Project:
        namespace = call.namespace(project)
        for each in self.listed(call):
            if each.namespace == namespace:
                return each
        raise NotFound(f"There is no project {project!r}. `memtether projects` lists them.")

    def create(self, call: Call, name: str) -> Project:
        call.caller.require_user("Only the user creates a project.")
        with self.ledger.changing(call.caller) as writer:
            name = _free_name(call, writer.db, name, None)
            namespace = _free_namespace(writer.db, name, call.caller.owner)
            call.caller.require_namespace(namespace)
            projects.save(writer.db, ProjectRecord(namespace, name))
        return self.get(call, namespace)

    def rename(self, call: Call, project: str, name: str) -> Project:
        with self.ledger.changing(call.caller) as writer:
            db, namespace = writer.db, _manageable(call, self.get(call, project).namespace)
            row = links.registered(db, namespace)
            projects.save(db, row._replace(name=_free_name(call, db, name, namespace)))
            former = MarkRecord("former_name", row.name.casefold(), person_of(namespace) or "", namespace)
            projects.add_mark(db, former, alone=True)
        return self.get(call, namespace)

    def link(self, call: Call, project: str, into: str) -> str:
        source, target = _manageable(call, call.namespace(project)), self.get(call, into).namespace
        if not is_project(source) and source != target:
            if source == call.namespace() or person_of(source):
                raise InvalidInput(f"{source!r} is a personal namespace. Move its memories one by one instead.")
            self.screening.namespace(source)
        with self.ledger.changing(call.caller) as writer:
            source, target = projects.current(writer.db, source), projects.current(writer.db, target)
            if source == target:
                raise InvalidInput(f"{project!r} and {into!r} are one project already.")
            if not projects.is_in_use(writer.db, source):
                raise NotFound(f"There is no project or namespace {project!r}. `memtether projects` lists them.")
            links.link(writer.db, source, target)
        return target

    def part(self, call: Call, project: str | ProjectIdentity, name: str | None) -> Project:
        with self.ledger.changing(call.caller) as writer:
            db = writer.db
            if isinstance(project, str):
                namespace = _linked_one(call, db, checks.name(project, "A project"))
            else:
                namespace = _parted_folder(call, db, _checked(project))
            if links.registered(db, _manageable(call, namespace)).linked_to:
                links.unlink(writer, namespace)
                _keep_apart(db, namespace)
            return self.get(call, namespace) if name is None else self.rename(call, namespace, name)


def _checked(identity: ProjectIdentity) -> ProjectIdentity:
    """It may have come from another machine."""
    for part in identity[:-1]:
        checks.name(part or "-", "A project's identity")
    paths = [identity.folder, *filter(None, [identity.submodule])]
    if not all(is_generated(each) and "/" not in each for each in paths):
        raise InvalidInput("That is not a folder's identity. Make one with `identify_project`.")
    return identity


def _recognition(db: Connection, caller: Caller, identity: ProjectIdentity) -> Recognition:
    """To a teammate, a project that is not shared with them is not there."""
    person = caller.owner or ""
    marks = projects.marks_near(db, [value for value in identity[:4] if value], ["", person])
    if person:
        usable = {name for name in {mark.namespace for mark in marks} if caller.may_use(projects.current(db, name))}
        marks = [mark for mark in marks if mark.namespace in usable]
    return Recognition(identity, person, marks)


def _place(db: Connection, caller: Caller, identity: ProjectIdentity) -> _Placement:
    known = _recognition(db, caller, identity)
    unseen = [each for each in (identity.folder, identity.submodule) if _is_unseen(db, caller, each)]
    found = known.project or (identity.folder if identity.folder in unseen else None)
    namespace = found or _free_namespace(db, identity.folder.removeprefix(PROJECT_PREFIX), caller.owner)
    # What a teammate said before a project was shared with them is not published unasked.
    earlier = [*unseen, *filter(known.is_outgrown, filter(None, [known.here]))] if caller.owner is None else []
    target = projects.current(db, namespace) if found else namespace
    absorbed = [each for each in earlier if projects.current(db, each) == each != target and caller.may_use(each)]
    is_linked_here = known.here and projects.current(db, known.here) == target
    holder = known.here if is_linked_here and known.here else namespace
    marks = known.news(identity.folder if identity.folder in absorbed else holder)
    return _Placement(namespace, found is None, marks, absorbed)


def _is_unseen(db: Connection, caller: Caller, namespace: str) -> bool:
    """Whether a namespace that is named for a path is in use, and its folder has yet to be identified."""
    if not namespace or not caller.may_use(namespace) or not projects.is_in_use(db, namespace):
        return False
    return all(mark.kind == "former_name" or mark.person for mark in projects.marks_of(db, namespace))


def _record(db: Connection, placement: _Placement, identity: ProjectIdentity) -> str:
    if projects.get(db, placement.namespace) is None:
        name = identity.remote.rpartition("/")[2][:_NAME_CHARS] or readable_name(identity.folder)
        projects.save(db, ProjectRecord(placement.namespace, name))
    target = projects.current(db, placement.namespace)
    for source in dict.fromkeys(placement.absorbed):
        links.link(db, source, target)
    for mark in placement.marks:
        projects.add_mark(db, mark, alone=mark.kind != "root_commit")
    return target


def _free_namespace(db: Connection, name: str, person: str | None) -> str:
    namespace = named_project(name.replace("/", "-"), person)
    if projects.is_in_use(db, namespace):
        return named_project(f"{readable_name(namespace)}-{secrets.token_hex(4)}", person)
    return namespace


def _free_name(call: Call, db: Connection, asked: str, namespace: str | None) -> str:
    name = checks.name(checks.text(asked, "A project's name", _NAME_CHARS), "A project's name")
    if ":" in name or name[0] in "@*.":
        raise InvalidInput("A project's name cannot hold a colon, or begin with @, * or a dot. Choose another.")
    others = [each for each in call.directory.entries(call.caller) if each.namespace != namespace]
    is_namespace = name == call.namespace() or (call.caller.may_use(name) and projects.is_in_use(db, name))
    is_own = is_namespace and projects.current(db, name) == namespace
    if any(each.name.casefold() == name.casefold() for each in others) or (is_namespace and not is_own):
        raise InvalidInput(f"A project or a namespace is called {name!r}. Choose another name, or link the two.")
    return name


def _manageable(call: Call, namespace: str) -> str:
    """The home's owner arranges the projects, from any of their devices, and a teammate only their own."""
    caller = call.caller
    caller.require_user("Only the user renames, links or parts a project.")
    caller.require_namespace(namespace)
    if not (caller.admin or (caller.has_every_project and person_of(namespace) == caller.owner)):
        raise Forbidden("Only the home's owner may rename, link or part that project. Ask them.")
    return namespace


def _linked_one(call: Call, db: Connection, asked: str) -> str:
    linked = [row for row in projects.every(db) if row.linked_to and call.caller.may_use(row.namespace)]
    found = [row.namespace for row in linked if asked.casefold() in (row.namespace.casefold(), row.name.casefold())]
    if not found:
        raise NotFound(f"No project {asked!r} is linked to another. To part a clone, run this in its folder.")
    if len(found) > 1:
        raise InvalidInput(f"Several linked projects are called {asked!r}. Name one of: {', '.join(found)}.")
    return found[0]


def _parted_folder(call: Call, db: Connection, identity: ProjectIdentity) -> str:
    """The linked project that a folder once was, or else a new one for it alone."""
    caller = call.caller
    left = _record(db, _place(db, caller, identity), identity)
    known = _recognition(db, caller, identity)
    if known.here and known.here != left:
        return known.here
    namespace = _free_namespace(db, identity.folder.removeprefix(PROJECT_PREFIX), caller.owner)
    projects.save(db, ProjectRecord(namespace, readable_name(identity.folder)))
    remotes = [mark for mark in projects.marks_of(db, left) if (mark.kind, mark.person) == ("remote", known.person)]
    marks = [mark for mark in known.news(namespace) if mark.kind != "remote"]
    if len(remotes) > 1:  # it has been given a remote of its own, which its clones share
        marks += [mark._replace(namespace=namespace) for mark in remotes if mark.value == identity.remote]
    marks.append(MarkRecord("parted", identity.checkout or identity.folder, known.person, namespace))
    for mark in marks:
        projects.add_mark(db, mark, alone=mark.kind != "root_commit")
    return namespace


def _keep_apart(db: Connection, namespace: str) -> None:
    """Without a remote of its own, its folders would find their way back to the project that they left."""
    marks = projects.marks_of(db, namespace)
    places = [mark for mark in marks if mark.kind in ("checkout", "folder")]
    if all(mark.kind != "remote" for mark in marks):
        for mark in places or [MarkRecord("folder", namespace, "", namespace)]:
            projects.add_mark(db, mark._replace(kind="parted"), alone=True)


def _shown(call: Call, db: Connection, entry: Entry, activity: Activity | None, members: list[str]) -> Project:
    counted = activity or Activity(entry.namespace)
    linked = [name for name in projects.with_linked(db, entry.namespace)[1:] if call.caller.may_use(name)]
    last = call.time(counted.stated_at)
    return Project(entry.namespace, entry.name, entry.remotes, linked, members, counted.memories, last)
