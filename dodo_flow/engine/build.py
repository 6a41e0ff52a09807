"""A build: derive the graph, have doit run it, and derive it again until nothing more can be done.

doit runs each task once. Going round is what lets a fix send the change back to its checks, and a new contract
bring new tasks.
"""

import threading
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from dodo_flow.agents.choice import Choice, named
from dodo_flow.base.errors import CancelledError, Exit, FlowError, WaitingError
from dodo_flow.base.events import Event, Listener
from dodo_flow.base.hook_settings import Hooks
from dodo_flow.base.workflow_language import Mode
from dodo_flow.engine.bookkeeping import settle
from dodo_flow.engine.landing import writing
from dodo_flow.engine.session import DelayedError, Session
from dodo_flow.engine.upgrades import upgrade_if_outgrown
from dodo_flow.graph import selection
from dodo_flow.graph.freshness import Assessment
from dodo_flow.graph.modes import execution_mode
from dodo_flow.graph.project import Project
from dodo_flow.graph.standing import Standing
from dodo_flow.graph.targets import BATCH, Target, with_predecessors
from dodo_flow.store.notes import Attempts, Blocked, Candidate, Delayed

if TYPE_CHECKING:
    from dodo_flow.engine.handoff import Assistant

_MOST_SERIOUS_FIRST = (Exit.INTERRUPTED, Exit.USAGE, Exit.LIMIT, Exit.FAILED, Exit.WAITING)


class Options(Struct, kw_only=True):
    targets: Sequence[str] = ()
    jobs: int | None = None
    force: bool = False
    keep_going: bool = False
    choice: Choice | None = None
    mode: Mode | None = None
    afk: int = 0
    """The tier up to which recommendations are taken for the person, in this run only."""
    watching: bool = False
    assistant: "Assistant | None" = None
    """Takes the place of every agent. The build ends when work has been handed to it."""
    allowance: Path | None = None
    """The folder of the call slots and the budget that it shares with the other builds of a run."""
    patience: float = 10.0
    """How long to wait for another writer of the change."""


class Outcome(Struct):
    assessment: Assessment
    selected: list[str]
    events: list[Event]
    stopped: dict[str, FlowError]
    calls: int
    usd: float | None
    exit: Exit


def build(
    project: Project,
    change: str,
    options: Options,
    listener: Listener = lambda _: None,
    cancel: threading.Event | None = None,
) -> Outcome:
    run = _Build(project, change, options, listener, cancel)
    with writing(project, change, patience=options.patience, cancel=cancel):
        return run.until_nothing_is_left()


class _Build:
    def __init__(
        self, project: Project, change: str, options: Options, listener: Listener, cancel: threading.Event | None
    ) -> None:
        self._options = options
        self._listener = listener
        self._session = Session(
            project,
            change,
            listener=self._hear,
            cancel=cancel,
            choice=options.choice,
            mode=options.mode,
            watching=options.watching,
            assistant=options.assistant,
            allowance=options.allowance,
        )
        self._has_hooks = project.settings.hooks != Hooks()
        self._events: list[tuple[float, Event]] = []
        self._stopped: dict[str, FlowError] = {}
        self._selected: list[str] = []
        self._forced: set[str] = set()
        self._steps: Counter[str] = Counter()
        self._decisions: Counter[str] = Counter()
        self._checked_at: dict[str, str] = {}
        self._bug: BaseException | None = None
        self._settling = threading.Lock()

    def until_nothing_is_left(self) -> Outcome:
        assessment = self._begin()
        while True:
            self._selected = selection.select(assessment, self._options.targets)
            if self._is_halted or not any(self._can_start(assessment, name) for name in self._selected):
                break
            self._run_round(assessment)
            assessment = self._settled()
        if self._bug:
            raise self._bug
        self._explain_the_rest(assessment)
        exits = {error.exit for error in self._stopped.values()}
        exits |= {Exit.INTERRUPTED} if self._session.cancel.is_set() else set()
        worst = next((each for each in _MOST_SERIOUS_FIRST if each in exits), Exit.OK)
        self._hear(Event("finished", self._session.change, "", assessment.state, worst))
        events = [event for _, event in self._events]
        outcome = Outcome(assessment, self._selected, events, self._stopped, *self._session.spent, worst)
        if self._steps:
            _record(self._session, outcome, self._events)
        return outcome

    def _begin(self) -> Assessment:
        first = self._session.assess()
        selection.named(first, self._options.targets)
        if self._options.choice and self._options.choice.agent:
            named(self._session.settings, self._options.choice.agent)
        self._forced = forced_targets(first, self._options.targets) if self._options.force else set()
        forced_work = self._forced | ({BATCH} if any(first.targets[name].task for name in self._forced) else set())
        for name in (*first.targets, BATCH):
            notes = first.change.notes(name)
            notes.forget(Delayed)
            # What was paid for and is sound stays, where something else is what failed.
            if name in forced_work and not notes.forget_used_up_attempts():
                notes.forget(Attempts, Blocked, Candidate)
        return self._settled()

    def _settled(self) -> Assessment:
        with self._settling:
            assessment = self._session.assess()
            if upgraded := upgrade_if_outgrown(assessment.change):
                self._session.emit("note", "workflow", upgraded)
                self._steps.clear()
                assessment = self._session.assess()
            assessment, adopted = settle(assessment)
            for name in adopted:
                self._session.emit("adopted", name, "taken as it stands")
            self._session.announce_state(assessment)
        return assessment

    def _run_round(self, assessment: Assessment) -> None:
        from dodo_flow.engine.scheduling import run_graph

        def is_done(name: str) -> bool:
            # Whether a pending target is done is known only once its predecessors are, so its action decides.
            return self._is_done(assessment, name) and self._is_ready(assessment, name)

        is_serial = (
            bool(assessment.change.tasks) and execution_mode(assessment.change, self._options.mode).mode != "sdd"
        )
        run_graph(
            {name: assessment.targets[name].predecessors for name in self._selected},
            is_done=is_done,
            action=self._advance,
            jobs=1 if is_serial else self._options.jobs or self._session.settings.execution.jobs,
        )

    def _advance(self, name: str) -> bool:
        """One doit action. It says whether the target is done, and never raises."""
        try:
            assessment = self._settled()
            if name in assessment.targets and not self._is_halted and self._can_start(assessment, name):
                self._step(assessment, assessment.targets[name])
                assessment = self._session.assess()
            return name in assessment.targets and self._is_done(assessment, name)
        except FlowError as error:
            self._stop(name, error)
        except OSError as error:
            self._stop(
                name,
                FlowError(f"{error.strerror}: {error.filename or 'while writing'}", "Mend that, then build again."),
            )
        except BaseException as error:
            self._bug = error
        return False

    def _step(self, assessment: Assessment, target: Target) -> None:
        from dodo_flow.engine import decisions, steps, user_hooks

        session, name = self._session, target.id
        if answer := self._delegated_answer(assessment, name):
            self._decisions[name] += 1
            decisions.decide(session, assessment, target, answer, afk=self._options.afk)
            session.emit("note", name, f"--afk {self._options.afk} answered: {answer}")
            # The answer is a new input, so whatever it reaches may have another go.
            self._steps.clear()
            return
        forced = name in self._forced
        self._forced.discard(name)
        self._steps[name] += 1
        if self._has_hooks and target.kind != "gate":
            about_to = Event("working", session.change, name, assessment[name].status)
            session.hook_context[name] = user_hooks.before(session.project, about_to, session.cancel)
        head = session.repository.head()
        try:
            steps.take_step(session, assessment, target, selected=set(self._selected), forced=forced)
        except DelayedError as error:
            assessment.change.notes(name).put(Delayed(str(error)), assessment.key(target))
            raise
        self._checked_at[name] = head
        if target.on_fail and target.on_fail.revise and assessment[name].failed:
            # The gaps are a new input, so the document and whatever it reaches may have another go.
            self._steps = Counter({name: self._steps[name]})

    def _delegated_answer(self, assessment: Assessment, name: str) -> str:
        """The recommendation, where `--afk` reaches this question."""
        question = assessment[name].question
        within_limit = self._decisions[name] < self._session.settings.limits.attempts
        return question.recommendation if question and within_limit and question.afk <= self._options.afk else ""

    def _is_done(self, assessment: Assessment, name: str) -> bool:
        standing = assessment[name]
        # Checks that ran in this build stand, even if the user has gone on editing since.
        ran_just_now = standing.unrun and self._checked_at.get(name) == self._session.repository.head()
        return name not in self._forced and (standing.status == "fresh" or ran_just_now)

    def _is_ready(self, assessment: Assessment, name: str) -> bool:
        earlier = with_predecessors(assessment.targets, assessment.targets[name].predecessors)
        return all(self._is_done(assessment, each) for each in earlier)

    def _can_start(self, assessment: Assessment, name: str) -> bool:
        target, standing = assessment.targets[name], assessment[name]
        if name in self._stopped or self._is_done(assessment, name):
            return False
        if not self._delegated_answer(assessment, name):
            waits = standing.status == "waiting" and target.kind != "gate" and name not in self._forced
            if waits or self._steps[name] >= self._steps_allowed(target):
                return False
        is_mid_edit = self._options.watching and _may_be_mid_edit(assessment, target, standing)
        return not is_mid_edit and self._is_ready(assessment, name)

    def _steps_allowed(self, target: Target) -> int:
        """A document or a task gets one go, so that a person who keeps typing does not keep buying calls."""
        if target.kind in ("check", "verdict") or target.spec.by or (target.task and target.task.kind == "check"):
            return 4 * (self._session.settings.limits.attempts + 1)
        return 1

    @property
    def _is_halted(self) -> bool:
        goes_on = (Exit.WAITING, Exit.FAILED) if self._options.keep_going else (Exit.WAITING,)
        is_stopped = any(error.exit not in goes_on for error in list(self._stopped.values()))
        is_handed_off = bool(self._options.assistant and self._options.assistant.work)
        return is_stopped or is_handed_off or self._bug is not None or self._session.cancel.is_set()

    def _explain_the_rest(self, assessment: Assessment) -> None:
        """Each target that could have started, and is still not done, stops the build with its reasons."""
        for name in [] if self._is_halted else self._selected:
            if name not in self._stopped and not self._is_done(assessment, name) and self._is_ready(assessment, name):
                standing = assessment[name]
                reasons, fix = (
                    "; ".join(standing.reasons).rstrip("."),
                    standing.next or f"Run: {assessment.command('build')}",
                )
                is_waiting = standing.status == "waiting"
                self._stop(
                    name,
                    WaitingError(reasons, fix) if is_waiting else FlowError(f"it is {standing.status}: {reasons}", fix),
                )

    def _stop(self, name: str, error: FlowError) -> None:
        self._stopped[name] = error
        if not isinstance(error, CancelledError):
            self._session.emit("waiting" if error.exit == Exit.WAITING else "failed", name, str(error))

    def _hear(self, event: Event) -> None:
        if event.kind != "output":
            self._events.append((time.time(), event))
        self._listener(event)
        if self._has_hooks:
            from dodo_flow.engine.user_hooks import notify

            for trouble in notify(self._session.project, event):
                self._session.emit("note", event.target or "hook", trouble)


def _record(session: Session, outcome: Outcome, events: list[tuple[float, Event]]) -> None:
    """Tell the history what happened, and which calls freshness saved."""
    from dodo_flow.store.history import History

    History(session.project.local.path).record_events(each for each in events if each[1].kind != "prompt")
    heard = {event.target: event.kind for event in outcome.events}
    for name in outcome.selected:
        target, standing = outcome.assessment.targets[name], outcome.assessment[name]
        is_code = target.task is not None and target.task.kind == "code"
        if (target.kind in ("document", "verdict") or is_code) and not target.spec.by and not standing.skipped:
            if heard.get(name) == "restored":
                session.calls.record_saved(name, "restored")
            elif name not in heard and outcome.calls and standing.status == "fresh":
                session.calls.record_saved(name, "fresh")


def forced_targets(assessment: Assessment, names: Sequence[str]) -> set[str]:
    """What -B builds again. It never stands in for a person, and builds a skipped target only by its own name."""
    targets = (assessment.targets[name] for name in selection.named(assessment, names))
    return {
        target.id
        for target in targets
        if target.kind != "gate"
        and not (target.task and target.task.kind in ("manual", "deferred"))
        and (not assessment[target.id].skipped or target.id in names)
    }


def _may_be_mid_edit(assessment: Assessment, target: Target, standing: Standing) -> bool:
    """A document that is broken, or has just been emptied, is probably open in someone's editor."""
    is_broken = any(finding.level == "ERROR" for finding in standing.findings) and (
        standing.edited or not standing.changed
    )
    return target.kind == "document" and (
        is_broken or (standing.status == "missing" and bool(assessment.receipt(target)))
    )
