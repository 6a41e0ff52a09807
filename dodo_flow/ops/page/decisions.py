"""A person's decisions, where showing and deciding are two requests. Each holds only for the content that was shown."""

from msgspec import Struct

from dodo_flow.base.commands import Check, as_checks
from dodo_flow.base.errors import FlowError, UsageError
from dodo_flow.documents.tasks.task import Task
from dodo_flow.documents.tasks.weak_checks import weakness
from dodo_flow.graph.change import Change
from dodo_flow.graph.status import proof_wording
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.selection import one_target
from dodo_flow.graph.status.target_state import Question
from dodo_flow.ops.accept import accept
from dodo_flow.ops.answer import answer, asked_by
from dodo_flow.ops.approve import ApprovalRequest, approve, pending_approval
from dodo_flow.ops.page.target import Document, rendered, seal, target_seal
from dodo_flow.ops.views.why import Exhibit


class Command(Struct):
    run: str
    cwd: str
    expects: str
    weakness: str | None


class Boundary(Struct):
    id: str
    title: str
    remark: str
    writes: tuple[str, ...]
    commands: list[Command]
    exemptions: list[str]


class Approval(Struct):
    gate: str
    question: Question | None
    tasks: list[Boundary]
    project_commands: list[Command]
    shell: list[str]
    changes: list[Exhibit]
    documents: list[Document]
    branch: str
    seal: str = ""


class Decision(Struct, forbid_unknown_fields=True):
    seal: str
    answer: str = ""
    candidate: bool = False


class MovedError(FlowError):
    def __init__(self) -> None:
        super().__init__("This changed after it was shown, so nothing was recorded", "Read it again, then decide.")


def approval_of(change: Change) -> Approval | None:
    """What the page shows for approval, or None if every gate holds."""
    request = pending_approval(change)
    return _as_shown(request) if request else None


def approve_shown(change: Change, decision: Decision) -> str:
    request = pending_approval(change)
    if request is None or _as_shown(request).seal != decision.seal:
        raise MovedError
    if not decision.answer:
        approve(request)
    elif request.gate.spec.decides:
        answer(request.assessment, request.gate, decision.answer)
    else:
        raise UsageError(f"{request.gate.id} offers no choice", "Approve it without an answer.")
    return "Approved and committed."


def answer_shown(change: Change, name: str, decision: Decision) -> str:
    assessment = _unmoved(change, name, decision)
    target, _ = asked_by(assessment, name)
    if target.kind == "gate":
        raise UsageError(f"'{target.id}' is approved, not answered", "Open the approval.")
    return f"Recorded: {answer(assessment, target, decision.answer)}"


def accept_shown(change: Change, name: str, decision: Decision) -> str:
    _unmoved(change, name, decision)
    return accept(change, name, candidate=decision.candidate)


def _unmoved(change: Change, name: str, decision: Decision) -> Assessment:
    assessment = Assessment(change)
    if target_seal(assessment, one_target(assessment, name)) != decision.seal:
        raise MovedError
    return assessment


def _as_shown(request: ApprovalRequest) -> Approval:
    assessment, gate = request.assessment, request.gate
    own_checks = as_checks(assessment.change.project.settings.checks) if request.tasks else []
    shown = Approval(
        gate=gate.id,
        question=assessment[gate.id].question,
        tasks=list(map(_boundary, request.tasks)),
        project_commands=list(map(_command, own_checks)),
        shell=request.shell,
        changes=request.changes,
        documents=rendered(assessment.inputs(gate)),
        branch=request.branch,
    )
    shown.seal = seal(assessment.change.id, assessment.key(gate), shown)
    return shown


def _boundary(task: Task) -> Boundary:
    remark, exemptions = proof_wording.remark(task), proof_wording.exemptions(task)
    return Boundary(task.id, task.title, remark, task.writes, list(map(_command, task.checks)), exemptions)


def _command(check: Check) -> Command:
    return Command(check.run, check.cwd, check.expects, weakness(check) or None)
