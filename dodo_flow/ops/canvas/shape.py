"""The least that a file must be for the canvas to show it, and to save it again with nothing lost."""

import json
from collections import Counter
from decimal import Decimal
from typing import Any

from msgspec import Struct, convert, field, to_builtins

from dodo_flow.base.errors import FlowError
from dodo_flow.documents.plans.json_file import JsonFile
from dodo_flow.documents.plans.workflow_json import Expect


class _Expect(Expect, forbid_unknown_fields=False):
    pass


class _Acceptance(Struct, rename="camel"):
    description: str = ""
    command: str = ""
    cwd: str = ""
    timeout_seconds: int = 0
    expect: _Expect = field(default_factory=_Expect)


class _Node(Struct):
    id: str
    title: str = ""
    goal: str = ""
    inputs: list[str] = []
    constraints: list[str] = []
    acceptance: list[_Acceptance] = []
    comments: str = ""
    model: str = ""
    kind: str = ""


class _Edge(Struct):
    source: str = field(name="from")
    to: str
    label: str = ""


class _Defaults(Struct):
    model: str = ""
    kind: str = ""
    cwd: str = ""


class _Workflow(Struct):
    nodes: list[_Node]
    name: str = ""
    description: str = ""
    defaults: _Defaults = field(default_factory=_Defaults)
    edges: list[_Edge] = []


def fields_of(text: str) -> Any:
    """The drawing as the canvas's forms show it: with every key that has a field, and with no other."""
    return to_builtins(convert(json.loads(text), _Workflow))


def require_drawable(path: str, text: str) -> Any:
    """The file's content. A browser would drop a repeated key and round a long number, so those are refused."""

    def refuse(what: str) -> FlowError:
        return FlowError(f"{path} has {what}, which the canvas would lose", "Mend that in an editor.")

    def without_repeats(pairs: list[tuple[str, Any]]) -> None:
        if repeated := [key for key, times in Counter(key for key, _ in pairs).items() if times > 1]:
            raise refuse(f"the key '{repeated[0]}' twice")

    def exact(number: str) -> None:
        if not (held := Decimal(repr(float(number)))).is_finite() or held != Decimal(number):
            raise refuse(f"the number {number[:40]}")

    source = JsonFile(path, text)
    if findings := source.convert(_Workflow)[1]:
        raise FlowError(f"{path} cannot be drawn", "Mend these in an editor:", findings)
    json.loads(text, object_pairs_hook=without_repeats, parse_int=exact, parse_float=exact, parse_constant=exact)
    return source.data
