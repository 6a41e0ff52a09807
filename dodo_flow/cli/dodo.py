"""flow's targets as tasks in a user's own `dodo.py`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from doit.exceptions import InvalidDodoFile

from dodo_flow.base.errors import Exit, FlowError
from dodo_flow.cli.output import say
from dodo_flow.cli.progress import print_event
from dodo_flow.engine.build import BuildOptions, build
from dodo_flow.engine.doit_bridge import doit_task
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.targets import targets_of, with_predecessors

_BASENAME = "flow"


def tasks(root: str) -> Iterator[dict[str, Any]]:
    """Yield each change's tasks. An unmanaged one among several has none: a bare `doit` must not buy it a contract."""
    try:
        project = Project.open(Path(root))
        ids = project.change_ids()
        for change in (Change.of(project, name) for name in ids):
            if (change.managed or len(ids) == 1) and not change.abandoned:
                yield from _tasks_of(change)
    except FlowError as error:
        # doit shows any other exception as a traceback.
        raise InvalidDodoFile(f"flow: {error}") from None


def _tasks_of(change: Change) -> Iterator[dict[str, Any]]:
    """Yield a doit task for each target but the actions, which run only when asked for by name."""
    root = change.project.root
    for target in (each for each in targets_of(change).values() if each.kind != "action"):
        task = doit_task(
            f"{change.id}:{target.id}",
            (f"{_BASENAME}:{change.id}:{name}" for name in target.predecessors),
            is_fresh=partial(_is_fresh, root, change.id, target.id),
            action=partial(_build, root, change.id, target.id),
        )
        doc = target.task.title if target.task else f"{target.kind}, in phase {target.phase}"
        yield task | {"basename": _BASENAME, "doc": doc}


def _is_fresh(root: Path, change: str, target: str) -> bool:
    try:
        assessment = Assessment(Change.of(Project.open(root), change))
        if target not in assessment.targets:
            return True
        wanted = with_predecessors(assessment.targets, [target])
        return assessment.change.managed and all(assessment[name].status == "fresh" for name in wanted)
    except FlowError:
        # The build will meet it too, and say what it is.
        return False


def _build(root: Path, change: str, target: str) -> bool:
    """Build a target through the whole engine, since tasks and fixes may have appeared that doit's list lacks."""
    try:
        options = BuildOptions(targets=[target], patience=float("inf"))
        return build(Project.open(root), change, options, print_event).exit == Exit.OK
    except FlowError as error:
        say(f"flow: {error}", err=True)
        return False
