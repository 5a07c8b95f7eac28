"""Commands for carrying a conversation on."""

from typing import TYPE_CHECKING, Annotated

import typer

from memtether.cli.common import AsJson, Namespaces, open_hub, print_json, print_table, project_at, say

if TYPE_CHECKING:
    from memtether.cli.common import AnyHub

Topic = Annotated[
    list[str] | None, typer.Argument(help="What it was about. Without one, the latest.", metavar="[TOPIC]")
]


def handoff(
    topic: Topic = None,
    episode: Annotated[int | None, typer.Option(help="One episode, by the id that `episodes` shows.")] = None,
    namespaces: Namespaces = None,
) -> None:
    """Print a conversation's recap and key passages, to paste into any chat."""
    with open_hub("wait" if topic else "off") as hub:
        say(hub.handoff(" ".join(topic or ()), namespaces or _here(hub), episode=episode).rstrip())


def episodes(
    topic: Topic = None,
    namespaces: Namespaces = None,
    limit: Annotated[int, typer.Option(help="The most to list.")] = 20,
    as_json: AsJson = False,
) -> None:
    """List your conversations with any client, latest first."""
    with open_hub("wait" if topic else "off") as hub:
        found = hub.episodes(namespaces or _here(hub), about=" ".join(topic or ()), limit=limit)
    if as_json:
        print_json(found)
        return
    rows = [(each.id, each.ended, each.source, each.namespace, each.title) for each in found]
    print_table(("id", "ended", "client", "namespace", "title"), rows, empty="No conversation is on record for that.")


def _here(hub: "AnyHub") -> list[str]:
    """In a project, its own and the personal ones. Anywhere else, all."""
    project = project_at(hub, create=False)
    return [project, hub.default_namespace] if project else hub.namespaces()
