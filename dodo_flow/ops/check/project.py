"""`flow check`: for hooks and CI. It never calls an agent, and writes nothing in the checkout."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from dodo_flow.base.layout import SPECS, spec_files
from dodo_flow.ops.check.results import CheckRequest, Judged, judge_config, judge_spec, with_proofs
from dodo_flow.ops.openspec.items import has_lock
from dodo_flow.ops.views.judging import Judging

if TYPE_CHECKING:
    from dodo_flow.graph.project import Project


def check_project(root: Path, request: CheckRequest) -> list[Judged]:
    """Judge the change that was named, or else every change and main spec."""
    if request.change or request.targets:
        from dodo_flow.ops.check.changes import check_named

        return check_named(root, request)
    with Judging(root, f"check-{request.stale}" if request.stale else "check") as judging:
        config = judging.of_project("config", list[Judged], judge_config)
        specs = [
            judging.get(f"spec/{name}", Judged, partial(judge_spec, judging.tree, name))
            for name in spec_files(judging.tree, SPECS)
        ]
        changes = judging.of_changes(Judged, partial(_judge_change, request=request)).values()
    if any(has_lock(judging.tree, f"{SPECS}/{each.id}") for each in specs):
        from dodo_flow.ops.main_specs.survey import survey_specs

        specs = with_proofs(specs, survey_specs(root))
    return [*changes, *specs, *config]


def _judge_change(project: "Project", name: str, request: CheckRequest) -> Judged:
    from dodo_flow.ops.check.changes import judge_change

    return judge_change(project, name, request)
