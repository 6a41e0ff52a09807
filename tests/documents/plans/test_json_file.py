import json
import subprocess
import sys
from typing import Annotated, Literal

import pytest
from msgspec import Meta, Struct

from dodo_flow.base.errors import UnreadableError
from dodo_flow.documents.plans.json_file import JsonFile


class Step(Struct, forbid_unknown_fields=True):
    """A docstring is no advice."""

    name: str
    version: Literal[1]
    seconds: Annotated[int, Meta(ge=1, description="some seconds")] = 1
    inputs: Annotated[list[str], Meta(min_length=1)] | None = None


class Steps(Struct):
    steps: list[Step | None]


def test_every_fault_is_reported_once_with_its_line_and_remedy():
    steps = [
        {},
        {"name": 1, "version": 1.0, "seconds": 2.0, "inputs": []},
        {"name": "a", "version": True, "seconds": 0, "input": []},
        None,
        "b",
    ]
    text = '{"steps": [\n' + ",\n".join(map(json.dumps, steps)) + "]}"
    document, findings = JsonFile("steps.json", text).convert(Steps)
    assert document is None
    assert [(each.line, each.message, each.remedy) for each in findings] == [
        (2, "/steps/0/name: it is missing", "Add it."),
        (2, "/steps/0/version: it is missing", "Add it."),
        (3, "/steps/1/name: it cannot be 1", "Give text."),
        (3, "/steps/1/version: it cannot be 1.0", "Give 1."),
        (3, "/steps/1/seconds: it cannot be 2.0", "Give some seconds."),
        (3, "/steps/1/inputs: the list is empty", "Add an item."),
        (4, "/steps/2/version: it cannot be true", "Give 1."),
        (4, "/steps/2/seconds: it cannot be 0", "Give some seconds."),
        (4, "/steps/2/input: unknown key", "Did you mean 'inputs'?"),
        (6, '/steps/4: it cannot be "b"', "Give an object."),
    ]


def test_a_value_as_deep_as_can_be_read_is_refused_cleanly():
    for depth in range(sys.getrecursionlimit(), 0, -1):
        try:
            file = JsonFile("steps.json", '{"steps": [{"version": 1, "name": ' + "[" * depth + "]" * depth + "}]}")
        except UnreadableError:
            continue
        document, (finding,) = file.convert(Steps)
        assert document is None
        assert "name" in finding.message
        return
    pytest.fail("No depth could be read.")


@pytest.mark.parametrize(("text", "is_loaded"), [("[1]", False), ("[true]", True)])
def test_jsonschema_is_loaded_only_for_a_faulty_file(text, is_loaded):
    code = (
        "import sys; from dodo_flow.documents.plans.json_file import JsonFile;"
        f"JsonFile('a.json', {text!r}).convert(list[int]); print('jsonschema' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == f"{is_loaded}\n"
