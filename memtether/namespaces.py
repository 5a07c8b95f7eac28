"""What a namespace's own spelling says: whether it is a project's, and whether it is one teammate's alone."""

import re

PROJECT_PREFIX = "project:"
EVERY_PROJECT = "project:*"

_PERSONAL_PREFIX = "personal:@"
_OWN_PROJECT_PREFIX = "project:@"
OWN_PREFIXES = (_PERSONAL_PREFIX, _OWN_PROJECT_PREFIX)  # of what is one teammate's alone
_FINGERPRINT = re.compile(r"-[0-9a-f]{8}$")


def is_project(namespace: str) -> bool:
    return namespace.startswith(PROJECT_PREFIX)


def is_generated(namespace: str) -> bool:
    """Whether it was made from a folder, as `project:api-3f9a1c2e` was, and not typed."""
    return is_project(namespace) and _FINGERPRINT.search(namespace) is not None


def readable_name(namespace: str) -> str:
    """`api` for `project:api-3f9a1c2e`."""
    name = namespace.rpartition("/")[2] if person_of(namespace) else namespace.removeprefix(PROJECT_PREFIX)
    return _FINGERPRINT.sub("", name) or name


def personal_namespace(person: str) -> str:
    return _PERSONAL_PREFIX + person


def named_project(name: str, person: str | None) -> str:
    """A teammate's own projects are set apart by their name."""
    return PROJECT_PREFIX + name if person is None else f"{_OWN_PROJECT_PREFIX}{person}/{name}"


def person_of(namespace: str) -> str | None:
    """The teammate whose personal namespace or own project this is, if anyone's."""
    if namespace.startswith(_OWN_PROJECT_PREFIX):
        return namespace.removeprefix(_OWN_PROJECT_PREFIX).rpartition("/")[0] or None
    return namespace.removeprefix(_PERSONAL_PREFIX) if namespace.startswith(_PERSONAL_PREFIX) else None
