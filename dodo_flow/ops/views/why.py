"""Why a target has its status, down to the lines that changed. It costs no call and runs no command."""

from msgspec import Struct, convert, structs

from dodo_flow.base.errors import Finding
from dodo_flow.graph import history
from dodo_flow.graph.fingerprints import Source, differing
from dodo_flow.graph.inputs import outputs_of
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.input_wording import in_words
from dodo_flow.graph.status.target_state import Question, Status, TargetFailure, TargetState
from dodo_flow.graph.targets import FIX_PREFIX, TASK_PREFIX, Target, with_predecessors
from dodo_flow.ops.views.fixes import FixStatus

_NOT_FOUND = "The earlier version is neither in the local store nor in git."


class Exhibit(Struct):
    title: str
    text: str


class Standing(Struct):
    """A `TargetState` as it is published, with its advice spelt out."""

    status: Status
    reasons: list[str] = []
    next: str = ""
    question: Question | None = None
    edited: bool = False
    changed: list[str] = []
    findings: list[Finding] = []
    skipped: bool = False
    unrun: bool = False
    failed: bool = False
    failure: TargetFailure | None = None

    @classmethod
    def of(cls, state: TargetState) -> "Standing":
        return convert(structs.asdict(state) | {"next": str(state.next)}, cls)


class Explanation(Struct):
    target: str
    standing: Standing
    exhibits: list[Exhibit]


def explain(assessment: Assessment, target: Target) -> list[Explanation]:
    """Explain the target and, where it is only pending, the targets upstream that are the cause."""
    upstream = with_predecessors(assessment.targets, target.needs) if assessment[target.id].status == "pending" else []
    causes = [name for name in upstream if not assessment[name].settled and assessment[name].status != "pending"]
    targets = [target, *(assessment.targets[name] for name in causes[:3])]
    return [Explanation(each.id, Standing.of(assessment[each.id]), _exhibits(assessment, each)) for each in targets]


def explain_fix(fix: FixStatus) -> Explanation:
    failure = TargetFailure(fix.reason, fix.output, fix.next) if fix.standing == "failed" else None
    standing = Standing("waiting" if fix.standing == "waiting" else "missing", [fix.reason], fix.next, failure=failure)
    return Explanation("fix", standing, [Exhibit("what went wrong", fix.output)] if fix.output else [])


def input_changes(assessment: Assessment, target: Target) -> list[Exhibit]:
    receipt, inputs = assessment.receipt(target), assessment.inputs(target)
    names = (name for name in assessment[target.id].changed if not name.startswith((TASK_PREFIX, FIX_PREFIX)))
    recorded = receipt.inputs if receipt else {}
    return [
        Exhibit(in_words(name), _diff(assessment, target, name, recorded.get(name), inputs.get(name))) for name in names
    ]


def _exhibits(assessment: Assessment, target: Target) -> list[Exhibit]:
    change, state, receipt = assessment.change, assessment[target.id], assessment.receipt(target)
    exhibits = input_changes(assessment, target) if state.changed else []
    outputs = outputs_of(change, target)
    if receipt and state.edited:
        for name in differing(receipt.outputs, outputs):
            edit = _diff(assessment, target, name, receipt.outputs.get(name), outputs.get(name))
            exhibits.append(Exhibit(f"your edit of {name}", edit))
    if target.outputs and change.managed and (candidate := assessment.candidate(target)):
        for name in sorted({*outputs, *candidate.files}):
            proposed = Source(change.project.local.content.get(candidate.files.get(name, "")) or b"").text
            if text := history.diff(name, outputs[name].text if name in outputs else None, proposed):
                exhibits.append(Exhibit(f"what the agent's candidate would do to {name}", text))
    if state.proposal == "patch" and (held := assessment.withheld(target)):
        exhibits.append(Exhibit("the patch", Source(change.project.local.content.get(held.patch) or b"").text))
    if target.kind == "check" and state.failed and (run := assessment.check_run(target)):
        exhibits += [Exhibit(f"output of {each.command}", each.output) for each in run.results if each.shortfall]
    elif state.failure and state.failure.output and not state.failed:
        exhibits.append(Exhibit("what went wrong", state.failure.output))
    return exhibits


def _diff(assessment: Assessment, target: Target, name: str, stamp: str | None, now: Source | None) -> str:
    before = history.recorded_text(assessment.change, target, name, stamp) if stamp else ""
    return _NOT_FOUND if before is None else history.diff(in_words(name), before, now.text if now else None)
