"""Showing a person what they are asked to approve, and recording that they did."""

from msgspec import Struct

from dodo_flow.agents.permissions import approval_lines
from dodo_flow.base.errors import FlowError, UsageError
from dodo_flow.documents.tasks.task import Task
from dodo_flow.engine import gates
from dodo_flow.engine.bookkeeping import settle
from dodo_flow.engine.landing.checkout import landing, writing
from dodo_flow.engine.session import Session
from dodo_flow.engine.shipping.branches import own_branch
from dodo_flow.graph.change import Change
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.targets import Target, with_predecessors
from dodo_flow.ops import person
from dodo_flow.ops.views.why import Exhibit, input_changes


class ApprovalRequest(Struct):
    assessment: Assessment
    gate: Target
    documents: list[str]
    tasks: list[Task]
    shell: list[str]
    """Sentences on what the builders may run."""
    branch: str
    changes: list[Exhibit]
    """Since the last approval, if there was one."""


def pending_approval(change: Change) -> ApprovalRequest | None:
    """What to show for the first gate that is not approved, or None if every gate holds."""
    change.refuse_if_abandoned()
    if change.project.local.journal_file.exists():
        # An approval that a crash cut short may look whole in the lock.
        with landing(change.project):
            change = change.reread()
    assessment = Assessment(change)
    all_gates = [target for target in assessment.targets.values() if target.kind == "gate"]
    if not all_gates:
        raise UsageError(
            f"The workflow '{change.workflow.name}' has nothing to approve", assessment.change.command("build")
        )
    session = Session(change.project, change.id)
    if (gate := next((each for each in all_gates if not assessment.is_approved(each.id)), None)) is None:
        return None
    for name in with_predecessors(assessment.targets, gate.predecessors):
        if not assessment[name].settled:
            why = f"{name} is {assessment[name].status} ({'; '.join(assessment[name].reasons)})"
            raise FlowError(
                f"It is too early to approve: {why}", assessment[name].next or assessment.change.command("build")
            )
    assert session.committer
    group = change.workflow.task_group
    tasks = change.tasks if group and gate.id in change.workflow.ancestors(group) else []
    writes = [path for task in tasks for path in task.writes]
    return ApprovalRequest(
        assessment,
        gate,
        documents=gates.documents(assessment, gate),
        tasks=tasks,
        shell=approval_lines(change.project.settings, change.project.root, writes) if writes else [],
        branch=own_branch(change) or session.branch.removeprefix("refs/heads/"),
        changes=input_changes(assessment, gate),
    )


def approve(request: ApprovalRequest) -> None:
    """Approve exactly what was shown. If the documents have changed since, nothing is approved."""
    person.refuse_agents("approve")
    change, gate = request.assessment.change, request.gate
    with writing(change.project, change.id):
        session = Session(change.project, change.id)
        now, _ = settle(session.assess())
        if now.key(gate) != request.assessment.key(gate):
            raise FlowError(
                "The documents changed after they were shown", f"Run again: {now.change.command('approve')}"
            )
        # Becoming the writer finishes an approval that a crash cut short.
        if not now.is_approved(gate.id):
            gates.approve(session, request.assessment, gate)
