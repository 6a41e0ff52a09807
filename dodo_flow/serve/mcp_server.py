"""flow's tools for an assistant. Each calls what its command calls, and nothing is remembered between calls."""

import functools
import os
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from mcp.server.mcpserver import MCPServer
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import Field

from dodo_flow.base.errors import FlowError, UsageError
from dodo_flow.base.layout import find_project
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.selection import one_target
from dodo_flow.ops.client.connection import Client
from dodo_flow.ops.client.messages import Action, State, envelope_of
from dodo_flow.ops.fix.fixing import means_the_fix
from dodo_flow.ops.next_work import next_work
from dodo_flow.ops.views.fixes import fix_statuses
from dodo_flow.ops.views.overview import overview
from dodo_flow.ops.views.reading import as_it_stands
from dodo_flow.ops.views.why import explain, explain_fix

_INSTRUCTIONS = (
    "flow builds spec-driven changes as make builds programs. Begin with flow_status. "
    "Only a person can approve or answer: where a change waits for that, give them the command that flow names."
)
_SHELLS = frozenset(("sh", "ash", "bash", "csh", "dash", "fish", "ksh", "tcsh", "zsh", "pwsh", "busybox", "env"))

_Folder = Annotated[str | None, Field(description="An absolute path in the project. Default: where flow was started.")]
_Change = Annotated[str | None, Field(description="A change's id. Needed only when several are active.")]
_Instance = Annotated[str | None, Field(description="From flow_status. If given, any other owner refuses.")]


def flow_status(
    change: Annotated[str | None, Field(description="Only this change, with each of its targets.")] = None,
    project_dir: _Folder = None,
) -> object:
    """Where each change stands, and what comes next. `owner` is the state of `flow run`, or null if none is running."""
    root = find_project(_folder(project_dir))
    found = overview(root, change, fold=True)
    if len(found.changes) > 1:
        # All targets of all changes would fill an assistant's context.
        for each in found.changes:
            each.targets = [target for target in each.targets if target.id == each.target]
    owner = _owner(root, change)
    return {
        "version": 1,
        "changes": found.changes,
        "all_ticked": found.all_ticked,
        "fixes": found.fixes,
        "owner": owner,
    }


def flow_why(
    target: Annotated[str, Field(description="Such as design or task:1.2.")],
    change: _Change = None,
    project_dir: _Folder = None,
) -> object:
    """Why a target has its status, down to the lines that changed."""
    project = Project.open(_folder(project_dir))
    if means_the_fix(project, change, [target]):
        return {"version": 1, "explanations": [explain_fix(fix_statuses(project.root)[0])]}
    assessment = Assessment(as_it_stands(Change.of(project, change, [target])))
    return {"version": 1, "explanations": explain(assessment, one_target(assessment, target))}


def flow_next(
    change: _Change = None,
    targets: tuple[str, ...] = (),
    fix: Annotated[str | None, Field(description="A small bug, in the person's words. It needs no change.")] = None,
    project_dir: _Folder = None,
) -> object:
    """Do what needs no agent, then hand you the next piece of work: its workspace, prompt, boundary and checks.

    Asking again gives the same work. When it is done, run `flow submit` to have it judged.
    """
    return next_work(Project.open(_folder(project_dir)), change, targets, fix=fix)


def flow_control(
    action: Action,
    changes: Annotated[tuple[str, ...], Field(description="For mark, unmark and force-stop-change only.")] = (),
    instance: _Instance = None,
    project_dir: _Folder = None,
) -> object:
    """Steer a running `flow run`. A mark only selects; start begins the marked changes. Accepted is not completed."""
    return Client.of(_folder(project_dir), instance=instance).control(action, changes)


def flow_subscribe(
    action: Literal["set", "get", "clear"],
    changes: tuple[str, ...],
    argv: Annotated[tuple[str, ...], Field(description="For set: a program's absolute path, and its arguments.")] = (),
    blocked: Annotated[bool, Field(description="Also call when a change has to wait for another.")] = False,
    instance: _Instance = None,
    project_dir: _Folder = None,
) -> object:
    """Have a running `flow run` call a program once, each time one of these changes is completed or parked."""
    client = Client.of(_folder(project_dir), instance=instance)
    if action != "set":
        return client.subscriptions(changes) if action == "get" else client.unsubscribe(changes)
    if argv and os.path.basename(os.path.realpath(argv[0])) in _SHELLS:
        raise UsageError("A callback cannot be a shell", "Give the path of an executable script.")
    return client.subscribe(changes, argv, blocked=blocked)


def create_server() -> MCPServer[None]:
    server: MCPServer[None] = MCPServer(
        "flow", instructions=_INSTRUCTIONS, version=version("dodo-flow"), log_level="WARNING"
    )
    for tool in (flow_status, flow_why, flow_next, flow_control, flow_subscribe):
        hints = ToolAnnotations(read_only_hint=tool in (flow_status, flow_why))
        server.add_tool(_with_result(tool), annotations=hints, structured_output=False)
    return server


def _with_result(tool: Callable[..., object]) -> Callable[..., CallToolResult]:
    """A refusal is a result too, with the envelope that `flow client --json` prints."""

    @functools.wraps(tool)
    def call(**arguments: Any) -> CallToolResult:
        try:
            document, is_error = tool(**arguments), False
        except FlowError as error:
            document, is_error = envelope_of(error), True
        except OSError as error:
            document, is_error = envelope_of(FlowError(str(error))), True
        text = msgspec.json.encode(document).decode()
        content = TextContent(type="text", text=text)
        return CallToolResult(content=[content], structured_content=msgspec.json.decode(text), is_error=is_error)

    return call


def _owner(root: Path, change: str | None) -> State | None:
    """With only the rows that say more than the files do."""
    try:
        state = Client.of(root).state()
    except FlowError:
        return None
    rows = (row for row in state.changes if (row.id == change if change else row.marked or row.phase != "idle"))
    return msgspec.structs.replace(state, changes=tuple(rows))


def _folder(project_dir: str | None) -> Path:
    if project_dir is not None and not (os.path.isabs(project_dir) and os.path.isdir(project_dir)):
        raise UsageError(f"'{project_dir}' is not the absolute path of a folder", "Correct project_dir.")
    return Path(project_dir) if project_dir else Path.cwd()
