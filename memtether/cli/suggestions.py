"""Commands for what capture was unsure of, and for what it should never have kept."""

from typing import Annotated

import typer

from memtether.cli.common import AsJson, Namespaces, open_hub, print_json, print_table, say
from memtether.cli.memories import Standing, Type, report
from memtether.errors import InvalidInput
from memtether.models import Memory

app = typer.Typer()

Ids = Annotated[list[str], typer.Argument(help="Their ids.")]


@app.callback(invoke_without_command=True)
def suggestions(
    context: typer.Context,
    namespaces: Namespaces = None,
    dismissed: Annotated[bool, typer.Option("--dismissed", help="List what you turned down, latest first.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the statements that may be worth keeping, best first. Ignored, they lapse."""
    if context.invoked_subcommand:
        return
    with open_hub("off") as hub:
        found = hub.suggestions(namespaces or hub.namespaces(), dismissed=dismissed)
    if as_json:
        print_json(found)
        return
    rows = ((each.id, each.confidence, each.namespace, each.type, each.content) for each in found)
    empty = "Nothing is dismissed." if dismissed else "No suggestions."
    print_table(("id", "confidence", "namespace", "type", "content"), rows, empty=empty)
    if found and not dismissed:
        say("\nKeep one with `memtether approve ID`, or turn it down with `memtether dismiss ID`.")


@app.command()
def undo(ids: Ids, as_json: AsJson = False) -> None:
    """Take back approvals and dismissals."""
    with open_hub() as hub:
        undone = hub.undo_review(ids)
    _report_all("Took back", undone, as_json)


def approve(
    ids: Ids,
    text: Annotated[str | None, typer.Option(help="Keep it in these words.")] = None,
    type: Type = None,
    standing: Standing = None,
    as_json: AsJson = False,
) -> None:
    """Make suggestions memories."""
    if text is not None and len(ids) > 1:
        raise InvalidInput("--text rewords one suggestion. Give one id.")
    with open_hub() as hub:
        known = [hub.get(id).id for id in dict.fromkeys(ids)]  # so that a mistyped id stops it before it starts
        kept = [hub.approve(id, text, type=type, standing=standing) for id in known]
    if as_json:
        print_json(kept)
        return
    for id, memory in zip(known, kept, strict=True):
        report("Approved" if memory.id == id else "Already known as", memory, as_json=False)


def dismiss(ids: Ids, as_json: AsJson = False) -> None:
    """Turn down suggestions, or memories that should never have been kept. They are not suggested again."""
    with open_hub("off") as hub:
        dismissed = hub.dismiss(ids)
    _report_all("Dismissed", dismissed, as_json, "`memtether suggestions undo ID` takes that back.")


def rejudge(
    namespaces: Namespaces = None,
    dismiss: Annotated[bool, typer.Option("--dismiss", help="Dismiss all that are listed.")] = False,
    keep: Annotated[list[str] | None, typer.Option(help="An id to leave out. Repeat it for several.")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Bring back the memories that were last dismissed.")] = False,
    as_json: AsJson = False,
) -> None:
    """Judge captured memories again, and list those that would no longer be kept."""
    if undo and (dismiss or keep):
        raise InvalidInput("--undo does not go with --dismiss or --keep.")
    with open_hub() as hub:
        if undo:
            _report_all("Brought back", hub.undo_rejudge(namespaces), as_json)
            return
        spared = {hub.get(id).id for id in keep or ()}
        doubts = [doubt for doubt in hub.rejudge(namespaces) if doubt.memory.id not in spared]
        if dismiss:
            hub.dismiss([doubt.memory.id for doubt in doubts])
    if as_json:
        print_json(doubts)
        return
    rows = ((each.memory.id, each.confidence, each.memory.namespace, each.memory.content) for each in doubts)
    print_table(("id", "confidence", "namespace", "content"), rows, empty="Nothing would be judged differently today.")
    if doubts and dismiss:
        say(f"\nDismissed {len(doubts)}. `memtether rejudge --undo` brings them back.")
    elif doubts:
        say("\nThese would not be kept today. Add --dismiss to dismiss them all, and --keep ID to spare one.")


def _report_all(verb: str, changed: list[Memory], as_json: bool, advice: str = "") -> None:
    if as_json:
        print_json(changed)
    else:
        say(f"{verb} {len(changed)}. {advice}".strip())
