"""What the user docs show, one fact a line in public_surface.txt. A release may add lines, but never lose one.

To record what you have added: UPDATE_DOCS=1 pytest tests/test_docs.py tests/test_public_surface.py
To break a line on purpose, delete it, and give the upgrade step in CHANGELOG.md.
"""

import dataclasses
import importlib
import inspect
import json
import os
import re
from pathlib import Path
from typing import Literal, get_args, get_origin, get_type_hints

import pytest
import typer

import memtether
from memtether import Hub, MemoryClient, analytics, errors, models, reasons
from memtether.cli.app import app as cli
from memtether.home.config import describe_settings
from memtether.server import proxy
from memtether.server.app import create_app
from memtether.server.mcp.tools import TOOLS
from memtether.settings import Settings, Upstream

SNAPSHOT = Path(__file__).with_name("public_surface.txt")
ROOT = SNAPSHOT.parent.parent
REQUIRED = " (required)"


def manual():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("notebooks/*.ipynb")]
    return "\n".join(page.read_text(encoding="utf-8") for page in pages if page.name != "architecture.md")


def choices(annotation):
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    return [choice for inner in get_args(annotation) for choice in choices(inner)]


def parameters(owner, function, shown=None):
    yield owner
    listed = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    for position, each in enumerate(listed, 1):
        if shown is not None and each.name not in shown:
            continue
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            yield f"{owner}: {'*' if each.kind is each.VAR_POSITIONAL else '**'}"
            continue
        place = "" if each.kind is each.KEYWORD_ONLY else f"#{position} "
        default = "<function>" if callable(each.default) else repr(each.default)
        yield f"{owner}: {place}{each.name}{REQUIRED if each.default is each.empty else f' = {default}'}"


def documented_methods():
    """Each of Hub's methods in the reference, with the arguments that it shows."""
    rows = re.findall(r"^\| `(\w+)\((.*?)\)` \|", (ROOT / "docs/reference.md").read_text(encoding="utf-8"), re.M)
    return {name: re.findall(r"\w+", arguments) for name, arguments in rows}


def records(annotation):
    """The records of `memtether.models` that a result of this type can hold."""
    if dataclasses.is_dataclass(annotation) and annotation.__module__ == models.__name__:
        return {annotation}.union(*map(records, get_type_hints(annotation).values()))
    return set().union(*map(records, get_args(annotation)))


def python_names():
    yield from (f"from memtether import {name}" for name in memtether.__all__)
    yield from parameters("reasons.parse", reasons.parse)
    yield from parameters("MemoryClient", MemoryClient)
    yield from parameters("MemoryClient.build_injection_block", MemoryClient.build_injection_block)
    for name, shown in documented_methods().items():
        yield from parameters(f"Hub.{name}", getattr(Hub, name), shown)
        if hasattr(MemoryClient, name):
            yield from remote_method(name, shown)


def remote_method(name, shown):
    """Arguments are spelled out only where they are not Hub's."""
    local, remote = (list(parameters("", getattr(kind, name), shown)) for kind in (Hub, MemoryClient))
    if local == remote:
        return [f"MemoryClient.{name}"]
    return [f"MemoryClient.{name}", *(f"MemoryClient.{name}{line}" for line in remote)]


def results():
    """Programs read records, and do not build them, so the order of the fields is free."""
    returned = [get_type_hints(getattr(Hub, name))["return"] for name in documented_methods()]
    for record in set().union(*map(records, returned)):
        for name, annotation in get_type_hints(record).items():
            yield f"{record.__name__}.{name}"
            yield from (f"{record.__name__}.{name} can be {choice}" for choice in choices(annotation))


def error_classes():
    for name in {*re.findall(r"`(\w+)`", manual())} & {*vars(errors)}:
        kind = getattr(errors, name)
        yield f"errors.{name}.status = {kind.status}"
        yield from (f"errors.{name} is a {base.__name__}" for base in kind.__mro__[1:-3])


def tables_and_charts():
    yield from parameters("analytics.Audit", analytics.Audit)
    yield from parameters("analytics.Audit.sql", analytics.Audit.sql)
    yield from parameters("analytics.View", analytics.View)
    for module, name in re.findall(r"(\w+)\.(\w+)\(view\b", manual()):
        function = getattr(importlib.import_module(f"{analytics.__name__}.{module}"), name)
        yield from parameters(f"analytics.{module}.{name}", function)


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
    """A JSON answer: the name of a record that `results` lists, or else its fields. A list's start with `[].`."""
    for branch in alternatives(schema, definitions):
        if hasattr(models, branch.get("title", "")):
            yield branch["title"]
        elif "items" in branch:
            yield from (f"[].{name}" for name in answered(branch["items"], definitions))
        else:
            yield from branch.get("properties", ())


def json_schema(part):
    return part.get("content", {}).get("application/json", {}).get("schema", {})


def routes(hub):
    described = create_app(hub).openapi()
    definitions = described["components"]["schemas"]
    for path, operations in described["paths"].items():
        for method, operation in operations.items():
            yield (owner := f"{method.upper()} {path}")
            for each in operation.get("parameters", ()):
                if each["in"] == "query":
                    name = f"query {each['name']}"
                    yield from argument(owner, name, each["schema"], each.get("required"), definitions)
            yield from properties(owner, json_schema(operation.get("requestBody", {})), definitions)
            for status, response in operation["responses"].items():
                if status.startswith("2"):
                    yield f"{owner} answers {status}"
                    yield from (f"{owner} answers {name}" for name in answered(json_schema(response), definitions))
    for route in proxy.router.routes:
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
    names = re.findall(r'"(MEMTETHER_[A-Z_]+|X-MEMTETHER-[A-Z-]+)"', source.upper())
    shown = manual().upper()
    yield from (f"{'header' if '-' in name else 'environment'} {name}" for name in names if name in shown)


def breaks(recorded, present):
    """What a program written against the recorded surface would trip over."""
    demanded = {line for line in present - recorded if line.endswith(REQUIRED) and line.split(": ")[0] in recorded}
    return sorted([*(f"gone: {line}" for line in recorded - present), *(f"new: {line}" for line in demanded)])


def test_the_public_surface_only_grows(keyword_hub):
    present = {*python_names(), *commands("memtether", typer.main.get_command(cli)), *routes(keyword_hub)}
    present |= {*results(), *error_classes(), *tables_and_charts(), *tools(), *config_keys(), *variables_and_headers()}
    recorded = set(SNAPSHOT.read_text(encoding="utf-8").splitlines())
    assert breaks(recorded, present) == []
    if os.environ.get("UPDATE_DOCS"):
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
