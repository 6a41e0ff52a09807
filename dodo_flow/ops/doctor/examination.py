"""Finding what would stop a build, before anything is paid for."""

import tempfile
import threading
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Literal

from msgspec import Struct

from dodo_flow.agents.roles import role_prompt
from dodo_flow.base.advice import FlowCommand
from dodo_flow.base.commands import Check, as_checks
from dodo_flow.base.errors import FlowError, UsageError
from dodo_flow.base.secrets import redact
from dodo_flow.engine.checks import run_in
from dodo_flow.graph.project import Project
from dodo_flow.ops.doctor.agents import agents_in_use, cautions, version_of
from dodo_flow.ops.doctor.settings import idle_settings
from dodo_flow.ops.doctor.suggestions import checks_suggestion, workspace_suggestion
from dodo_flow.runners.colours import uncoloured
from dodo_flow.workspace import git, index
from dodo_flow.workspace.code_host import CodeHost
from dodo_flow.workspace.ignored import missing_ignored_hint
from dodo_flow.workspace.leaks import refuse_leaks
from dodo_flow.workspace.sandbox import sandbox
from dodo_flow.workspace.workspace import Workspace, pool_folder

_OUTPUT_SHOWN = 2000
_WHAT_A_CHECK_MAY_LACK = (
    "If it passes in your checkout, name the files that it lacks under workspace.copy or link, what installs its"
    " dependencies under workspace.setup, and what compiles the code under workspace.build."
    " Otherwise mend it first, since no change can close until it passes."
)


class Result(Struct):
    subject: str
    state: Literal["ok", "warning", "failed", "skipped"]
    message: str


def examine(project: Project) -> Iterator[Result]:
    """Each result as soon as it is known, since set-up and checks can take minutes."""
    yield _tried("settings", partial(_prompts, project))
    yield from (Result("settings", "warning", warning) for warning in idle_settings(project))
    yield (repository := _tried("git", partial(_git, project)))
    if repository.state == "ok" and project.settings.run.end != "merge":
        yield _tried("run.end", partial(_delivery, project))
    yield (confinement := _tried("sandbox", partial(_sandbox, project)))
    if confinement.state != "ok":
        yield Result("agents and checks", "skipped", "they run only in the sandbox")
        return
    for agent in agents_in_use(project.settings):
        yield (result := _tried(f"agent {agent.name}", partial(version_of, project, agent)))
        if result.state == "ok":
            warnings = cautions(project.settings, agent, result.message)
            yield from (Result(result.subject, "warning", warning) for warning in warnings)
    if repository.state == "ok":
        yield from _in_a_fresh_workspace(project)
    else:
        yield Result("checks", "skipped", "they run once git is mended")


def _tried(subject: str, test: Callable[[], str]) -> Result:
    try:
        return Result(subject, "ok", test())
    except FlowError as error:
        return Result(subject, "failed", redact(uncoloured(str(error))))


def _prompts(project: Project) -> str:
    """Opening the project has found every other fault in the settings."""
    for role in project.settings.roles:
        role_prompt(project.settings, project.tree, role)
    return "no faults"


def _git(project: Project) -> str:
    git.require_version()
    repository = project.require_repository()
    repository.head()
    return f"{'.'.join(map(str, git.version()))}; commits will be by {repository.identity()}"


def _delivery(project: Project) -> str:
    """The remote is not asked. A run tries the login, and the right to push, before it pays for anything."""
    host = CodeHost(project.require_repository())
    if project.settings.run.end == "push":
        return f"branches will go to {host.remote}"
    host.require_program(FlowCommand("run --end push"))
    return f"{host.program} will open pull requests in {host.upstream.name}; its login was not tried"


def _sandbox(project: Project) -> str:
    wanted = project.settings.confinement
    sandbox.require(wanted)
    return "none, so agents and checks run with your rights" if wanted.use == "none" else f"{wanted.use} starts"


def _in_a_fresh_workspace(project: Project) -> Iterator[Result]:
    """Not one from the pool, which an earlier set-up may have left in better shape than a new one."""
    repository = project.require_repository()
    pool_folder(repository).mkdir(parents=True, exist_ok=True, mode=0o700)
    with tempfile.TemporaryDirectory(prefix="doctor-", dir=pool_folder(repository).parent) as slot:
        workspace = Workspace(repository, Path(slot).resolve(), project.settings, threading.Event())
        yield (prepared := _tried("workspace", partial(_prepare, project, workspace)))
        if prepared.state == "ok" and workspace.repeats_setup:
            advice = "Put the commands that compile under workspace.build, and leave installing to workspace.setup."
            problem = "set-up makes more than dependencies, so every edit repeats it."
            yield Result("workspace", "warning", f"{problem} {workspace_suggestion(project) or advice}")
        if not (checks := as_checks(project.settings.checks)):
            yield Result("checks", "warning", f"there are none. {checks_suggestion(project)}")
        for check in checks if prepared.state == "ok" else ():
            yield _tried("check", partial(_check, project, workspace, check))


def _prepare(project: Project, workspace: Workspace) -> str:
    tree, _ = index.snapshot(workspace.repository)
    workspace.load(tree, head=workspace.repository.head())
    try:
        refuse_leaks(workspace)
    except UsageError as leak:
        raise UsageError(leak.message, workspace_suggestion(project) or leak.fix) from None
    return "a fresh one can be set up"


def _check(project: Project, workspace: Workspace, check: Check) -> str:
    result = run_in(workspace, [check], threading.Event())[0].result
    if result.shortfall:
        cause = missing_ignored_hint(workspace, f"{check.run}\n{result.output}") or _WHAT_A_CHECK_MAY_LACK
        fix = f"{cause} {workspace_suggestion(project)}".rstrip()
        raise FlowError(f"`{check.run}` {result.shortfall}", f"{fix}\n{result.output[-_OUTPUT_SHOWN:]}")
    return f"`{check.run}` passes"
