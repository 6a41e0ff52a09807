"""Writes the two reference pages from the code. Usage: python -m docs.generate"""

import ast
import inspect
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, get_args

import click
import msgspec

from dodo_flow.base.settings.shape import Settings
from dodo_flow.cli.main import flow

_NOTICE = "<!-- Written by `make docs`. Edit the code, not this page. -->"
_EXPLAINED_IN = {
    "agents.md": ("agents", "roles", "targets"),
    "ci.md": ("stale",),
    "cost.md": ("limits", "prices"),
    "project-targets.md": ("tests",),
    "repository.md": ("git", "hooks", "inherit", "shared_writes", "workspace"),
    "run.md": ("run",),
    "sflow.md": ("checks", "execution", "gates", "review"),
    "trust.md": ("sandbox",),
    "tui.md": ("keys", "tui"),
    "workflows.md": ("workflow", "workflows"),
}
_NOUNS = {"string": "text", "integer": "whole number", "boolean": "true or false"}


def pages() -> dict[str, str]:
    commands = "\n".join(_help_pages(click.Context(flow, info_name="flow", terminal_width=100)))
    return {"commands.md": f"# Commands\n\n{_NOTICE}\n\n{commands}", "settings.md": _settings_page()}


def _help_pages(context: click.Context) -> Iterator[str]:
    yield f"## {context.command_path}\n\n```text\n{context.get_help()}\n```\n"
    if isinstance(context.command, click.Group):
        for name in context.command.list_commands(context):
            command = context.command.get_command(context, name)
            if command and not command.hidden:
                yield from _help_pages(click.Context(command, info_name=name, parent=context))


def _settings_page() -> str:
    shapes, structs = msgspec.json.schema(Settings)["$defs"], {each.__name__: each for each in _structs(Settings)}
    parts = [
        f"# Settings\n\n{_NOTICE}\n",
        "`flow.yaml` is optional, and every key has a default. It is laid over your own file\n"
        "(`flow init --user`), and `--config PATH` over both. `flow config` shows each value and its source.\n",
    ]
    for name, shape in shapes.items():
        is_top = name == Settings.__name__
        parts.append(f"## {'flow.yaml' if is_top else name}\n")
        if not is_top and shape.get("description"):
            parts.append(f"{shape['description']}\n")
        meanings = _meanings(structs[name])
        rows = [["Key", "Value", "Default", "Meaning"], ["---"] * 4]
        for key, field in shape["properties"].items():
            page = next((page for page, keys in _EXPLAINED_IN.items() if is_top and key in keys), None)
            default = f"`{msgspec.json.encode(field['default']).decode()}`" if field.get("default") else ""
            required = "required" if key in shape.get("required", ()) else default
            rows.append([f"[`{key}`]({page})" if page else f"`{key}`", _kind(field), required, meanings.get(key, "")])
        parts.append("".join(f"| {' | '.join(row if meanings else row[:-1])} |\n" for row in rows))
    return "\n".join(parts)


def _structs(annotation: Any) -> Iterator[type[msgspec.Struct]]:
    """Every struct that a value of this type can hold."""
    inner = get_args(annotation)
    if isinstance(annotation, type) and issubclass(annotation, msgspec.Struct):
        yield annotation
        inner = tuple(field.type for field in msgspec.structs.fields(annotation))
    for each in inner:
        yield from _structs(each)


def _meanings(struct: type[msgspec.Struct]) -> dict[str, str]:
    """The docstring under each field, by the field's key. Python keeps these only in the source."""
    docstrings = {}
    for each in (base for base in struct.__mro__ if base.__module__.startswith("dodo_flow")):
        (definition,) = ast.parse(inspect.getsource(each)).body
        for pair in pairwise(ast.iter_child_nodes(definition)):
            match pair:
                case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    docstrings[name] = " ".join(text.split())
    fields = msgspec.structs.fields(struct)
    return {field.encode_name: docstrings[field.name] for field in fields if field.name in docstrings}


def _kind(field: dict[str, Any]) -> str:
    if reference := field.get("$ref"):
        name = reference.rpartition("/")[2]
        return f"[{name}](#{name.lower()})"
    if "anyOf" in field:
        return ", or ".join(_kind(each) for each in field["anyOf"] if each.get("type") != "null")
    if "enum" in field:
        return ", ".join(f"`{each}`" for each in field["enum"])
    if field.get("type") == "array":
        return f"list of ({_kind(field.get('items', {}))})"
    if field.get("type") == "object":
        return f"mapping to ({_kind(field.get('additionalProperties', {}))})"
    return str(field.get("description") or _NOUNS.get(field.get("type", ""), field.get("type", "anything")))


if __name__ == "__main__":
    for file, text in pages().items():
        Path(__file__).with_name(file).write_text(text, encoding="utf-8")
