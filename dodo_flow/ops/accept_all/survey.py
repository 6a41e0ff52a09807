"""What an edit has made stale, and which of that a person's word can settle. Nothing is written."""

from collections.abc import Iterable

from msgspec import Struct

from dodo_flow.base.errors import FlowError, errors_in
from dodo_flow.graph import history
from dodo_flow.graph.inputs import ANSWERS, FEEDBACK_NOTES, changed_inputs
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.input_wording import in_words
from dodo_flow.graph.targets import FIX_PREFIX, TASK_PREFIX, Target, with_predecessors
from dodo_flow.ops.views.why import Exhibit
from dodo_flow.store.lock import Receipt


class StaleWork(Struct):
    assessment: Assessment
    taken: list[Target]
    """In the order of a build."""
    left: dict[str, str]
    """The stale targets that only a build can settle, each with the reason."""
    edits: list[Exhibit]

    @property
    def checked(self) -> list[Target]:
        """The targets whose commands must pass first."""
        before = with_predecessors(self.assessment.targets, (each.id for each in self.taken))
        closing = (each for name in before if (each := self.assessment.targets[name]).kind == "check")
        tasks = (each for each in self.taken if each.task and each.task.checks)
        return [*tasks, *(each for each in closing if not self.assessment.is_ruled_out(each))]


def survey(assessment: Assessment) -> StaleWork:
    """Work that was never done is not taken as done, and nor is anything that rests on it."""
    assessment.change.refuse_if_abandoned()
    taken: dict[str, Target] = {}
    left: dict[str, str] = {}
    unsettled: set[str] = set()
    for name, target in assessment.targets.items():
        state, receipt = assessment[name], assessment.receipt(target)
        if state.skipped or target.kind == "action":
            continue
        behind = next((each for each in target.needs if each in unsettled), None)
        if not behind and (errors := errors_in(state.findings)):
            raise FlowError(f"{name} is invalid, so nothing was accepted", "Mend these first:", errors)
        changed = changed_inputs(receipt.inputs, assessment.inputs(target)) if receipt else []
        follows_a_rewrite = any(each in taken and taken[each].spec.by for each in target.needs)
        if receipt and (changed or (follows_a_rewrite and target.kind == "verdict")):
            if why := f"{behind} comes first" if behind else _objection(assessment, target, changed):
                left[name] = why
                unsettled.add(name)
                continue
            taken[name] = target
        elif behind or not _stands(assessment, target):
            unsettled.add(name)
    return StaleWork(assessment, list(taken.values()), left, _edits(assessment, taken.values()))


def _edits(assessment: Assessment, targets: Iterable[Target]) -> list[Exhibit]:
    """Each edit once, though many targets read it, whole or in part. With no earlier version, all of a text is new."""
    edits: list[Exhibit] = []
    seen: dict[str, set[str]] = {}
    for target in targets:
        recorded, inputs = (assessment.receipt(target) or Receipt()).inputs, assessment.inputs(target)
        for name in changed_inputs(recorded, inputs):
            before = name in recorded and history.recorded_text(assessment.change, target, name, recorded[name])
            now = inputs.get(name)
            text = history.diff(in_words(name), before or None, now.text if now else None)
            lines = {line for line in text.split("\n")[2:] if line.startswith(("+", "-"))}
            shown = seen.setdefault((now and now.path) or name, set())
            if not lines <= shown or (now and now.whole and text not in (each.text for each in edits)):
                edits.append(Exhibit(in_words(name), text))
            shown |= lines
    return edits


def _objection(assessment: Assessment, target: Target, changed: list[str]) -> str:
    receipt = assessment.receipt(target)
    assert receipt is not None
    if receipt.lost:
        return "its receipt was lost"
    if assessment.absent_outputs(target):
        return "its document is absent"
    if FEEDBACK_NOTES in changed or ANSWERS in changed:
        return "what a person asked of it has not been done"
    if target.kind == "verdict" and receipt.verdict != "pass":
        return "it did not pass"
    return (
        "it has not seen the latest code" if any(each.startswith((TASK_PREFIX, FIX_PREFIX)) for each in changed) else ""
    )


def _stands(assessment: Assessment, target: Target) -> bool:
    """For a target whose inputs are unchanged. While `pending`, a gate or a verdict may hide that it waits."""
    receipt = assessment.receipt(target)
    if target.kind == "check":
        return True
    if target.kind in ("gate", "task", "verdict") and not receipt:
        return False
    is_adverse = target.kind == "verdict" and receipt is not None and receipt.verdict != "pass"
    return assessment[target.id].status in ("fresh", "pending") and not is_adverse
