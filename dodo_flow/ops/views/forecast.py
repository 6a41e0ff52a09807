"""What a build would do, the least and the most calls that it could make, and their likely cost. Nothing is written."""

from msgspec import Struct

from dodo_flow.agents.choice import Choice, choose
from dodo_flow.base.settings.agents import Profile
from dodo_flow.calls.budget import spent_usd
from dodo_flow.engine.build import BuildOptions, forced_targets
from dodo_flow.graph.change import Change
from dodo_flow.graph.status import selection
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.steps import NextStep, mender_of, next_step
from dodo_flow.graph.targets import Target
from dodo_flow.ops.views.estimate import Errand, Estimate, estimate
from dodo_flow.store.history import Call, History
from dodo_flow.store.notes import Attempts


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
    estimate: Estimate | None = None


class _Quote(Struct):
    plan: str
    least: int = 0
    most: int = 0
    stops: bool = False
    roles: tuple[str, ...] = ()
    """Those that are called if all goes well or, where `least` is 0, if the target turns out to need it."""


def forecast(assessment: Assessment, options: BuildOptions) -> Forecast:
    assessment.change.refuse_if_abandoned()
    forced = forced_targets(assessment, options.targets) if options.force else set()
    batch = ""
    steps: dict[str, Step] = {}
    stops: dict[str, str] = {}
    sure: list[Errand] = []
    unsure: list[Errand] = []
    for name in selection.select(assessment, options.targets):
        target, state = assessment.targets[name], assessment[name]
        if stop := next((stops[each] for each in target.predecessors if each in stops), None):
            stops[name] = stop
        follows_work = any(each in steps and not assessment[each].unrun for each in target.needs)
        if state.status == "fresh" and name not in forced and not (follows_work and not state.skipped):
            continue
        step = next_step(assessment, target, forced=name in forced, afk=options.afk, mode=options.mode)
        quote = _Quote(f"held up by {stop}") if stop else _quote(assessment, target, step, options, name in forced)
        if step.is_batched and quote.least:
            quote, batch = _Quote(f"is built in one batch with {batch}") if batch else quote, batch or name
        stops |= {name: name} if quote.stops else {}
        steps[name] = Step(name, state.status, quote.plan, quote.least, quote.most)
        for role in quote.roles:
            agent = choose(
                assessment.change.project.settings, options.choice or Choice(), name, role, profile=_profile(target)
            )[0]
            (sure if quote.least else unsure).append((role, agent.name))
    listed = list(steps.values())
    least, most = sum(step.least for step in listed), sum(step.most for step in listed)
    history = History(assessment.change.project.local.path).calls() if listed else []
    left, limit = _calls_left(assessment.change, history)
    likely = estimate(history, sure[:left], unsure[: max(left - least, 0)])
    return Forecast(
        assessment.change.id, listed, min(least, left), min(most, left), limit if left < least else "", likely
    )


def _calls_left(change: Change, history: list[Call]) -> tuple[int, str]:
    limits = change.project.settings.limits
    made = [call for call in history if call.change == change.id and not call.retired]
    if spent_usd(made) >= limits.usd:
        return 0, "limits.usd"
    return max(limits.calls - sum(call.counted for call in made), 0), "limits.calls"


def _quote(assessment: Assessment, target: Target, step: NextStep, options: BuildOptions, forced: bool) -> _Quote:
    settings, state = assessment.change.project.settings, assessment[target.id]
    attempts, is_undecided = settings.limits.attempts, state.status in ("pending", "fresh") and not forced

    def has_agent(role: str) -> bool:
        return (
            bool(role)
            and choose(settings, options.choice or Choice(), target.id, role, profile=_profile(target))[0].use
            != "manual"
        )

    mending = attempts * has_agent(mender_of(assessment, target))
    match step.kind:
        case "answer":
            return _Quote("is answered by --afk", 0, 0 if target.kind == "gate" else attempts)
        case _ if target.kind == "gate" and int(target.spec.afk) <= options.afk:
            return _Quote("is approved by --afk")
        case _ if step.kind == "renew approval" or (
            target.kind == "gate" and is_undecided and assessment.is_approved(target.id)
        ):
            return _Quote("holds if its documents end up as they were approved")
        case "wait":
            return _Quote("waits for a person", stops=True)
        case "generate" | "act":
            return _Quote("is written by flow" if step.kind == "generate" else "runs its command")
        case "check":
            return _Quote("runs commands" + (", and has any failure mended" if mending else ""), 0, mending)
    built_before = not forced and bool(assessment.earlier_results(target))
    if not has_agent(target.role) and not built_before:
        return _Quote("waits for a person, as the agent is manual", stops=True)
    tried = assessment.change.notes(target.id).get(Attempts, assessment.work_key(target))
    if tried and tried.used_up and not forced:
        return _Quote("stops, as its attempts are used up", stops=True)
    # Each attempt at a task may be reviewed, and a review has attempts of its own.
    is_reviewed = has_agent(step.reviewer)
    may_be_reviewed = step.kind == "build" and has_agent(target.spec.reviewer or "code-reviewer")
    most = (
        attempts + attempts * attempts * may_be_reviewed + mending * (mending + attempts) * (target.kind == "verdict")
    )
    roles = (step.role or target.role, *[step.reviewer] * is_reviewed)
    if is_undecided:
        return _Quote("is revised only if what it needs comes out changed", 0, most, roles=roles)
    if built_before and state.status != "invalid":
        return _Quote("is restored, unless that fails", 0, most)
    if target.task and target.task.ticked and not assessment.receipt(target):
        return _Quote("is proven by its checks, unless they fail", 0, most)
    reviewer = f" and the {step.reviewer}" if is_reviewed else ""
    return _Quote(f"calls the {step.role or target.role}{reviewer}", 1 + is_reviewed, most, roles=roles)


def _profile(target: Target) -> Profile | None:
    return target.task.profile if target.task else None
