"""What earlier builds learned about work that is still to do: questions, candidates, and attempts that failed."""

from dodo_flow.base.advice import Advice, FlowCommand
from dodo_flow.base.files import protocol
from dodo_flow.graph.status.change_graph import ChangeGraph
from dodo_flow.graph.status.failures import add_stop, give_up
from dodo_flow.graph.status.target_state import Question, TargetState
from dodo_flow.graph.targets import Target
from dodo_flow.store.notes import Attempts, Delayed

CONTINUE, RETHINK, ABANDON = "continue", "rethink", "abandon"
_DEBUGGING_TIER = 2


def add_holds(graph: ChangeGraph, target: Target, state: TargetState) -> None:
    notes, command = graph.change.notes(target.id), graph.change.command
    take_theirs, try_again, why = (command(verb, target.id) for verb in ("accept --candidate", "build -B", "why"))
    is_mended = state.failed or target.runs_only_checks

    def is_current(entry: str) -> bool:
        return entry == (graph.fix_key(target) if is_mended else graph.key(target))

    def wait(reason: str, *advice: str | FlowCommand | Advice) -> None:
        state.status, state.next = "waiting", Advice(*advice)
        state.reasons.append(reason)

    if question := _open_question(graph, target, state):
        state.question = question
        wait(f"the agent asks: {question.text}", command("answer", target.id))
    elif candidate := graph.candidate(target):
        state.proposal, keep = "version", command("accept", target.id)
        wait(candidate.reason, "Compare with: ", why, ". Keep yours: ", keep, ". Take the agent's: ", take_theirs)
    elif (blocked := graph.blocked(target)) and is_current(blocked.entry):
        yourself = ["Mend it yourself and run: ", command("build"), ". Or"] if is_mended else ["Change the plan, or"]
        wait(f"the agent is blocked: {blocked.reason}", *yourself, " have it try again: ", try_again)
        if (paths := ", ".join(blocked.paths)) and is_mended:
            state.proposal = "paths for a fix"
            wait(f"it asks to write: {paths}", "To let it, run: ", take_theirs, ". ", state.next)
        elif paths:
            state.proposal = "paths for a task"
            wait(f"it proposes adding to `writes`: {paths}", "To amend the contract so, run: ", take_theirs)
    elif (held := graph.withheld(target)) and is_current(held.entry) and not held.accepted_by:
        state.proposal = "patch"
        choices = Advice("To let it land, run: ", take_theirs, ". To have the work done afresh: ", try_again)
        wait(f"its patch waits for you, as {held.reason}", "Read it with: ", why, ". ", choices)
    elif notes.has(Delayed) and (delayed := notes.get(Delayed, graph.key(target))):
        wait(delayed.reason, "Then run: ", command("build"))
    elif notes.has(Attempts):
        tried = notes.get(Attempts, graph.fix_key(target) if is_mended else graph.work_key(target))
        if tried and tried.used_up:
            problems = "\n".join(tried.made[-1].problems)
            give_up(graph, target, state, problems.partition("\n")[0], problems)
            if is_mended and len(tried.made) >= graph.change.project.settings.limits.attempts:
                ask_after_failed_fixes(graph, target, state)
    if state.status != "waiting" and not state.is_given_up:
        add_stop(graph, target, state)


def ask_after_failed_fixes(graph: ChangeGraph, target: Target, state: TargetState) -> None:
    """Going on is never recommended, since that would widen a limit, and nor is rethinking a second time."""
    change, text = graph.change, protocol("failed-fixes").strip()
    can_rethink = bool(target.on_fail and target.on_fail.rethink in graph.targets)
    answers = (each.answer for each in change.decisions if each.kind == "decided" and each.target in graph.targets)
    has_rethought = any(answer.startswith(RETHINK) for answer in answers)
    options = [CONTINUE, *([RETHINK] if can_rethink else []), ABANDON]
    recommendation = RETHINK if can_rethink and not has_rethought else ""
    state.status, state.failed = "waiting", True
    state.question = Question("failed fixes", text, options, recommendation, _DEBUGGING_TIER)
    state.reasons.insert(0, text)
    state.next = Advice(
        f"To answer {', '.join(options[:-1])} or {options[-1]}, run: ", change.command("answer", target.id)
    )
    if target.kind == "verdict":
        build, accept = change.command("build"), change.command("accept", target.id)
        state.next = Advice(state.next, ". If you mend it yourself: ", build, ". To overrule it: ", accept)


def _open_question(graph: ChangeGraph, target: Target, state: TargetState) -> Question | None:
    """An answer is an input, so a question that has one no longer matches the inputs."""
    for each in reversed(graph.change.decisions):
        if each.kind == "asked" and each.target == target.id and each.inputs == graph.key(target):
            tier = _DEBUGGING_TIER if state.failed else int(target.spec.afk)
            return Question("agent", each.question, each.options, each.recommendation, tier)
    return None
