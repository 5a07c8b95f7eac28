"""Noticing that an export which comes in parts lacks some."""

import json
import re
from collections.abc import Collection, Iterable

from memtether.errors import InvalidInput
from memtether.formats.json_records import Json

_PART = re.compile(r"\b(?:conversations|memories)(?:[-_][\w-]{0,80})?\.(?:zip|json)\b", re.I)
_NUMBERED = re.compile(r"conversations-(\d{3})\.(?:zip|json)")
_LINK = re.compile(r'"https?://')
_NAMED = 5


class Manifest(InvalidInput):
    """A file that only lists an export's parts."""

    def __init__(self, name: str, parts: list[str], *, has_links: bool) -> None:
        wanted = _listed(parts) or "the conversations and memories zips"
        remedy = (
            f"Open it, download {wanted} from its links into one folder" if has_links else f"Put {wanted} beside it"
        )
        super().__init__(
            f"{name} holds no chats: it only lists the parts of an export. {remedy}, and import the folder."
        )
        self.parts = parts
        self.has_links = has_links


def as_manifest(name: str, record: Json) -> Manifest | None:
    """Manifests have no published schema, so any JSON counts that names an export's parts, or links to them."""
    text = json.dumps(record, default=str)
    parts, has_links = sorted(set(_PART.findall(text))), bool(_LINK.search(text))
    links_to_chats = has_links and "conversations" in text and ("manifest" in name.lower() or ".zip" in text)
    if links_to_chats or (parts and "manifest" in name.lower()):
        return Manifest(name, parts, has_links=has_links)
    return None


def missing(names: Collection[str], manifests: Iterable[Manifest]) -> list[str]:
    """A warning, if a manifest or the numbers in the files' names tell of parts that are not there."""
    numbers = {int(found[1]) for name in names if (found := _NUMBERED.fullmatch(name))}
    expected = {f"conversations-{number:03}" for number in range(max(numbers, default=0))}
    expected |= {_stem(part) for manifest in manifests for part in manifest.parts}
    absent = sorted(expected - set(map(_stem, names)))
    return [f"Part of the export is not here: {_listed(absent)}. Import that too."] if absent else []


def _stem(name: str) -> str:
    return name.rpartition(".")[0]


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more
