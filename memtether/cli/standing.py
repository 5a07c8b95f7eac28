"""Commands for what every new conversation is told."""

from typing import Annotated

import typer

from memtether.cli.common import AsJson, Namespaces, open_hub, print_json, print_table, say
from memtether.cli.memories import Id, report
from memtether.models import STANDING_REASONS, Memory, Standing

app = typer.Typer()


@app.callback(invoke_without_command=True)
def standing(context: typer.Context, namespaces: Namespaces = None, as_json: AsJson = False) -> None:
    """Show what every new conversation is told in each namespace, why, and what does not fit."""
    if context.invoked_subcommand:
        return
    with open_hub("off") as hub:
        found = hub.standing_by_namespace(namespaces)
    if as_json:
        print_json(found)
        return
    for namespace, told in found.items():
        _print(namespace, told)
    if not found:
        say("No memory is standing. `memtether standing set ID` gives one to every new conversation.")


@app.command("set")
def set_(id: Id, as_json: AsJson = False) -> None:
    """Give a memory to every new conversation in its namespace."""
    with open_hub("off") as hub:
        report("Set", hub.update(id, standing=True), as_json)


@app.command()
def clear(ids: Annotated[list[str], typer.Argument(help="The memories' ids.")], as_json: AsJson = False) -> None:
    """Give memories only when they are relevant. Saying one again does not make it standing again."""
    with open_hub("off") as hub:
        known = [hub.get(id).id for id in ids]  # so that a mistyped id stops it before it starts
        cleared = [hub.update(id, standing=False) for id in known]
    if as_json:
        print_json(cleared)
    else:
        say(f"Cleared {len(cleared)}. They are now given only when relevant.")


def _print(namespace: str, told: Standing) -> None:
    say(f"{namespace}: {told.tokens} of {told.budget} tokens", "bold")
    rows = [_row(each, "yes") for each in told.given] + [_row(each, "no room") for each in told.left_out]
    rows += [(each.id, "yes", each.namespace, "In the project's briefing", each.content) for each in told.briefing]
    print_table(("id", "told", "namespace", "why", "content"), rows, empty="")
    say("")


def _row(memory: Memory, told: str) -> tuple[str, ...]:
    return memory.id, told, memory.namespace, STANDING_REASONS[memory.standing_reason or "unrecorded"], memory.content
