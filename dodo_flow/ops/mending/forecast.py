"""What `flow build proof` would do, and what that would cost. Nothing is run or written."""

from dodo_flow.agents.choice import Choice, choose
from dodo_flow.base.tree import Overlay
from dodo_flow.engine.build import BuildOptions
from dodo_flow.engine.living.finding import FINDER
from dodo_flow.engine.living.needs import Need, Needs
from dodo_flow.engine.living.reviewing import REVIEWER
from dodo_flow.graph.living.recording import in_locks
from dodo_flow.graph.living.specs import SPEC_PREFIX, LivingSpecs
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.ops.archive.kept_proofs import inherited
from dodo_flow.ops.mending.edits import open_edits
from dodo_flow.ops.views.estimate import Errand, estimate
from dodo_flow.ops.views.forecast import Forecast, Step, forecast
from dodo_flow.store.history import History
from dodo_flow.workflows.living import requested_targets

_PLANNER = "edit-planner"
_CALLS: dict[Need, tuple[str, str]] = {
    "review": (REVIEWER, "about altered tests, if they pass"),
    "search": (FINDER, "to look for tests"),
}
_FREE: dict[Need, str] = {
    "fix": "has its checks run again",
    "better tests": "stays stale, as a reviewer has refused these tests",
    "approval": "waits for a person to approve the commands that were found",
    "knock-out": "has its found tests run with the code, and without",
}


def proof_forecast(project: Project, options: BuildOptions) -> Forecast:
    kept = in_locks(inherited(LivingSpecs(project, with_runs=False)))
    locks = Overlay(project.tree, {path: rewrite(project.tree.read(path)) for path, rewrite in kept.items()})
    needs, limits = Needs(project.seen_through(locks), afresh=options.force), project.settings.limits
    checks = {check for each in needs.specs.all() if each.proof for check in each.proof.checks}
    steps = [Step("proof", "pending", f"runs the checks on record ({len(checks)}), with no call")] if checks else []
    errands: list[Errand] = []

    def call(target: str, status: str, role: str, purpose: str) -> None:
        agent = choose(project.settings, options.choice or Choice(), target, role)[0]
        if agent.use == "manual":
            steps.append(Step(target, status, "waits for a person, as the agent is manual"))
        else:
            steps.append(Step(target, status, f"calls the {role} {purpose}", 1, limits.attempts))
            errands.append((role, agent.name))

    for need, (role, purpose) in _CALLS.items():
        for capability, group in needs.by_capability(need).items():
            call(SPEC_PREFIX + capability, group[0].status, role, purpose)
    steps += [Step(each.target, each.status, plan) for need, plan in _FREE.items() for each in needs.having(need)]
    if edited := needs.having("code"):
        change = open_edits(project)
        if change and {each.target for each in edited} <= {*requested_targets(change)}:
            steps += forecast(Assessment(change), BuildOptions(choice=options.choice, afk=options.afk)).steps
        else:
            call("plan", "missing", _PLANNER, f"for the edited requirements ({len(edited)}); their tasks cost more")
    least, most = sum(step.least for step in steps), sum(step.most for step in steps)
    likely = estimate(History(project.local.path).calls(), errands, []) if errands else None
    return Forecast("project", steps, least, most, "limits.calls" if len(errands) > limits.calls else "", likely)
