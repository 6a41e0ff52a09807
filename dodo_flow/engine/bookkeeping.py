"""What a build records without an agent: adopted documents, renumbered tasks, and ticks that follow receipts."""

from msgspec.structs import replace

from dodo_flow.base.errors import errors_in
from dodo_flow.base.layout import FEEDBACK
from dodo_flow.documents.feedback import with_targets_renamed
from dodo_flow.engine.landing import receipts
from dodo_flow.engine.landing.checkout import Rewrite, carry_out, edits_for, landing
from dodo_flow.graph.fingerprints import key_of
from dodo_flow.graph.inputs import ANSWERS, FEEDBACK_NOTES, MAIN_PREFIX, REMOVED_PREFIX, changed_inputs, outputs_of
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.targets import TASK_PREFIX, Target
from dodo_flow.store.journal import Journal, WritePlan
from dodo_flow.store.lock import Receipt


def settle(assessment: Assessment) -> tuple[Assessment, list[str]]:
    """Bring the lock and the ticks up to date. Returns the change as it then is, and what was adopted."""
    assessment.change.refuse_if_abandoned()
    if assessment.change.has_first_lock:
        from dodo_flow.engine.stored_work import carry_over

        carry_over(assessment)
        assessment = Assessment(assessment.change)
    if _is_settled(assessment):
        return assessment, []
    # Half of a landing looks like a person's work, so what is recorded is read while none is under way.
    with landing(assessment.change.project) as journal:
        adopted = _record(Assessment(assessment.change.reread()), journal)
    return Assessment(assessment.change.reread()), adopted


def adoptions(assessment: Assessment) -> dict[str, Receipt]:
    """A receipt for each sound document that has none."""
    targets = assessment.targets.values()
    return {target.id: _adoption(assessment, target) for target in targets if _adoptable(assessment, target)}


def _is_settled(assessment: Assessment) -> bool:
    return assessment.change.managed and not (
        any(_adoptable(assessment, target) for target in assessment.targets.values())
        or _newly_named_requirements(assessment)
        or (assessment.tasks_are_known and (_new_keys(assessment) or _ticks(assessment)))
    )


def _record(assessment: Assessment, journal: Journal) -> list[str]:
    change = assessment.change
    adopted = adoptions(assessment)
    entries: dict[str, Receipt | None] = {**adopted, **_newly_named_requirements(assessment)}
    rewrites: dict[str, Rewrite] = {}
    if assessment.tasks_are_known:
        if renamed := _new_keys(assessment):
            entries |= dict.fromkeys(renamed) | {new: assessment.receipts[old] for old, new in renamed.items()}
            rewrites[change.path(FEEDBACK)] = lambda data: data and with_targets_renamed(data, renamed)
        rewrites |= receipts.in_checklist(change, _ticks(assessment))
    rewrites |= receipts.in_lock(change, entries)
    carry_out(change.project, journal, WritePlan(edits_for(change.project, rewrites)))
    return list(adopted)


def _adoptable(assessment: Assessment, target: Target) -> bool:
    """Whether a sound document has no receipt yet. Adopting it early lets an upstream revision make it stale."""
    if target.kind != "document" or assessment.receipt(target) or assessment.shared_output(target):
        return False
    state = assessment[target.id]
    upstream_exists = all(assessment[name].status != "missing" for name in target.needs)
    exists = state.status != "missing" and not state.skipped and not assessment.absent_outputs(target)
    return upstream_exists and exists and not errors_in(state.findings)


def _adoption(assessment: Assessment, target: Target) -> Receipt:
    from dodo_flow.documents.markdown.edits import ALL_LINES

    change = assessment.change
    # Nothing shows that the document has taken account of feedback, so that stays to be done.
    inputs = {
        name: source for name, source in assessment.inputs(target).items() if name not in (FEEDBACK_NOTES, ANSWERS)
    }
    outputs = outputs_of(change, target)
    receipt = Receipt(
        receipts.stamp_and_store(change, inputs),
        receipts.stamp_and_store(change, outputs),
        dict.fromkeys(outputs, ALL_LINES),
    )
    contents = {change.path(name): source.data for name, source in outputs.items()}
    receipts.save_result(change, target, receipt, receipts.store_files(change, contents))
    return receipt


def _newly_named_requirements(assessment: Assessment) -> dict[str, Receipt]:
    """Updated receipts for deltas that were edited to name more main requirements, and so now depend on those."""
    updated = {}
    for target in assessment.targets.values():
        receipt = assessment.receipt(target)
        if target.kind == "document" and receipt and assessment[target.id].edited:
            inputs = assessment.inputs(target)
            named = (name for name in inputs if name.startswith(MAIN_PREFIX) and name not in receipt.inputs)
            if new := receipts.stamp_and_store(assessment.change, {name: inputs[name] for name in named}):
                updated[target.id] = replace(receipt, inputs=receipt.inputs | new)
    return updated


def _new_keys(assessment: Assessment) -> dict[str, str]:
    """The new key of each receipt that must move. A removed task's is set aside, as the task or its id may return."""
    moved = {key: name for name, key in assessment.task_keys.items() if key != name}
    removed = (key for key in assessment.removed_tasks if key.startswith(TASK_PREFIX))
    return moved | {
        key: f"{REMOVED_PREFIX}{key.removeprefix(TASK_PREFIX)}@{key_of(assessment.receipts[key].inputs)[:8]}"
        for key in removed
    }


def _ticks(assessment: Assessment) -> dict[str, bool]:
    wanted = {}
    for target in assessment.targets.values():
        if target.task and target.task.kind != "deferred" and (receipt := assessment.receipt(target)):
            is_done = not receipt.lost and not changed_inputs(receipt.inputs, assessment.inputs(target))
            if is_done != target.task.ticked:
                wanted[target.task.id] = is_done
        elif target.task and target.task.ticked and target.id in assessment.removed_tasks:
            wanted[target.task.id] = False  # The tick is that of the task which had this id before.
    return wanted
