"""What a build would do, and the least and the most calls that it could make. Nothing is written."""

from msgspec import Struct

from dodo_flow.agents.choice import Choice, choose
from dodo_flow.engine.budget import spent_usd
from dodo_flow.engine.build import Options, forced_targets
from dodo_flow.engine.receipts import results_for
from dodo_flow.graph import selection
from dodo_flow.graph.change import Change
from dodo_flow.graph.fingerprints import stamps
from dodo_flow.graph.freshness import Assessment
from dodo_flow.graph.inputs import changed_inputs
from dodo_flow.graph.modes import execution_mode
from dodo_flow.graph.targets import Target
from dodo_flow.store.history import History
from dodo_flow.store.notes import Attempts, Built


class Step(Struct):
    target: str
    status: str
    plan: str
    least: int = 0
    most: int = 0


class Forecast(Struct):
    change: str
    steps: list[Step]
    least: int
    most: int
    limit: str = ""
    """The limit that leaves too little for the least, if one does."""


def forecast(assessment: Assessment, options: Options) -> Forecast:
    assessment.change.refuse_if_abandoned()
    names = options.targets
    forced = forced_targets(assessment, names) if options.force else set()
    is_batched = execution_mode(assessment.change, options.mode).mode == "batch-inline"
    batch = ""
    steps: dict[str, Step] = {}
    stops: dict[str, str] = {}
    for name in selection.select(assessment, names):
        target, standing = assessment.targets[name], assessment[name]
        if stop := next((stops[each] for each in target.predecessors if each in stops), None):
            stops[name] = stop
        follows_work = any(each in steps and not assessment[each].unrun for each in target.needs)
        if standing.status == "fresh" and name not in forced and not (follows_work and not standing.skipped):
            continue
        if stop:
            steps[name] = Step(name, standing.status, f"held up by {stop}")
            continue
        step = steps[name] = _step(assessment, target, options, forced=name in forced)
        if is_batched and target.task and step.least and not assessment.receipt(target):
            steps[name] = Step(name, step.status, f"is built in one batch with {batch}") if batch else step
            batch = batch or name
        if step.plan.startswith(("waits", "stops")):
            stops[name] = name
    listed = list(steps.values())
    least, most = sum(step.least for step in listed), sum(step.most for step in listed)
    left, limit = _calls_left(assessment.change)
    return Forecast(assessment.change.id, listed, min(least, left), min(most, left), limit if left < least else "")


def _calls_left(change: Change) -> tuple[int, str]:
    limits = change.project.settings.limits
    made = [call for call in History(change.project.local.path).calls(change.id) if not call.retired]
    if spent_usd(made) >= limits.usd:
        return 0, "limits.usd"
    return max(limits.calls - sum(call.counted for call in made), 0), "limits.calls"


def _step(assessment: Assessment, target: Target, options: Options, *, forced: bool) -> Step:
    settings, standing = assessment.change.project.settings, assessment[target.id]
    attempts = settings.limits.attempts
    notes = assessment.change.notes(target.id)

    def step(plan: str, least: int = 0, most: int = 0) -> Step:
        return Step(target.id, standing.status, plan, least, most)

    def is_manual(role: str) -> bool:
        return choose(settings, options.choice or Choice(), target.id, role)[0].use == "manual"

    is_undecided = standing.status in ("pending", "fresh") and not forced
    built_before = not forced and any(
        not changed_inputs(each.receipt.inputs, assessment.inputs(target))
        for each in results_for(assessment.change, target, stamps(assessment.inputs(target))).all(Built)
    )
    if standing.question and standing.question.recommendation and standing.question.afk <= options.afk:
        return step("is answered by --afk", 0, 0 if target.kind == "gate" else attempts)
    if target.kind == "gate":
        if int(target.spec.afk) <= options.afk:
            return step("is approved by --afk")
        if assessment.receipt(target) and (built_before or (is_undecided and assessment.is_approved(target.id))):
            return step("holds if its documents end up as they were approved")
        return step("waits for a person")
    if standing.status == "waiting" and not forced:
        return step("waits for a person")
    if target.spec.by:
        return step("is written by flow")
    if target.kind == "action":
        return step("runs its command")
    on_fail = target.on_fail
    mender = "" if on_fail is None else assessment.targets[on_fail.revise].role if on_fail.revise else on_fail.role
    mending = attempts if mender and not is_manual(mender) else 0
    if target.kind == "check" or (target.task and target.task.kind == "check"):
        return step("runs commands" + (", and has any failure mended" if mending else ""), 0, mending)
    if is_manual(target.role) and not built_before:
        return step("waits for a person, as the agent is manual")
    if not forced and (tried := notes.get(Attempts, assessment.work_key(target))) and tried.used_up:
        return step("stops, as its attempts are used up")
    is_reviewed = bool(
        target.task
        and target.spec.reviewer
        and execution_mode(assessment.change, options.mode).mode == "sdd"
        and not is_manual(target.spec.reviewer)
    )
    # Each attempt at a task may be reviewed, and a review has attempts of its own.
    most = attempts + attempts * attempts * is_reviewed
    if target.kind == "verdict":
        most += attempts * (mending + attempts) if mending else 0
    if is_undecided:
        return step("is revised only if what it needs comes out changed", 0, most)
    if built_before and standing.status != "invalid":
        return step("is restored, unless that fails", 0, most)
    if target.task and target.task.ticked and not assessment.receipt(target):
        return step("is proven by its checks, unless they fail", 0, most)
    role = mender if standing.failed and mender else target.role
    return step(
        f"calls the {role}" + (f" and the {target.spec.reviewer}" if is_reviewed else ""), 1 + is_reviewed, most
    )
