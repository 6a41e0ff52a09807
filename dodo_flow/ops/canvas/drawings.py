"""Opening, judging, saving, exporting and importing a `workflow.json` that a person draws.

A drawing travels as its JSON text, and not as a `WorkflowFile`, so that a draft with faults and keys that flow does
not know are saved like any other. A change and Claude Code's files belong to the drawing's file, so they are made
from what was saved.
"""

import contextlib
import posixpath
from itertools import count
from pathlib import Path

from msgspec import Struct
from xxhash import xxh3_128_hexdigest

from dodo_flow.base.errors import FlowError, UsageError
from dodo_flow.base.files import decode, write_atomically
from dodo_flow.base.layout import CHANGES
from dodo_flow.documents.plans import workflow_json
from dodo_flow.documents.plans.plan import refusal
from dodo_flow.documents.plans.step_pages import overview
from dodo_flow.graph.project import Project
from dodo_flow.ops.canvas import shape
from dodo_flow.ops.canvas.rewriting import rewritten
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


class OccupiedError(FlowError):
    """The file holds something that the canvas has not seen."""


def save(project: Project, drawing: Drawing) -> Drawing:
    """Write the drawing, and return it with its new version. Only the text of the values that differ is replaced."""
    path, data = drawing.path, drawing.text.encode()
    file, content = _file(project, path), shape.require_drawable(path, drawing.text)
    if (old := project.tree.read(path)) is not None:
        if _holds(path, old, content):
            return Drawing(drawing.text, path, xxh3_128_hexdigest(old))
        if xxh3_128_hexdigest(old) != drawing.version:
            problem = "changed after it was opened" if drawing.version else "exists, and may hold your work"
            raise OccupiedError(f"{path} {problem}", "Nothing was written. Save under another name, or open it.")
        data = rewritten(old.decode(), content).encode()
    write_atomically(file, data)
    return Drawing(drawing.text, path, xxh3_128_hexdigest(data))


def save_as_new(project: Project, drawing: Drawing) -> Drawing:
    """Save a drawing that has no file yet, under its path or the next that is free: `workflow-2.json`."""
    stem, dot, suffix = drawing.path.rpartition(".")
    path, numbers = drawing.path, count(2)
    while True:
        with contextlib.suppress(OccupiedError):
            return save(project, Drawing(drawing.text, path))
        path = f"{stem}-{next(numbers)}{dot}{suffix}"


def as_markdown(drawing: Drawing) -> str:
    return overview(_sound(drawing))


def as_claude_files(project: Project, path: str) -> Exported:
    return export_claude(project, _sound(open_drawing(project, path)), None, posixpath.normpath(path))


def as_change(project: Project, path: str) -> str:
    """Make or revise the saved drawing's change, and return its id. Where the name is taken, that is `name-2`."""
    # Every owner loads this module, and few need the readers of all other tools' plans.
    from dodo_flow.ops.import_plan import NameTakenError, import_plan

    file = _file(project, path)
    try:
        return import_plan(project, file).change.id
    except NameTakenError as taken:
        wanted = taken.name
    free = next(name for number in count(2) if (name := f"{wanted}-{number}") not in project.change_ids())
    return import_plan(project, file, free).change.id


def _holds(path: str, data: bytes, content: object) -> bool:
    try:
        return bool(shape.require_drawable(path, decode(path, data)) == content)
    except FlowError:
        return False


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
