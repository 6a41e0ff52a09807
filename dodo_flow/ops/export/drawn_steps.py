"""Giving the steps of an imported `workflow.json` back what their tasks have no place for."""

from msgspec import UNSET
from msgspec.structs import replace

from dodo_flow.base.layout import IMPORTED
from dodo_flow.documents.plans import workflow_json
from dodo_flow.documents.plans.workflow_json import Defaults, WorkflowFile, WorkflowNode
from dodo_flow.documents.tasks.task import Task
from dodo_flow.graph.change import Change


def drawing_of(change: Change) -> WorkflowFile | None:
    """The `workflow.json` that the change was imported from, if it was."""
    copies = change.tree.glob(change.path(f"{IMPORTED}/*.json"))
    return next(filter(None, (workflow_json.parse(path, change.tree.text(path) or "")[0] for path in copies)), None)


def as_drawn(drawing: WorkflowFile, drawn: WorkflowNode, task: Task, step: WorkflowNode) -> WorkflowNode:
    """`step`, which was made from `task`, with the parts of the node `drawn` that nobody has edited since the import.

    The drawing's defaults are written out in the step, as they must not reach the steps that were added later.
    """
    imported, defaults = workflow_json.as_task(drawing, drawn), drawing.defaults or Defaults()
    step = replace(step, kind=drawn.kind or defaults.kind)
    if task.checks == imported.checks:
        step = replace(step, acceptance=[replace(each, cwd=each.cwd or defaults.cwd) for each in drawn.acceptance])
    if task.text.split() == imported.text.split():
        step = replace(
            step,
            title=drawn.title,
            goal=drawn.goal,
            comments=drawn.comments,
            inputs=[*(drawn.inputs or []), *(step.inputs or [])] or UNSET,
            constraints=[*(drawn.constraints or []), *(step.constraints or [])] or UNSET,
        )
    return step
