"""What `flow import` would say of a drawing, with a mend for each fault that no field of the canvas reaches."""

from typing import Any

from msgspec import Struct

from dodo_flow.base.errors import Finding
from dodo_flow.documents.plans import workflow_json
from dodo_flow.documents.plans.json_file import Pointer
from dodo_flow.ops.canvas import shape
from dodo_flow.ops.canvas.drawings import Drawing


class Mend(Struct, omit_defaults=True):
    """An edit that gives the key at `where` this value or, with no value, removes the key."""

    label: str
    where: Pointer
    value: str | None = None


class DrawingFault(Struct):
    message: str
    remedy: str
    locator: str
    mend: Mend | None


def faults_of(drawing: Drawing) -> list[DrawingFault]:
    findings = workflow_json.parse(drawing.path, drawing.text)[1]
    fields = shape.fields_of(drawing.text) if findings else {}
    return [DrawingFault(each.message, each.remedy, each.locator, _mend(each, fields)) for each in findings]


def _mend(finding: Finding, fields: Any) -> Mend | None:
    if finding.locator == "/version":
        return Mend('Set version to "1"', ("version",), "1")
    where: list[str | int] = []
    for written in finding.locator.split("/")[1:]:
        step = int(written) if isinstance(fields, list) else written.replace("~1", "/").replace("~0", "~")
        where.append(step)
        if isinstance(fields, dict) and step not in fields:
            return Mend(f"Remove {step}", tuple(where))
        fields = fields[step]
    return None
