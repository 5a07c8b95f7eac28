"""Projects, and the people that they are shared with. Names travel in the body, since they may hold any character."""

from pydantic import Field

from memtether.home.identity import ProjectIdentity
from memtether.models import Person, Project
from memtether.server.auth import Caller
from memtether.server.rest.common import Arguments, example, new_router

router = new_router("Projects and people")


class Location(Arguments):
    model_config = example(folder=["project:shop-3f9a1c2e", "example.com/acme/shop"])
    folder: ProjectIdentity | None = Field(None, description="What `identify_project` gives on the folder's machine.")
    create: bool = True


class Placing(Arguments):
    model_config = example(content="We deploy on Tuesdays.")
    content: str
    project: str | None = Field(None, description="The project that it is said in.")
    personal: bool | None = Field(None, description="Whether it is about its writer. Left out, it is inferred.")


class Name(Arguments):
    model_config = example(name="shop")
    name: str


class Renaming(Arguments):
    model_config = example(project="shop", name="shopfront")
    project: str
    name: str


class Linking(Arguments):
    model_config = example(project="shop-fork", into="shop")
    project: str
    into: str


class Parting(Arguments):
    model_config = example(project="shop-fork")
    project: str | ProjectIdentity
    name: str | None = None


class Sharing(Arguments):
    model_config = example(name="bob", projects=["shop"])
    name: str
    projects: str | list[str] = Field(default_factory=list)


@router.get("/projects")
def list_projects(hub: Caller) -> list[Project]:
    """The projects that the caller may use."""
    return hub.projects()


@router.get("/projects/find")
def get_project(name: str, hub: Caller) -> Project:
    """One project, by any of its names or namespaces."""
    return hub.project(name)


@router.post("/projects")
def create_project(body: Name, hub: Caller) -> Project:
    """Start a project that has no folder."""
    return hub.create_project(body.name)


@router.post("/projects/locate")
def locate(body: Location, hub: Caller) -> str | None:
    """The namespace of a folder's project, or null."""
    return hub.locate(body.folder, create=body.create)


@router.post("/projects/place")
def namespace_for(body: Placing, hub: Caller) -> str:
    """The namespace that a statement belongs in."""
    return hub.namespace_for(**body.given())


@router.post("/projects/rename")
def rename_project(body: Renaming, hub: Caller) -> Project:
    """Its namespace stays, and its former name still leads to it."""
    return hub.rename_project(**body.given())


@router.post("/projects/link")
def link_project(body: Linking, hub: Caller) -> Project:
    """Make a project, or any namespace, part of another. Its memories are compared as any write is."""
    return hub.link_project(**body.given())


@router.post("/projects/part")
def part_project(body: Parting, hub: Caller) -> Project:
    """Undo the link of a project, or make a folder a project of its own."""
    return hub.part_project(**body.given())


@router.get("/people")
def list_people(hub: Caller) -> list[Person]:
    """Every teammate, removed ones too. It needs the admin token."""
    return hub.people()


@router.post("/people")
def add_person(body: Sharing, hub: Caller) -> Person:
    """Add a teammate if they are new, and share projects with them. It needs the admin token."""
    return hub.add_person(body.name, body.projects)


@router.post("/people/unshare")
def unshare(body: Sharing, hub: Caller) -> Person:
    """Stop sharing projects with a teammate. It needs the admin token."""
    return hub.unshare(body.name, body.projects)


@router.post("/people/remove")
def remove_person(body: Name, hub: Caller) -> Person:
    """Refuse a teammate, and revoke all their tokens. It needs the admin token."""
    return hub.remove_person(body.name)
