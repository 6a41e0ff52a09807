"""The canvas's files. They are the user's own, so reading them takes a person's session too."""

from functools import partial

from litestar import Router, post
from litestar.di import Provide
from litestar.params import FromQuery, JSONBody

from dodo_flow.base.errors import Finding
from dodo_flow.graph.project import Project
from dodo_flow.ops import canvas
from dodo_flow.ops.export_files import Exported
from dodo_flow.serve.hub import Hub
from dodo_flow.serve.routes import Given
from dodo_flow.serve.web_session import person_only

_post = partial(post, status_code=200, sync_to_thread=True)


@_post("/files")
def known_files(project: Given[Project]) -> list[str]:
    return canvas.known_files(project)


@_post("/open")
def open_drawing(project: Given[Project], path: FromQuery[str]) -> canvas.Drawing:
    return canvas.open_drawing(project, path)


@_post("/faults")
def faults(data: JSONBody[canvas.Drawing]) -> list[Finding]:
    return canvas.faults(data)


@_post("/save")
def save(project: Given[Project], data: JSONBody[canvas.Drawing]) -> canvas.Drawing:
    return canvas.save(project, data)


@_post("/markdown")
def as_markdown(data: JSONBody[canvas.Drawing]) -> dict[str, str]:
    return {"text": canvas.as_markdown(data)}


@_post("/claude")
def as_claude_files(project: Given[Project], data: JSONBody[canvas.Drawing]) -> Exported:
    return canvas.as_claude_files(project, data)


@_post("/import")
def as_change(project: Given[Project], data: JSONBody[canvas.Drawing]) -> dict[str, str]:
    return {"change": canvas.as_change(project, data)}


def _project(hub: Given[Hub]) -> Project:
    return Project.open(hub.owner.project.root)


pages = [
    Router(
        "/web/canvas",
        route_handlers=[known_files, open_drawing, faults, save, as_markdown, as_claude_files, as_change],
        dependencies={"project": Provide(_project, sync_to_thread=True)},
        guards=[person_only],
        include_in_schema=False,
    )
]
