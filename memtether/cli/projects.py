"""Commands for projects."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memtether.cli.common import AsJson, Yes, confirm, open_hub, print_json, print_table, project_at, say
from memtether.errors import InvalidInput
from memtether.home import find_home
from memtether.home.identity import ProjectIdentity, identify_project
from memtether.models import Project

if TYPE_CHECKING:
    from memtether.cli.common import AnyHub

app = typer.Typer(help="List, rename, link and part projects.")

_HERE = "."
Named = Annotated[str, typer.Argument(help="A project's name or namespace, or . for this folder's.")]


def _this_folder() -> ProjectIdentity:
    identity = identify_project(Path.cwd(), find_home())
    if identity is None:
        raise InvalidInput("This folder is no project's. Go to the project's folder, or give its name.")
    return identity


def named(hub: "AnyHub", project: str) -> str:
    namespace = hub.locate(_this_folder()) if project == _HERE else project
    if namespace is None:
        raise InvalidInput("This token may not use this folder's project. Ask the home's owner to share it.")
    return namespace


def _report(text: str, project: Project, as_json: bool) -> None:
    if as_json:
        print_json(project)
    else:
        say(text)


@app.callback(invoke_without_command=True)
def projects(context: typer.Context, as_json: AsJson = False) -> None:
    if context.invoked_subcommand is None:
        list_(as_json)


@app.command("list")
def list_(as_json: AsJson = False) -> None:
    """List the projects. This folder's has a star."""
    with open_hub("off") as hub:
        here, found = project_at(hub, create=False), hub.projects()
    if as_json:
        print_json(found)
        return
    rows = (
        (each.name + " *" * (each.namespace == here), each.memories, each.remotes, each.people, each.namespace)
        for each in found
    )
    empty = "No projects. One starts when a connected client works in its folder."
    print_table(("name", "memories", "remotes", "shared with", "namespace"), rows, empty=empty)


@app.command()
def create(name: str, as_json: AsJson = False) -> None:
    """Start a project that has no folder."""
    with open_hub("off") as hub:
        project = hub.create_project(name)
    _report(f"Created {project.name}. Name it in any chat, or pass it to -n.", project, as_json)


@app.command()
def rename(project: Named, name: str, as_json: AsJson = False) -> None:
    """Give a project another name. The former one still works."""
    with open_hub("off") as hub:
        renamed = hub.rename_project(named(hub, project), name)
    _report(f"{renamed.namespace} is now called {renamed.name}.", renamed, as_json)


@app.command()
def link(project: Named, into: Named, yes: Yes = False, as_json: AsJson = False) -> None:
    """Make a project, or any namespace, part of another, and compare their memories."""
    with open_hub() as hub:
        source, target = named(hub, project), hub.project(named(hub, into))
        was = next((each for each in hub.projects() if source in (each.name, each.namespace)), None)
        shared = was.people if was else []
        if readers := sorted(set(target.people) ^ set(shared)):
            confirm(f"{', '.join(readers)} will read the memories of both. Link them?", yes)
        linked = hub.link_project(source, target.namespace)
        waiting = len(hub.conflicts(linked.namespace))
    undo = f"`memtether projects part {was.namespace if was else source}` undoes it."
    to_decide = f" Conflicts to decide with `memtether conflicts`: {waiting}." if waiting else ""
    _report(f"Linked. Memories in {linked.name}: {linked.memories}.{to_decide} {undo}", linked, as_json)


@app.command()
def part(
    project: Annotated[str, typer.Argument(help="A project that was linked, or . for this folder.")] = _HERE,
    name: Annotated[str | None, typer.Option(help="What to call it.")] = None,
    as_json: AsJson = False,
) -> None:
    """Undo a link, or make this clone or folder a project of its own."""
    with open_hub("off") as hub:
        parted = hub.part_project(_this_folder() if project == _HERE else project, name)
    _report(f"{parted.name} is a project of its own. Memories in it: {parted.memories}.", parted, as_json)
