"""What `flow init` would have written, for settings that lack it."""

from textwrap import indent

from dodo_flow.base.errors import FlowError
from dodo_flow.base.settings.workflow_language import as_list
from dodo_flow.graph.project import Project
from dodo_flow.workspace.ecosystems.project_files import Routine
from dodo_flow.workspace.ecosystems.recognition import checks_lines, routine_of, workspace_lines


def workspace_suggestion(project: Project) -> str:
    """Nothing where the settings have every command already, or the project is of no known kind."""
    lines = _lacking_workspace_lines(project, _routine(project))
    return _offer(lines) if lines else ""


def checks_suggestion(project: Project) -> str:
    if not (routine := _routine(project)).checks:
        return "Put the test command under `checks` in flow.yaml."
    return _offer([*checks_lines(routine), *_lacking_workspace_lines(project, routine)])


def _routine(project: Project) -> Routine:
    try:
        return routine_of(project.root)
    except FlowError:  # A broken manifest is for the project's own tools to report.
        return Routine()


def _lacking_workspace_lines(project: Project, routine: Routine) -> list[str]:
    present = {*as_list(project.settings.workspace.setup), *as_list(project.settings.workspace.build)}
    # A monorepo's commands, which a package inherits, are not those that the package's own files call for.
    is_settled = (present and project.tree.depth) or present >= {*routine.setup, *routine.build}
    return [] if is_settled else workspace_lines(routine)


def _offer(lines: list[str]) -> str:
    return "The project's files call for this in flow.yaml:\n" + indent("\n".join(lines), "  ")
