"""What is next, for an assistant that does the work itself. These structs are what `flow next --json` prints."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

from msgspec import Struct

from dodo_flow.base import mutex
from dodo_flow.base.errors import Exit, UsageError
from dodo_flow.base.events import Event
from dodo_flow.engine.build import BuildOptions, BuildOutcome, build
from dodo_flow.engine.handoff.assistant import Assistant
from dodo_flow.engine.handoff.slots import Work
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.target_state import Question
from dodo_flow.graph.targets import BATCH
from dodo_flow.ops.run_worktree import refuse_if_behind
from dodo_flow.ops.views.status import next_step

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
    status: Literal["work", "person", "failed", "done"]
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
    cancel: threading.Event | None = None,
) -> Next:
    """Do all that needs no agent, up to the first piece of work that does, and hand that out. No agent is called.

    Asking again gives the same work and leaves its workspace as it is. `retry` gives back used-up attempts.
    """
    with handing_off(project):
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


def what_is_next(assistant: Assistant, outcome: BuildOutcome) -> Next:
    assessment, work = outcome.assessment, assistant.work
    events = [event for event in outcome.events if event.kind in _WORTH_TELLING]
    events += [Event("note", assessment.change.id, "workspace", note) for note in assistant.tidy(assessment)]
    stops = [
        Stop(
            name,
            "\n".join([error.message, *map(str, error.findings)]),
            error.fix,
            assessment[name].question if name in assessment.targets else None,
        )
        for name, error in outcome.stopped.items()
    ]
    exit = Exit.OK if work else outcome.exit
    return Next(
        change=assessment.change.id,
        state=assessment.state,
        status="work" if work else "done" if exit == Exit.OK else "person" if exit == Exit.WAITING else "failed",
        exit=exit,
        events=events,
        stops=stops,
        then=next_step(assessment) if assessment.complete and not work else "",
        work=work,
    )
