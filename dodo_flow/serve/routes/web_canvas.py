"""The canvas's files. They are the user's own, so reading them takes a person's session too."""

from functools import partial

from litestar import Router, post
from litestar.di import Provide
from litestar.params import FromQuery, JSONBody

from dodo_flow.graph.project import Project
from dodo_flow.ops.canvas import drawings
from dodo_flow.ops.canvas.faults import DrawingFault, faults_of
from dodo_flow.ops.export.files import Exported
from dodo_flow.serve.hub import Hub
from dodo_flow.serve.routes import Given
from dodo_flow.serve.web_session import person_only

_post = partial(post, status_code=200, sync_to_thread=True)


@_post("/files")
def known_files(project: Given[Project]) -> list[str]:
    return drawings.known_files(project)


@_post("/open")
def open_drawing(project: Given[Project], path: FromQuery[str]) -> drawings.Drawing:
    return drawings.open_drawing(project, path)


@_post("/faults")
def faults(data: JSONBody[drawings.Drawing]) -> list[DrawingFault]:
    return faults_of(data)


@_post("/save")
def save(project: Given[Project], data: JSONBody[drawings.Drawing]) -> drawings.Drawing:
    return drawings.save(project, data)


@_post("/save-new")
def save_as_new(project: Given[Project], data: JSONBody[drawings.Drawing]) -> drawings.Drawing:
    return drawings.save_as_new(project, data)


@_post("/markdown")
def as_markdown(data: JSONBody[drawings.Drawing]) -> dict[str, str]:
    return {"text": drawings.as_markdown(data)}


@_post("/claude")
def as_claude_files(project: Given[Project], path: FromQuery[str]) -> Exported:
    return drawings.as_claude_files(project, path)


@_post("/import")
def as_change(project: Given[Project], path: FromQuery[str]) -> dict[str, str]:
    return {"change": drawings.as_change(project, path)}


def _project(hub: Given[Hub]) -> Project:
    return Project.open(hub.owner.project.root)


pages = [
    Router(
        "/web/canvas",
        route_handlers=[known_files, open_drawing, faults, save, save_as_new, as_markdown, as_claude_files, as_change],
        dependencies={"project": Provide(_project, sync_to_thread=True)},
        guards=[person_only],
        include_in_schema=False,
    )
]
