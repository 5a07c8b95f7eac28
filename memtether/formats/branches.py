"""The branch of a conversation that its owner last saw."""

from collections.abc import Mapping


def path_to(leaf: str, parents: Mapping[str, str]) -> list[str]:
    """The ids from the root down to `leaf`. A loop in a damaged file ends the walk."""
    path: dict[str, None] = {}
    while leaf in parents and leaf not in path:
        path[leaf] = None
        leaf = parents[leaf]
    return list(reversed(path))


def newest_leaf(parents: Mapping[str, str], times: Mapping[str, float]) -> str:
    """For an export that does not say which branch is current. Of equal times, the later in the file wins."""
    inner = set(parents.values())
    return max((node for node in reversed(list(parents)) if node not in inner), key=times.__getitem__, default="")
