"""What programs rely on, one fact a line in public_surface.txt. A release may add lines, but never lose one.

To record what you have added: UPDATE_SURFACE=1 pytest tests/test_public_surface.py
"""

import dataclasses
import importlib
import inspect
import json
import os
import pkgutil
import re
from pathlib import Path
from typing import Literal, get_args, get_origin, get_type_hints

import pytest
import typer

import memtether
from memtether import analytics, errors, models
from memtether.cli.app import app as cli
from memtether.home.config import describe_settings
from memtether.server import hook_routes, proxy
from memtether.server.app import create_app
from memtether.server.mcp.tools import TOOLS
from memtether.settings import Settings, Upstream

SNAPSHOT = Path(__file__).with_name("public_surface.txt")
REQUIRED = " (required)"


def choices(annotation):
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    return [choice for inner in get_args(annotation) for choice in choices(inner)]


def parameters(owner, function):
    yield owner
    listed = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    for position, each in enumerate(listed, 1):
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            yield f"{owner}: {'*' if each.kind is each.VAR_POSITIONAL else '**'}"
            continue
        place = "" if each.kind is each.KEYWORD_ONLY else f"#{position} "
        default = "<function>" if callable(each.default) else repr(each.default)
        yield f"{owner}: {place}{each.name}{REQUIRED if each.default is each.empty else f' = {default}'}"


def members(owner, kind):
    if issubclass(kind, Exception):
        yield f"{owner}.status = {kind.status}"
        yield from (f"{owner} is a {base.__name__}" for base in kind.__mro__[1:-3])
        return
    if kind is not memtether.Hub:  # which is made by `Hub.open`
        yield from parameters(owner, kind)
    fields = {field.name for field in dataclasses.fields(kind)} if dataclasses.is_dataclass(kind) else set()
    for name, member in inspect.getmembers(kind):
        if name in ("__enter__", "__exit__"):
            yield f"{owner}.{name}"
        elif not name.startswith("_") and name not in fields:
            yield from parameters(f"{owner}.{name}", member) if callable(member) else [f"{owner}.{name}"]


def python_names():
    for package in (memtether, analytics):
        for name in package.__all__:
            yield f"from {package.__name__} import {name}"
            if (kind := getattr(package, name)).__module__ not in (models.__name__, errors.__name__):
                yield from members(name, kind)
    for module in (models, errors):
        for name, value in vars(module).items():
            owner = f"{module.__name__.removeprefix('memtether.')}.{name}"
            yield from (f"{owner} can be {choice}" for choice in choices(value))
            if inspect.isclass(value) and value.__module__ == module.__name__:
                yield from members(owner, value)


def tables_and_charts():
    for found in pkgutil.iter_modules(analytics.__path__):
        if found.name not in ("scanner", "style"):  # DuckDB's own process, and the charts' shared look
            module = importlib.import_module(f"{analytics.__name__}.{found.name}")
            for name, function in inspect.getmembers(module, inspect.isfunction):
                own = function.__module__ == module.__name__ and not name.startswith("_")
                if own and next(iter(inspect.signature(function).parameters), None) == "view":
                    yield from parameters(f"analytics.{found.name}.{name}", function)


def commands(owner, command):
    yield owner
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    annotations = get_type_hints(inspect.unwrap(command.callback)) if command.callback else {}
    for each in command.params:
        names = [f"#{arguments.index(each) + 1}"] if each in arguments else each.opts + each.secondary_opts
        default = REQUIRED if each.required else f" = {json.dumps(each.default, default=str)}"
        for name in names:
            yield f"{owner}: {name}{default}"
            yield from (f"{owner}: {name} can be {choice}" for choice in choices(annotations.get(each.name)))
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(f"{owner} {name}", inner)


def alternatives(schema, definitions):
    """A JSON schema's branches, with references followed."""
    if "$ref" in schema:
        return alternatives(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    return [branch for each in schema.get("anyOf", ()) for branch in alternatives(each, definitions)] or [schema]


def argument(owner, name, schema, required, definitions):
    yield f"{owner}: {name}{REQUIRED if required else ' = ' + json.dumps(schema.get('default'))}"
    for branch in alternatives(schema, definitions):
        yield from (f"{owner}: {name} can be {choice}" for choice in branch.get("enum", ()))


def properties(owner, schema, definitions):
    for branch in alternatives(schema, definitions):
        for name, own in branch.get("properties", {}).items():
            yield from argument(owner, name, own, name in branch.get("required", ()), definitions)


def answered(schema, definitions):
    """The fields of a JSON answer. Those of a list's items start with `[].`."""
    for branch in alternatives(schema, definitions):
        yield from branch.get("properties", ())
        if "items" in branch:
            yield from (f"[].{name}" for name in answered(branch["items"], definitions))


def json_schema(part):
    return part.get("content", {}).get("application/json", {}).get("schema", {})


def routes(hub):
    described = create_app(hub).openapi()
    definitions = described["components"]["schemas"]
    for path, operations in described["paths"].items():
        for method, operation in operations.items():
            yield (owner := f"{method.upper()} {path}")
            for each in operation.get("parameters", ()):
                if each["in"] != "path":
                    name = f"{each['in']} {each['name']}"
                    yield from argument(owner, name, each["schema"], each.get("required"), definitions)
            yield from properties(owner, json_schema(operation.get("requestBody", {})), definitions)
            for status, response in operation["responses"].items():
                if status.startswith("2"):
                    yield f"{owner} answers {status}"
                    yield from (f"{owner} answers {name}" for name in answered(json_schema(response), definitions))
    for route in (*proxy.router.routes, *hook_routes.router.routes):
        yield from (f"{method} {route.path}" for method in getattr(route, "methods", ()))


def tools():
    for name, tool in TOOLS.items():
        yield f"mcp {name}"
        schema = tool.model_json_schema()
        yield from properties(f"mcp {name}", schema, schema.get("$defs", {}))


def config_keys():
    yield from (f"config {key}" for key in describe_settings(Settings()))
    yield from (f"config upstreams[].{key}" for key in Upstream.model_fields)


def variables_and_headers():
    source = "".join(path.read_text(encoding="utf-8") for path in Path(memtether.__file__).parent.rglob("*.py"))
    yield from (f"environment {name}" for name in re.findall(r'"(MEMTETHER_[A-Z_]+)"', source))
    yield from (f"header {name}" for name in re.findall(r'"(x-memtether-[a-z-]+)"', source.lower()))


def breaks(recorded, present):
    """What a program written against the recorded surface would trip over."""
    demanded = {line for line in present - recorded if line.endswith(REQUIRED) and line.split(": ")[0] in recorded}
    return sorted([*(f"gone: {line}" for line in recorded - present), *(f"new: {line}" for line in demanded)])


def test_the_public_surface_only_grows(keyword_hub):
    present = {*python_names(), *commands("memtether", typer.main.get_command(cli)), *routes(keyword_hub)}
    present |= {*tables_and_charts(), *tools(), *config_keys(), *variables_and_headers()}
    recorded = set(SNAPSHOT.read_text(encoding="utf-8").splitlines())
    assert breaks(recorded, present) == []
    if os.environ.get("UPDATE_SURFACE"):
        SNAPSHOT.write_text("".join(f"{line}\n" for line in sorted(present)), encoding="utf-8", newline="\n")


@pytest.mark.parametrize(
    ("changed", "is_break"),
    [
        (lambda query, top_k=5, deep=False: None, False),
        (lambda query, top_k=5, *, deep=False: None, False),
        (lambda query, deep=False, top_k=5: None, True),
        (lambda query, top_k=5, *, deep: None, True),
        (lambda query, *, top_k=5: None, True),
        (lambda query, top_k=10: None, True),
        (lambda text, top_k=5: None, True),
        (lambda query: None, True),
    ],
)
def test_only_a_change_that_breaks_a_caller_counts(changed, is_break):
    recorded = set(parameters("search", lambda query, top_k=5: None))
    assert bool(breaks(recorded, set(parameters("search", changed)))) is is_break
