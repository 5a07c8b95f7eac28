"""The layers are import-linter's, in pyproject.toml. This is what it cannot see."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SOURCES = sorted((ROOT / "memtether").rglob("*.py"))
NAMED_TUPLE_API = ("_replace", "_asdict", "_fields", "_field_defaults", "_make")


def test_imports_keep_to_the_layers():
    command = "from importlinter.cli import lint_imports; raise SystemExit(lint_imports(no_cache=True))"
    linted = subprocess.run([sys.executable, "-c", command], cwd=ROOT, capture_output=True, text=True, check=False)
    assert linted.returncode == 0, linted.stdout


def test_the_dashboard_reaches_the_store_only_through_hub():
    scripts = (ROOT / "dashboard").rglob("*.py")
    assert [path for path in scripts if "memtether.store" in path.read_text(encoding="utf-8")] == []


@pytest.mark.parametrize("folder", ["engine", "store", "hub.py"])
def test_no_object_reaches_into_anothers_private_names(folder):
    def is_foreign(node):
        is_private = node.attr.startswith("_") and not node.attr.endswith("__")
        return is_private and node.attr not in NAMED_TUPLE_API and ast.unparse(node.value) != "self"

    trees = [ast.parse(path.read_text(encoding="utf-8")) for path in SOURCES if folder in path.relative_to(ROOT).parts]
    assert trees
    attributes = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Attribute)]
    assert [ast.unparse(node) for node in attributes if is_foreign(node)] == []


def test_only_the_store_runs_statements():
    own = [path for path in SOURCES if path.name != "foreign_database.py"]
    running = {path.relative_to(ROOT).parts[1] for path in own if ".execute(" in path.read_text(encoding="utf-8")}
    assert running == {"store", "analytics"}


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, memtether; print(sorted({'numpy', 'pydantic', 'httpx', 'torch'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
