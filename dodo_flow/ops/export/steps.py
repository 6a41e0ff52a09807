"""A change's tasks, a plan's or a workflow's targets, as the graph of steps that every export is drawn from."""

import shlex
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path

from msgspec import UNSET
from msgspec.structs import replace

from dodo_flow.agents.roles import role_prompt
from dodo_flow.base.commands import Check
from dodo_flow.base.errors import FlowError, UsageError, errors_in
from dodo_flow.base.files import decode
from dodo_flow.base.settings.agents import Profile
from dodo_flow.base.settings.workflow_language import TargetSpec, as_list
from dodo_flow.documents.openspec.yaml_files import Metadata
from dodo_flow.documents.plans import workflow_json
from dodo_flow.documents.plans.plan import Plan, fenced, paragraphs, slug
from dodo_flow.documents.plans.workflow_json import PROFILES, Edge, Model, WorkflowFile, WorkflowNode, as_acceptance
from dodo_flow.documents.tasks.task import Task
from dodo_flow.graph.change import Change
from dodo_flow.graph.definition import templates
from dodo_flow.graph.definition.workflow import resolve
from dodo_flow.graph.project import Project
from dodo_flow.graph.registry import REFERENCE
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.targets import TASK_PREFIX
from dodo_flow.ops.export.drawn_steps import as_drawn, drawing_of
from dodo_flow.ops.import_plan import default_name, find_plan

_BY_A_PERSON = "A person does this step. Show them what is asked, and do not do it or record it for them."
_MODELS: dict[Profile | None, Model] = {profile: model for model, profile in PROFILES.items() if model}


def steps_of(project: Project, change: str | None, file: Path | None, workflow: str | None) -> WorkflowFile:
    if sum(each is not None for each in (change, file, workflow)) > 1:
        raise UsageError("Only one thing can be exported at a time", "Give one of -c, -f and --workflow.")
    if workflow is not None:
        return _of_workflow(project, workflow)
    return _of_file(project, file) if file else _of_change(Change.of(project, change))


def _of_file(project: Project, path: Path) -> WorkflowFile:
    source = find_plan(project, path)
    plan = source.read(project)
    if plan.format == workflow_json.FORMAT:
        workflow, _ = workflow_json.parse(source.shown, decode(source.shown, source.data))
        assert workflow is not None
        return workflow
    return steps_of_plan(default_name(plan, source), plan)


def steps_of_plan(name: str, plan: Plan) -> WorkflowFile:
    nodes = {task.id: _task_node(task) for task in plan.tasks}
    return _graph(name, plan.prose, nodes, {task.id: task.after for task in plan.tasks})


def _of_change(change: Change) -> WorkflowFile:
    """The change's tasks as steps, in flow's own order, unless they were drawn in another."""
    assessment = Assessment(change)
    documents = (target.id for target in assessment.targets.values() if target.kind == "document")
    if errors := errors_in(finding for name in documents for finding in assessment[name].findings):
        raise FlowError(f"{change.id} has invalid documents", "Mend these:", errors)
    drawing = drawing_of(change)
    drawn = {node.id: node for node in drawing.nodes} if drawing else {}
    nodes, after = {}, {}
    for target in assessment.targets.values():
        if (task := target.task) and task.kind != "deferred":
            attested = (Check(shlex.join(["flow", "check", target.id, "-c", change.id])),)
            covered = (source.text for name in task.covers if (source := change.covered(name)))
            task = replace(
                task, text=paragraphs(task.text, *covered), checks=attested if task.kind == "manual" else task.checks
            )
            nodes[task.id] = _task_node(task)
            after[task.id] = [each.removeprefix(TASK_PREFIX) for each in target.after if each.startswith(TASK_PREFIX)]
            if drawing and task.id in drawn:
                nodes[task.id] = as_drawn(drawing, drawn[task.id], task, nodes[task.id])
                after[task.id] = [each for each in after[task.id] if each in task.after]
    if not nodes:
        fix = f"Run: {assessment.change.command('build')}. Or export its workflow: --workflow {change.workflow.name}"
        raise FlowError(f"{change.id} has no tasks with a contract yet", fix)
    description = (drawing and drawing.description) or f"The tasks of the change in {change.dir}."
    return _graph(change.id, description, nodes, after, drawing.labels if drawing else None)


def _of_workflow(project: Project, name: str) -> WorkflowFile:
    description = resolve(name, project.settings.workflows).description
    workflow = project.workflow_for(Metadata(workflow=name))
    nodes = {target: _target_node(project, target, spec, workflow.targets) for target, spec in workflow.targets.items()}
    through = {
        target: {each for other in before for each in workflow.ancestors(other)}
        for target, before in workflow.upstream.items()
    }
    after = {target: [each for each in workflow.upstream[target] if each not in through[target]] for target in nodes}
    return _graph(name, description, nodes, after)


def _task_node(task: Task) -> WorkflowNode:
    constraints = [f"Change only these paths: {', '.join(task.writes)}"] if set(task.writes) - {"**"} else []
    constraints += [f"Write {', '.join(task.tests)} first, and see the checks fail."] if task.tests and task.red else []
    return WorkflowNode(
        id=task.id,
        title=task.title,
        goal=task.text,
        inputs=list(task.reads) or UNSET,
        constraints=[_BY_A_PERSON] if task.kind == "manual" else constraints or UNSET,
        acceptance=[as_acceptance(check) for check in task.checks],
        model=_MODELS.get(task.profile, UNSET) if task.kind == "code" else "local",
    )


def _target_node(project: Project, name: str, spec: TargetSpec, targets: Mapping[str, TargetSpec]) -> WorkflowNode:
    """The step for a target. An assistant can write a document; all else is for flow to prove or a person to decide."""
    node = WorkflowNode(
        id=name, title=name, goal="", acceptance=[as_acceptance(Check(shlex.join(["flow", "check", name])))]
    )
    if spec.type == "gate":
        goal = paragraphs(spec.question, "If they agree, they run `flow approve` themselves.")
        return replace(node, goal=goal, constraints=[_BY_A_PERSON], model="local")
    if spec.type != "document" or spec.by:
        return replace(node, goal=f"Run `flow build {name}`, and report what it says.")
    needed = (output for other in as_list(spec.needs) for output in as_list(targets[other].outputs))
    written = dict.fromkeys([*as_list(spec.inputs), *needed, *as_list(spec.context)])
    forms = (
        paragraphs(each.guide, each.skeleton and fenced(each.skeleton.rstrip(), "markdown"))
        for each in templates.named_in(spec, project.tree)
    )
    goal = paragraphs(
        f"Write {', '.join(as_list(spec.outputs))}. Paths are relative to the change's folder in openspec/changes/, "
        "unless they start with / for the project's root. If several changes are active, ask which one is meant, and "
        "name it to flow with -c.",
        f"If `flow why {name}` says that it is skipped, do nothing." if spec.when else "",
        role_prompt(project.settings, project.tree, spec.role or "writer"),
        spec.prompt,
        *forms,
        f"If you revised a file that was there, ask the person to read it and run `flow accept {name}`.",
    )
    return replace(node, goal=goal, inputs=[each for each in written if not each.startswith(REFERENCE)] or UNSET)


def _graph(
    name: str,
    description: str,
    nodes: Mapping[str, WorkflowNode],
    after: Mapping[str, Sequence[str]],
    labels: Mapping[tuple[str, str], Sequence[str]] | None = None,
) -> WorkflowFile:
    """Join the nodes into a workflow. A step's id names a command, so it starts with `name`: `due-dates-1-2`."""
    ids: dict[str, str] = {}
    taken = set()
    for key in nodes:
        wanted = slug(f"{name} {key}") or "step"
        ids[key] = next(each for n in count(1) if (each := wanted if n == 1 else f"{wanted}-{n}") not in taken)
        taken.add(ids[key])
    return WorkflowFile(
        version="1",
        name=name,
        description=description or UNSET,
        nodes=[replace(node, id=ids[key]) for key, node in nodes.items()],
        edges=[
            Edge(ids[other], ids[key], label or UNSET)
            for key in nodes
            for other in after[key]
            for label in (labels or {}).get((other, key), [""])
        ],
    )
