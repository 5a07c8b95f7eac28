"""Commands for teammates."""

from typing import TYPE_CHECKING, Annotated

import typer

from memtether.cli.common import AsJson, open_own_hub, print_json, print_table, say
from memtether.cli.projects import named
from memtether.models import Person

if TYPE_CHECKING:
    from memtether import Hub

app = typer.Typer(help="List, add and remove teammates, and choose their projects.")

_PROJECTS = "Projects' names, or . for this folder's."


def _project_names(hub: "Hub", person: Person) -> list[str]:
    return [each.name for each in hub.projects() if each.namespace in person.projects]


def _report(hub: "Hub", person: Person, as_json: bool) -> None:
    if as_json:
        print_json(person)
    else:
        say(f"Shared with {person.name}: {', '.join(_project_names(hub, person)) or 'nothing'}.")


@app.callback(invoke_without_command=True)
def people(context: typer.Context, as_json: AsJson = False) -> None:
    if context.invoked_subcommand is None:
        list_(as_json)


@app.command("list")
def list_(as_json: AsJson = False) -> None:
    """List your teammates."""
    with open_own_hub("off") as hub:
        found = hub.people()
        rows = [(each.name, _project_names(hub, each), each.tokens, each.memories, each.removed_at) for each in found]
    if as_json:
        print_json(found)
    else:
        empty = "No teammates. `memtether people add NAME PROJECT` adds one."
        print_table(("name", "projects", "tokens", "shared memories", "removed"), rows, empty=empty)


@app.command()
def add(
    name: str, projects: Annotated[list[str] | None, typer.Argument(help=_PROJECTS)] = None, as_json: AsJson = False
) -> None:
    """Add a teammate if they are new, and share projects with them."""
    with open_own_hub() as hub:
        _report(hub, hub.add_person(name, [named(hub, each) for each in projects or ()]), as_json)


@app.command()
def unshare(name: str, projects: Annotated[list[str], typer.Argument(help=_PROJECTS)], as_json: AsJson = False) -> None:
    """Stop sharing projects with a teammate, at once."""
    with open_own_hub("off") as hub:
        _report(hub, hub.unshare(name, [named(hub, each) for each in projects]), as_json)


@app.command()
def remove(name: str, as_json: AsJson = False) -> None:
    """Shut a teammate out at once, with all their devices and tokens."""
    with open_own_hub("off") as hub:
        person = hub.remove_person(name)
    if as_json:
        print_json(person)
    else:
        say(f"Removed {person.name}. What they wrote stays; their personal namespace is {person.namespace}.")
