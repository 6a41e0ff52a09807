"""Opening, judging, saving, exporting and importing a `workflow.json` that a person draws.

A drawing travels as its JSON text, and not as a `WorkflowFile`, so that a draft with faults and keys that flow does
not know are saved like any other.
"""

import contextlib
import tempfile
from pathlib import Path

from msgspec import Struct
from xxhash import xxh3_128_hexdigest

from dodo_flow.base.errors import Finding, FlowError, UsageError
from dodo_flow.base.files import decode, write_atomically
from dodo_flow.base.layout import CHANGES
from dodo_flow.documents.plans import workflow_json
from dodo_flow.documents.plans.plan import refusal
from dodo_flow.documents.plans.step_pages import overview
from dodo_flow.graph.project import Project
from dodo_flow.ops.canvas import shape
from dodo_flow.ops.export.files import Exported, export_claude

_NAME = "workflow.json"


class Drawing(Struct, forbid_unknown_fields=True):
    text: str
    path: str = _NAME
    version: str = ""
    """Of the file as it was opened. Empty for one that must not exist yet."""


def known_files(project: Project) -> list[str]:
    repository = project.require_repository()
    listed = repository.git.fields("ls-files", "-z", "-co", "--exclude-standard", f"{repository.prefix}*workflow*.json")
    return sorted(path for path in map(repository.to_project, listed) if not path.startswith(f"{CHANGES}/"))


def open_drawing(project: Project, path: str) -> Drawing:
    _file(project, path)
    if (data := project.tree.read(path)) is None:
        raise UsageError(f"There is no file {path}", "Give a path from the project's root.")
    shape.require_drawable(path, text := decode(path, data))
    return Drawing(text, path, xxh3_128_hexdigest(data))


def faults(drawing: Drawing) -> list[Finding]:
    return workflow_json.parse(drawing.path, drawing.text)[1]


def save(project: Project, drawing: Drawing) -> Drawing:
    """Write the drawing, and return it with its new version. A file with the same content is left byte for byte."""
    path = drawing.path
    file, content = _file(project, path), shape.require_drawable(path, drawing.text)
    if (old := project.tree.read(path)) is not None:
        if xxh3_128_hexdigest(old) != drawing.version:
            problem = "changed after it was opened" if drawing.version else "exists, and may hold your work"
            raise FlowError(f"{path} {problem}", "Nothing was written. Save under another name, or open it.")
        if shape.require_drawable(path, decode(path, old)) == content:
            return drawing
    write_atomically(file, data := drawing.text.encode())
    return Drawing(drawing.text, path, xxh3_128_hexdigest(data))


def as_markdown(drawing: Drawing) -> str:
    return overview(_sound(drawing))


def as_claude_files(project: Project, drawing: Drawing) -> Exported:
    return export_claude(project, _sound(drawing), None)


def as_change(project: Project, drawing: Drawing) -> str:
    """Import the drawing, and return its change's id. An edited drawing makes the next change: `name-2`, `name-3`."""
    # Every owner loads this module, and few need the readers of all other tools' plans.
    from dodo_flow.ops.import_plan import default_name, find_plan, import_plan

    _sound(drawing)
    with tempfile.TemporaryDirectory(prefix="flow-") as folder:
        file = Path(folder, "canvas", _NAME)
        write_atomically(file, drawing.text.encode())
        source = find_plan(project, file)
        first = default_name(source.read(project), source)
        name, number = first, 1
        while name in project.change_ids():
            with contextlib.suppress(FlowError):  # It is some other plan.
                return import_plan(project, file, name).change.id
            number += 1
            name = f"{first}-{number}"
        return import_plan(project, file, name).change.id


def _sound(drawing: Drawing) -> workflow_json.WorkflowFile:
    workflow, findings = workflow_json.parse(drawing.path, drawing.text)
    if workflow is None:
        raise refusal(drawing.path, findings)
    return workflow


def _file(project: Project, path: str) -> Path:
    root = project.root.resolve()
    if path.isprintable() and not path.startswith("/"):
        file = (root / path).resolve()
        is_own = file.is_relative_to(root) and ".git" not in map(str.casefold, file.relative_to(root).parts)
        if is_own and file.suffix.casefold() == ".json" and not file.is_dir():
            return file
    raise UsageError(f"'{path}' is no .json file inside the project", f"Give a path such as {_NAME}.")
