"""flow's targets as tasks in a user's own `dodo.py`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from dodo_flow.base.errors import Exit, FlowError
from dodo_flow.cli.output import say
from dodo_flow.cli.progress import print_event
from dodo_flow.engine.build import Options, build
from dodo_flow.graph.freshness import Assessment
from dodo_flow.graph.project import Project
from dodo_flow.graph.targets import with_predecessors

_BASENAME = "flow"


def tasks(root: str) -> Iterator[dict[str, Any]]:
    """An unmanaged change is left out, unless it is the only one: a bare `doit` must not buy it a contract."""
    project = Project.open(Path(root))
    ids = project.change_ids()
    for change in map(project.change, ids):
        targets = Assessment(change).targets.values() if change.managed or len(ids) == 1 else []
        for target in (each for each in targets if each.kind != "action"):
            yield {
                "basename": _BASENAME,
                "name": f"{change.id}:{target.id}",
                "doc": target.task.title if target.task else f"{target.kind}, in phase {target.phase}",
                "actions": [partial(_build, project.root, change.id, target.id)],
                "task_dep": [f"{_BASENAME}:{change.id}:{name}" for name in target.predecessors],
                "uptodate": [partial(_is_fresh, project.root, change.id, target.id)],
                "io": {"capture": False},
            }


def _is_fresh(root: Path, change: str, target: str) -> bool:
    assessment = Assessment(Project.open(root).change(change))
    if target not in assessment.targets:
        return True
    wanted = with_predecessors(assessment.targets, [target])
    return assessment.change.managed and all(assessment[name].status == "fresh" for name in wanted)


def _build(root: Path, change: str, target: str) -> bool:
    """Through the whole engine, since tasks and fixes may have appeared that doit's list does not have."""
    try:
        options = Options(targets=[target], patience=float("inf"))
        return build(Project.open(root), change, options, print_event).exit == Exit.OK
    except FlowError as error:
        say(f"flow: {error}", err=True)
        return False
