"""Listing the chat histories on this machine, and choosing which to import."""

import sys

import typer

from memtether.cli.common import print_table, say
from memtether.clients.histories import History, find_histories
from memtether.errors import NotFound
from memtether.home import find_home
from memtether.home.config import existing_settings


def histories(only: list[str]) -> list[History]:
    found = find_histories(existing_settings(find_home()).privacy.excluded_folders)
    if unknown := sorted(set(only) - {history.id for history in found}):
        raise NotFound(f"No history of {', '.join(unknown)} was found. `memtether import --found` lists what there is.")
    return [history for history in found if history.id in only or not only]


def show(found: list[History]) -> None:
    rows = ((each.id, each.files, each.size, each.path) for each in found)
    print_table(("id", "files", "size", "place"), rows, empty="No history was found. Try `memtether import PATH`.")
    for each in found:
        if each.expires:
            say(f"{each.name} deletes its transcripts after 30 days, unless set otherwise.", "yellow")


def ask(found: list[History]) -> list[History]:
    if found and not _has_terminal():
        say("To import them, run `memtether import --found` with --yes for all, or --only ID for some.")
        return []
    return [each for each in found if typer.confirm(f"Import {each.name} ({each.size}) from {each.path}?")]


def _has_terminal() -> bool:
    return sys.stdin.isatty()
