"""What is next, for an assistant that does the work itself. These structs are what `flow next --json` prints."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

from msgspec import Struct

from dodo_flow.base import mutex
from dodo_flow.base.advice import FlowCommand
from dodo_flow.base.errors import Exit, FlowError, UsageError
from dodo_flow.base.events import Event
from dodo_flow.engine.build import BuildOptions, BuildOutcome, build
from dodo_flow.engine.handoff.assistant import Assistant
from dodo_flow.engine.handoff.slots import Work
from dodo_flow.engine.jobs.recipe import UsedUpError
from dodo_flow.engine.quick_fix.request import TARGET, FixRequest
from dodo_flow.engine.quick_fix.running import run_fix, state_of
from dodo_flow.engine.quick_fix.session import Unplanned
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.target_state import Question
from dodo_flow.graph.targets import BATCH
from dodo_flow.ops.fix import fixing
from dodo_flow.ops.run_worktree import refuse_if_behind
from dodo_flow.ops.views.status import next_step

Progress = Literal["work", "person", "failed", "done"]

_WORTH_TELLING = ("built", "restored", "adopted", "note")


class Stop(Struct):
    """A target that cannot go on, and what would let it."""

    target: str
    reason: str
    fix: str
    question: Question | None


class Next(Struct, kw_only=True):
    version: int = 1
    change: str
    state: str
    status: Progress
    exit: Exit
    events: list[Event]
    """What flow did on the way, with no agent."""
    stops: list[Stop]
    then: str
    """What a person might do once all is done."""
    work: Work | None


def next_work(
    project: Project,
    change: str | None = None,
    targets: Sequence[str] = (),
    *,
    retry: bool = False,
    fix: str | None = None,
    checks: Sequence[str] = (),
    cancel: threading.Event | None = None,
) -> Next:
    """Do all that needs no agent, up to the first piece of work that does, and hand that out. No agent is called.

    Asking again gives the same work and leaves its workspace as it is. `retry` gives back used-up attempts.
    `fix` asks for a fix as `flow fix` does, which `checks` are to prove.
    """
    if (fix is not None and (change or targets)) or (checks and fix is None):
        raise UsageError("A fix belongs to no change, and only a fix takes checks", "Run: flow next --fix TEXT")
    with handing_off(project):
        if fix is not None or fixing.means_the_fix(project, change, targets):
            return next_for_fix(Assistant(project, []), project, fixing.find_fix(project, fix), cancel, checks, retry)
        chosen = Change.of(project.reread(), change, targets)
        refuse_if_behind(chosen, "next")
        if retry:
            for name in (BATCH, *chosen.workflow.targets, *(f"task:{task.id}" for task in chosen.tasks)):
                chosen.notes(name).forget_used_up_attempts()
        assistant = Assistant(project, targets)
        return what_is_next(assistant, build_with(assistant, project, chosen.id, targets, cancel))


@contextmanager
def handing_off(project: Project) -> Iterator[None]:
    """One at a time, so that assistants that work side by side queue up and are not turned away."""
    if "FLOW_ROLE" in os.environ:
        raise UsageError("This runs under one of flow's agents, which has its work already", "Follow that prompt.")
    project.require_repository()
    project.local.create()
    with mutex.held(project.local.handoff_lock):
        yield


def build_with(
    assistant: Assistant, project: Project, change: str, targets: Sequence[str], cancel: threading.Event | None
) -> BuildOutcome:
    return build(project, change, BuildOptions(targets=targets, jobs=1, assistant=assistant), cancel=cancel)


def next_for_fix(
    assistant: Assistant,
    project: Project,
    wanted: FixRequest,
    cancel: threading.Event | None,
    checks: Sequence[str] = (),
    retry: bool = False,
) -> Next:
    with fixing.working_on(project, wanted, cancel) as request:
        if retry:
            project.local.notes(request.id, TARGET).forget_used_up_attempts()
        outcome = run_fix(project, fixing.ask(project, request, checks), cancel=cancel, assistant=assistant)
    stop = outcome.stop
    return Next(
        change=request.id,
        state=state_of(request),
        status=_status(assistant.work, outcome.exit),
        exit=outcome.exit,
        events=_worth_telling(outcome.events, assistant, Assessment(Unplanned(project.reread(), request.id))),
        stops=[Stop(TARGET, stop.message, _remedy(stop, FlowCommand("next --retry", TARGET)), None)] if stop else [],
        then="" if request.is_open else "The fix is committed.",
        work=assistant.work,
    )


def what_is_next(assistant: Assistant, outcome: BuildOutcome) -> Next:
    assessment, change, work = outcome.assessment, outcome.assessment.change, assistant.work
    stops = [
        Stop(
            name,
            "\n".join([error.message, *map(str, error.findings)]),
            _remedy(error, change.command("next --retry", name if change.is_whole_project else "")),
            assessment[name].question if name in assessment.targets else None,
        )
        for name, error in outcome.stopped.items()
    ]
    exit = Exit.OK if work else outcome.exit
    return Next(
        change=assessment.change.id,
        state=assessment.state,
        status=_status(work, exit),
        exit=exit,
        events=_worth_telling(outcome.events, assistant, assessment),
        stops=stops,
        then=next_step(assessment) if assessment.complete and not work else "",
        work=work,
    )


def _remedy(error: FlowError, retry: FlowCommand) -> str:
    """A build's own way to try again would call an agent."""
    if isinstance(error, UsedUpError):
        return f"Change the inputs, or try again: {retry}\n{error.problems}"
    return error.fix


def _status(work: Work | None, exit: Exit) -> Progress:
    return "work" if work else "done" if exit == Exit.OK else "person" if exit == Exit.WAITING else "failed"


def _worth_telling(events: list[Event], assistant: Assistant, assessment: Assessment) -> list[Event]:
    """With what came of tidying the workspaces, which is done here."""
    tidied = (Event("note", assessment.change.id, "workspace", note) for note in assistant.tidy(assessment))
    return [*(event for event in events if event.kind in _WORTH_TELLING), *tidied]
