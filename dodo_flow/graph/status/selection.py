"""From the names that a user gives to the targets that they mean."""

from collections.abc import Sequence

from dodo_flow.base.errors import UsageError, suggest
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.targets import TASK_PREFIX, Target, with_predecessors


def select(assessment: Assessment, names: Sequence[str]) -> list[str]:
    """The named targets and all that must come first. No name means the whole workflow, short of its actions."""
    return with_predecessors(assessment.targets, named(assessment, names))


def named(assessment: Assessment, names: Sequence[str]) -> list[str]:
    if not names and assessment.change.is_whole_project:
        raise UsageError("A project-wide target is built only by name", suggest("", assessment.targets))
    if not names:
        return [target.id for target in assessment.targets.values() if target.kind != "action"]
    return [each for name in names for each in _expand(assessment, name)]


def one_target(assessment: Assessment, name: str) -> Target:
    if target := assessment.targets.get(name) or assessment.targets.get(TASK_PREFIX + name):
        return target
    raise UsageError(f"There is no target '{name}' in {assessment.change.id}", suggest(name, assessment.targets))


def phases(assessment: Assessment) -> dict[str, int]:
    """Each phase, and how many of the workflow's targets it takes to be through it."""
    found: dict[str, int] = {}
    for position, spec in enumerate(assessment.change.workflow.targets.values()):
        found |= {spec.phase_before: position} if spec.phase_before else {}
        found |= {spec.phase: position + 1} if spec.phase else {}
    return found


def names_in_any_workflow(project: Project) -> set[str]:
    specs = (each for workflow in project.workflows() for each in workflow.targets.items())
    return {each for name, spec in specs for each in (name, spec.phase, spec.phase_before) if each}


def _expand(assessment: Assessment, name: str) -> list[str]:
    workflow, targets = assessment.change.workflow, assessment.targets
    if name in targets:
        return [name]
    known_phases = phases(assessment)
    group = workflow.task_group
    if name in known_phases:
        wanted = list(workflow.targets)[: known_phases[name]]
    elif name == group:
        wanted = [name]
    elif group and name.startswith(TASK_PREFIX) and not assessment.tasks_are_known:
        # Whether there is such a task will be known once the documents that supply the tasks are built.
        return workflow.upstream[group]
    elif TASK_PREFIX + name in targets:
        return [TASK_PREFIX + name]
    else:
        noun, stages = ("phases", known_phases) if known_phases else ("targets", workflow.targets)
        known = [*targets, *known_phases, *assessment.change.project.own_workflow.targets]
        listed = f"Its {noun} are {', '.join(stages)}. For all of them, run: {assessment.change.command('build')}"
        fix = suggest(name, known, listed)
        raise UsageError(f"There is no target or phase '{name}' in {assessment.change.id}", fix)
    found = [each for each in wanted if each in targets and targets[each].kind != "action"]
    if group in wanted and group is not None:
        tasks = (each for each in targets.values() if each.task)
        found += workflow.upstream[group]
        found += [
            each.id for each in tasks if each.task and (workflow.last in wanted or not each.task.holds_up_only_the_end)
        ]
    return found
