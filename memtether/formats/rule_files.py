"""The files in which people give coding agents their rules, and where each applies."""

import re
from itertools import pairwise, takewhile
from pathlib import Path, PurePath

from memtether.formats.files import File
from memtether.models import Skipped
from memtether.reasons import say

NAMES = (".cursorrules", ".windsurfrules", ".clinerules", ".roorules", ".rules", ".goosehints")

_NAME = re.compile(
    r"(?:claude|agents?|gemini|qwen|warp|crush|conventions|(?:global_|project_|user_)?rules)(?:\.\w+| ?\(\d+\))?\.md"
    r"|.*[-.]instructions\.md|.*\.mdc"
)
_RULE_FOLDERS = ("rules", "instructions", "steering")
_KEY = re.compile(r"^([\w-]+):(.*(?:\n[ \t-].*)*)", re.M)  # not YAML: Cursor writes `globs: *.ts` unquoted
_EVERY_FILE = {"*", "**", "**/*", "*.*", "**/*.*", "null", "~"}
_PREAMBLE = re.compile(r"(?:.*: )?This file provides guidance to [^\n]{1,60} when working with code in this \w+\.")
_INCLUDE = re.compile(r"(?:.*: )?@[\w./~-]+\.\w{2,4}")


def is_rule_file(file: File) -> bool:
    *folders, name = (part.lower() for part in (file.path or PurePath(file.name)).parts)
    in_rule_folder = any(outer.startswith(".") and inner in _RULE_FOLDERS for outer, inner in pairwise(folders))
    return is_rule_name(name) or in_rule_folder or ".clinerules" in folders


def is_rule_name(name: str) -> bool:
    return name in NAMES or bool(_NAME.fullmatch(name.lower()))


def project_folder(file: File) -> str | None:
    """Where to look for the file's project. A client's own folder, such as ~/.claude, holds rules for every project."""
    if file.path is None:
        return None
    home = Path.home()
    is_personal = file.path.is_relative_to(home) and file.path.relative_to(home).parts[0].startswith(".")
    if is_personal:
        return None
    # A project's own are often in a client's folder at its top, such as .cursor/rules.
    return str(next((each.parent for each in file.path.parents[:2] if each.name.startswith(".")), file.path.parent))


def scope(file: File, front_matter: str) -> tuple[str, ...]:
    """Labels for a rule file that holds only in a subfolder, for some files or on some occasion."""
    folder = "/".join(takewhile(lambda part: not part.startswith("."), PurePath(file.name).parts[:-1]))
    labels = [f"In {folder}/"] if folder else []
    keys = {key.lower(): value.strip() for key, value in _KEY.findall(front_matter.removesuffix("---"))}
    if keys.get("alwaysapply", "").lower() == "true":
        return tuple(labels)
    if globs := _globs(keys.get("globs") or keys.get("paths") or keys.get("applyto") or ""):
        labels.append(f"For {', '.join(globs)}")
    elif "alwaysapply" in keys and (occasion := keys.get("description", "").strip("\"'>|- \n")):
        labels.append(" ".join(occasion.split()))
    return tuple(labels)


def _globs(value: str) -> list[str]:
    globs = re.findall(r"""(?:\{[^{}\n]*\}|[^\s,"'\[\]])+""", value)
    return [] if _EVERY_FILE & set(globs) else [glob for glob in globs if glob != "-"]


def why_no_rule(text: str) -> Skipped | None:
    if _PREAMBLE.fullmatch(text):
        return Skipped(say("rule_file_opening"))
    return Skipped(say("file_pointer")) if _INCLUDE.fullmatch(text) else None
