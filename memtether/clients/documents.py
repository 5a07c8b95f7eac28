"""A client's config file in JSON, TOML or YAML, edited with its comments and layout kept."""

import copy
import json
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import getitem
from pathlib import Path
from typing import Any, Self

import tomlkit
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from memtether.clients import jsonc
from memtether.clients.jsonc import Keys
from memtether.errors import InvalidInput
from memtether.home.config import edit_yaml

_BOM = "\ufeff"


@dataclass(frozen=True)
class Document:
    """The text of a config file. Edits return a new Document and write nothing."""

    path: Path
    text: str = ""

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls(path, path.read_bytes().decode() if path.exists() else "")
        except UnicodeDecodeError:
            raise InvalidInput(f"{path} is not UTF-8 text, so it was left alone. Save it as UTF-8.") from None
        except OSError as error:
            raise InvalidInput(f"Cannot read {path}: {error.strerror}. Mend that and try again.") from error

    @cached_property
    def data(self) -> dict[str, Any]:
        text = self.text.removeprefix(_BOM)
        try:
            if self.path.suffix == ".toml":
                data = tomllib.loads(text)
            elif self.path.suffix == ".yaml":
                data = YAML(typ="safe", pure=True).load(text)
            else:
                data = jsonc.parse(text)
        except YAMLError as error:  # its own text quotes the line, which may hold a key
            mark = getattr(error, "problem_mark", None)
            raise self.refusal("it is not valid YAML" + (f" at line {mark.line + 1}" if mark else "")) from None
        except (ValueError, RecursionError) as error:
            raise self.refusal(f"it cannot be parsed ({error})") from None
        if not isinstance(data, dict | None):
            raise self.refusal("its top level is not a mapping of settings")
        return data or {}

    def get(self, keys: Keys) -> Any:
        data = self.data
        try:
            return reduce(getitem, keys, data)  # type: ignore[arg-type]
        except (LookupError, TypeError):
            return None

    def put(self, keys: Keys, value: object) -> Self:
        """Set a value, creating its containers. An index one past the end appends."""
        parent = self.get(keys[:-1])
        if parent is None:
            return self.put(keys[:-1], [value] if isinstance(keys[-1], int) else {keys[-1]: value})
        if not isinstance(parent, list if isinstance(keys[-1], int) else dict):
            kind = "list" if isinstance(keys[-1], int) else "mapping"
            raise self.refusal(f"`{'.'.join(map(str, keys[:-1]))}` in it is not a {kind}")

        def change(container: Any) -> None:
            if keys[-1] == len(container):
                container.append(value)
            else:
                container[keys[-1]] = value

        return self._edited(keys, change, lambda text: jsonc.put(text, keys, value))

    def remove(self, keys: Keys) -> Self:
        return self._edited(keys, lambda container: container.pop(keys[-1]), lambda text: jsonc.remove(text, keys))

    def refusal(self, reason: str) -> InvalidInput:
        return InvalidInput(f"{self.path} was left alone: {reason}. Mend it and try again.")

    def _edited(self, keys: Keys, change: Callable[[Any], None], edit_json: Callable[[str], str]) -> Self:
        def apply(tree: Any) -> Any:
            change(reduce(getitem, keys[:-1], tree))
            return tree

        crlf = self.text.count("\r\n") == self.text.count("\n") > 0
        text = self.text.removeprefix(_BOM)
        text = text.replace("\r\n", "\n") if crlf else text
        if self.path.suffix == ".toml":
            text = tomlkit.dumps(apply(tomlkit.parse(text)))
        elif self.path.suffix == ".yaml":
            text = edit_yaml(text, apply)
        else:
            text = edit_json(text)
        text = text.replace("\n", "\r\n") if crlf else text
        edited = replace(self, text=_BOM + text if self.text.startswith(_BOM) else text)
        # Repeated keys and odd layouts can make an editor change the wrong thing.
        if _canonical(edited.data) != _canonical(apply(copy.deepcopy(self.data))):
            raise self.refusal(f"`{keys[0]}` in it is repeated, or written in a way that cannot be edited safely")
        return edited


def _canonical(value: Any) -> Any:
    """TOML cannot tell an emptied table from an absent one."""
    if isinstance(value, dict):
        return {key: kept for key, item in value.items() if (kept := _canonical(item)) != {}}
    return json.dumps(value, default=str) if isinstance(value, float) else value  # NaN differs from itself
