"""The command that writes memories into a Markdown file."""

from pathlib import Path
from typing import Annotated

import typer

from memtether.cli.common import AsJson, Namespaces, open_hub, print_json, print_table, project_at, say
from memtether.errors import InvalidInput
from memtether.namespaces import is_project


def project(
    file: Annotated[Path | None, typer.Argument(help="Such as AGENTS.md. Without it, list the files.")] = None,
    namespaces: Namespaces = None,
    max_tokens: Annotated[int, typer.Option(help="The block's largest size.")] = 1600,
    remove: Annotated[bool, typer.Option("--remove", help="Take the block out again.")] = False,
    as_json: AsJson = False,
) -> None:
    """Keep the most useful memories in a marked block of a Markdown file, for clients that only read files."""
    if remove and file is None:
        raise InvalidInput("Name the file to take the block out of. `memtether project` lists them.")
    with open_hub("off") as hub:
        if file is None and as_json:
            print_json(hub.projections())
        elif file is None:
            rows = ((each.path, each.namespaces, each.max_tokens) for each in hub.projections())
            print_table(("file", "namespaces", "tokens"), rows, empty="None. Try `memtether project AGENTS.md`.")
        elif remove:
            hub.remove_projection(file)
            say(f"Took the block out of {file}.")
        else:
            # A repository's files get committed and shared, so the person's own memories go there only by name.
            repository = project_at(hub, file.expanduser().absolute().parent)
            chosen = namespaces or [repository or hub.default_namespace]
            hub.add_projection(file, chosen, max_tokens)
            say(f"{file} now holds the most useful memories of {', '.join(chosen)}, and is kept fresh.")
            if all(map(is_project, chosen)) and any(each.personal for each in hub.memories(chosen)):
                say("What may be about you is left out. `memtether list` marks it, and `memtether share ID` adds it.")
            if repository and not namespaces:
                both = f"-n {repository} -n {hub.default_namespace}"
                say(f"It is in a repository, so your personal memories are left out. To add them, pass {both}.")
