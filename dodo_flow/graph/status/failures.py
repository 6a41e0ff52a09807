"""What went wrong with a target, kept after the build has ended, and only for as long as it would go wrong again."""

from collections.abc import Sequence

import msgspec
from msgspec import Struct
from xxhash import xxh3_128_hexdigest

from dodo_flow.base.advice import Advice
from dodo_flow.base.errors import FlowError
from dodo_flow.base.secrets import redact
from dodo_flow.graph.status.change_graph import ChangeGraph
from dodo_flow.graph.status.target_state import TargetFailure, TargetState
from dodo_flow.graph.targets import Target


class Stopped(Struct):
    """The error that ended the last work on a target."""

    message: str
    details: str
    remedy: str
    is_given_up: bool
    work: list[str]
    """The targets that were worked on as one, as in a batch."""
    key: str


def note_stop(graph: ChangeGraph, work: Sequence[str], error: FlowError, *, problems: str = "") -> None:
    """Remember `error` for each target of the work. `problems` are those of the last attempt, if none is left."""
    remedy, _, rest = error.fix.partition("\n")
    message, _, more = error.message.partition("\n")
    details = "\n".join(filter(None, [more, rest, *map(str, error.findings)]))
    if problems:
        message, details = problems.partition("\n")[0], problems
    # A command is spelt anew when it is shown, since by then it may have to name its change.
    remedy = "" if error.advice.commands else remedy
    note = Stopped(redact(message), redact(details), redact(remedy), bool(problems), list(work), _key(graph, work))
    for name in work:
        graph.change.notes(name).put(note)


def forget_stop(graph: ChangeGraph, name: str) -> None:
    """Forget what last stopped this target, and so the others that were worked on with it."""
    stop = graph.change.notes(name).get(Stopped)
    for each in stop.work if stop else ():
        graph.change.notes(each).forget(Stopped)


def add_stop(graph: ChangeGraph, target: Target, state: TargetState) -> None:
    """Add the error that the last build met here, unless the inputs or the settings have changed since."""
    notes = graph.change.notes(target.id)
    stop = notes.get(Stopped) if notes.has(Stopped) else None
    if stop is None or not all(name in graph.targets for name in stop.work) or stop.key != _key(graph, stop.work):
        return
    if stop.is_given_up:
        give_up(graph, target, state, stop.message, stop.details)
        return
    build = graph.change.command("build", target.id if target.kind == "action" else "")
    state.reasons.append(f"the last build stopped here: {stop.message}")
    state.next = Advice(stop.remedy or "Mend that.", " Then run: ", build)
    state.failure = state.failure or TargetFailure(stop.message, stop.details, str(build))


def give_up(graph: ChangeGraph, target: Target, state: TargetState, summary: str, output: str) -> None:
    """Say that the target's attempts are used up. Where they were to mend a check, the check's failure stands."""
    retry, failure = graph.retry(target), state.failure or TargetFailure(summary, output, "")
    state.reasons.append(f"its attempts are used up: {summary}")
    state.next = Advice("Change its inputs, or try again: ", retry)
    state.failure, state.is_given_up = msgspec.structs.replace(failure, retry=str(retry)), True


def _key(graph: ChangeGraph, work: Sequence[str]) -> str:
    targets = [graph.targets[name] for name in work]
    keys = [graph.fix_key(each) if each.runs_only_checks else graph.work_key(each) for each in targets]
    return xxh3_128_hexdigest(msgspec.json.encode([keys, graph.change.project.settings]))
