import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent

# A part may import only from the layers below its own.
LAYERS = [
    {"errors", "reasons", "limits"},
    {"zones"},
    {"clock", "home", "models", "text", "authorship", "workspace"},
    {"dates", "settings", "discovery", "spool"},
    {"config", "embedding", "privacy", "store"},
    {"capture", "recall"},
    {"conflicts"},
    {"llm", "importers", "projection"},
    {"exporters"},
    {"hub", "analytics", "sdk"},
    {"demo", "clients"},
    {"server"},
    {"cli"},
    {"__main__", "__init__", "dashboard"},
]
LEVEL = {part: level for level, parts in enumerate(LAYERS) for part in parts}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def sources():
    for path in sorted((ROOT / "memtether").rglob("*.py")):
        yield path.relative_to(ROOT).parts[1].removesuffix(".py"), path
    for path in sorted((ROOT / "dashboard").rglob("*.py")):
        yield "dashboard", path


def parts_used(path):
    names = (name.split(".") for name in imports(path))
    return {{"Hub": "hub"}.get(name[1], name[1]) for name in names if name[0] == "memtether" and len(name) > 1} & set(
        LEVEL
    )


def test_imports_point_one_way():
    upwards = [
        f"{path.relative_to(ROOT)} imports {used}"
        for part, path in sources()
        for used in parts_used(path)
        if used != part and LEVEL[used] >= LEVEL[part]
    ]
    assert upwards == []


def test_doors_reach_the_store_only_through_hub():
    doors = {"dashboard", "cli", "server", "clients", "sdk", "demo"}
    assert [path for part, path in sources() if part in doors and "store" in parts_used(path)] == []


@pytest.mark.parametrize(("library", "owner"), [("sqlite3", "store"), ("duckdb", "analytics"), ("torch", "embedding")])
def test_one_part_owns_each_engine(library, owner):
    users = {part for part, path in sources() if any(name.split(".")[0] == library for name in imports(path))}
    assert users == {owner}


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, memtether; print(sorted({'numpy', 'pydantic', 'httpx', 'torch'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
