"""`flow check proof`: whether the main requirements still hold. It runs their checks, and calls no agent."""

import contextlib
from collections.abc import Iterator
from threading import Event

from msgspec.structs import replace

from dodo_flow.base.errors import Finding, FlowError, Level, UnreadableError
from dodo_flow.engine.proof.main_requirements import run_proofs
from dodo_flow.graph.change import Change
from dodo_flow.graph.living.specs import LivingSpecs, MainRequirement
from dodo_flow.graph.living.stamps import wording
from dodo_flow.graph.project import Project
from dodo_flow.ops.check.results import PROOF, CheckRequest, Judged
from dodo_flow.ops.check.since import touched_since
from dodo_flow.ops.main_specs.explaining import reasons_of
from dodo_flow.ops.main_specs.survey import RequirementStatus


def means_the_main_specs(project: Project, request: CheckRequest) -> bool:
    """A change's own target or phase of that name takes precedence."""
    for name in project.change_ids():
        with contextlib.suppress(FlowError):
            if any(PROOF in (key, each.phase) for key, each in Change(project, name).workflow.targets.items()):
                return request.change == "project"
    return request.change in (None, "project")


def check_proof(project: Project, request: CheckRequest, since: str | None, cancel: Event) -> list[Judged]:
    specs, requirements, unreadable = LivingSpecs(project, with_runs=False), [], []
    for capability in specs.capabilities:
        try:
            requirements += specs.of(capability)
        except UnreadableError as error:
            unreadable.append(Judged(capability, "spec", [error.finding]))
    if since is not None:
        requirements = list(_touched(specs, requirements, since))
    if request.run_checks:
        run_proofs(project, [each for each in requirements if not each.is_reworded], cancel)
    return unreadable + [
        Judged(each.target, "requirement", _findings(specs, each, request, since is not None), status=each.status)
        for each in requirements
    ]


def _touched(specs: LivingSpecs, requirements: list[MainRequirement], ref: str) -> Iterator[MainRequirement]:
    """Those whose text, proof or files differ from what they were at `ref`."""
    tree, paths = touched_since(specs.project, ref)
    before, edited = LivingSpecs(specs.project.seen_through(tree), with_runs=False), set(paths)
    for each in requirements:
        if not edited.isdisjoint(specs.paths_of(each)) or _is_restated(before, specs, each):
            yield each


def _is_restated(before: LivingSpecs, now: LivingSpecs, requirement: MainRequirement) -> bool:
    capability, name = requirement.capability, requirement.name
    try:
        was = before.spec_of(capability).by_name.get(name)
        is_same = was is not None and wording(was) == wording(requirement.block)
        return not is_same or before.proofs(capability).get(name) != now.proofs(capability).get(name)
    except UnreadableError:
        return True


def _findings(
    specs: LivingSpecs, requirement: MainRequirement, request: CheckRequest, is_touched: bool
) -> list[Finding]:
    levels: dict[str, Level] = {
        "fresh": "INFO",
        "missing": "ERROR" if request.strict else "INFO",
        "stale": "WARNING" if request.stale == "warning" else "ERROR",
        "invalid": "ERROR",
    }
    level = levels[requirement.status]
    if level == "INFO" and not is_touched:
        return []
    if requirement.status == "fresh":
        message = f"{requirement.target} was touched, and still holds"
        return [Finding(requirement.path, requirement.block.line, message, "Nothing is needed.", level)]
    status = replace(RequirementStatus.of(requirement), reasons=reasons_of(specs, requirement))
    return [status.finding(requirement.capability, level)]
