"""A build: derive the graph, have doit run it, and derive it again until nothing more can be done.

doit runs each task once. Going round is what lets a fix send the change back to its checks, and a new contract
bring new tasks.
"""

import contextlib
import threading
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from dodo_flow.agents.choice import Choice, named
from dodo_flow.base.errors import CancelledError, Exit, FlowError, WaitingError
from dodo_flow.base.events import Event, EventKind, Listener
from dodo_flow.base.settings.hooks import Hooks
from dodo_flow.base.settings.workflow_language import ExecutionMode
from dodo_flow.engine.bookkeeping import settle
from dodo_flow.engine.landing.checkout import writing
from dodo_flow.engine.session import DelayedError, Session, StandIn
from dodo_flow.graph.change import WHOLE_PROJECT, Change
from dodo_flow.graph.commands import LastWanted, remember
from dodo_flow.graph.lane_order import lane_order
from dodo_flow.graph.modes import execution_mode
from dodo_flow.graph.project import Project
from dodo_flow.graph.status import selection
from dodo_flow.graph.status.activity import Activity
from dodo_flow.graph.status.failures import forget_stop, note_stop
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.steps import NextStep, next_step, open_tasks
from dodo_flow.graph.status.target_state import TargetState
from dodo_flow.graph.targets import BATCH, Target, with_predecessors
from dodo_flow.store.notes import Attempts, Blocked, Candidate, Delayed, Flaky, Withheld

_MOST_SERIOUS_FIRST = (Exit.INTERRUPTED, Exit.USAGE, Exit.LIMIT, Exit.FAILED, Exit.WAITING)


class BuildOptions(Struct, kw_only=True):
    targets: Sequence[str] = ()
    jobs: int | None = None
    force: bool = False
    keep_going: bool = False
    choice: Choice | None = None
    mode: ExecutionMode | None = None
    afk: int = 0
    """The tier up to which recommendations are taken for the person, in this run only."""
    watching: bool = False
    assistant: StandIn | None = None
    allowance: Path | None = None
    """The folder of the call slots and the budget that it shares with the other builds of a run."""
    patience: float = 10.0
    """How long to wait for another writer of the change."""


class BuildOutcome(Struct):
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
    options: BuildOptions,
    listener: Listener = lambda _: None,
    cancel: threading.Event | None = None,
) -> BuildOutcome:
    with (
        project.require_repository().batches.kept(),
        writing(project, change, patience=options.patience, cancel=cancel),
    ):
        return _Build(project, change, options, listener, cancel or threading.Event()).until_nothing_is_left()


class _Build:
    def __init__(
        self, project: Project, change: str, options: BuildOptions, listener: Listener, cancel: threading.Event
    ) -> None:
        self._project = project
        self._change = change
        self._options = options
        self._listener = listener
        self._cancel = cancel
        self._has_hooks = project.settings.hooks != Hooks()
        self._events: list[tuple[float, Event]] = []
        self._stopped: dict[str, FlowError] = {}
        self._selected: list[str] = []
        self._forced: set[str] = set()
        self._steps: Counter[str] = Counter()
        self._decisions: Counter[str] = Counter()
        self._checked_at: dict[str, str | None] = {}
        self._has_worked = False
        self._bug: BaseException | None = None
        self._state: str | None = None
        self._latest: Assessment | None = None
        self._assessing = threading.Lock()
        self._activity = Activity(project, change)

    @cached_property
    def _session(self) -> Session:
        """Made for the first step, so that a build with nothing to do asks git for no branch."""
        options = self._options
        return Session(
            self._project,
            self._change,
            listener=self._hear,
            cancel=self._cancel,
            choice=options.choice,
            watching=options.watching,
            assistant=options.assistant,
            allowance=options.allowance,
        )

    def until_nothing_is_left(self) -> BuildOutcome:
        self._begin()
        with self._activity:
            while True:
                assessment = self._current()
                self._selected = selection.select(assessment, self._options.targets)
                ready = self._ready(assessment, [] if self._is_halted else self._selected)
                if not any(self._can_start(assessment, name) for name in ready):
                    break
                self._run_round(assessment)
        if self._bug:
            raise self._bug
        for name in ready:
            if name not in self._stopped:
                self._stop(name, _why_not_done(assessment, name))
        return self._finish(assessment)

    def _begin(self) -> None:
        change = self._read()
        first = Assessment(change)
        wanted = selection.named(first, self._options.targets)
        if change.is_whole_project and wanted:
            remember(self._project, self._change, LastWanted(wanted[-1]))
        if self._options.choice and self._options.choice.agent:
            named(self._project.settings, self._options.choice.agent)
        asked = with_predecessors(first.targets, wanted)
        if any(first.targets[name].kind == "action" for name in asked):
            from dodo_flow.engine.actions.actions import refuse_if_it_cannot_ship

            refuse_if_it_cannot_ship(first, asked)
        self._forced = forced_targets(first, self._options.targets) if self._options.force else set()
        for name in (*first.targets, BATCH):
            change.notes(name).forget(Delayed)
        start_afresh(first, self._forced)
        self._latest = self._settled(change)

    def _finish(self, assessment: Assessment) -> BuildOutcome:
        exits = {error.exit for error in self._stopped.values()}
        exits |= {Exit.INTERRUPTED} if self._cancel.is_set() else set()
        worst = next((each for each in _MOST_SERIOUS_FIRST if each in exits), Exit.OK)
        self._hear(Event("finished", self._change, "", assessment.state, worst))
        calls, usd = self._session.spent if self._has_worked else (0, 0.0)
        events = [event for _, event in self._events]
        outcome = BuildOutcome(assessment, self._selected, events, self._stopped, calls, usd, worst)
        if self._has_worked:
            _record(self._session, outcome, self._events)
        return outcome

    def _read(self) -> Change:
        return self._session.latest.read() if self._has_worked else Change.of(self._project.reread(), self._change)

    def _current(self) -> Assessment:
        """The change as the latest step left it. doit starts an action only when another ends, so this is never old."""
        with self._assessing:
            self._latest = self._latest or self._settled(self._read())
            return self._latest

    def _settled(self, change: Change) -> Assessment:
        if change.workflow.upgrade:
            from dodo_flow.engine.upgrades import upgrade_if_outgrown

            if upgraded := upgrade_if_outgrown(change):
                self._emit("note", "workflow", upgraded)
                self._steps.clear()
                change = self._read()
        assessment, adopted = settle(Assessment(change))
        for name in adopted:
            self._emit("adopted", name, "taken as it stands")
        self._emit("state", "", assessment.state)
        return assessment

    def _run_round(self, assessment: Assessment) -> None:
        from dodo_flow.engine.doit_bridge import run_graph

        mode = execution_mode(assessment.change, self._options.mode).mode
        is_serial = bool(assessment.change.tasks) and mode in ("inline", "batch-inline")
        jobs = 1 if is_serial else self._options.jobs or self._session.settings.execution.jobs
        graph = {name: [*assessment.targets[name].predecessors] for name in self._selected}
        if mode == "lanes":
            for name, earlier in lane_order(self._tasks_for_lanes(assessment), jobs).items():
                graph[name].append(earlier)
        run_graph(graph, is_fresh=self._is_fresh, action=self._advance, jobs=jobs)

    def _tasks_for_lanes(self, assessment: Assessment) -> list[Target]:
        """A task that cannot be built now is left out, since it would hold up those that follow it."""
        held = {name for name in self._ready(assessment, self._selected) if not self._can_start(assessment, name)}
        tasks = []
        for target in map(assessment.targets.__getitem__, self._selected):
            if target.id in held or not held.isdisjoint(target.predecessors):
                held.add(target.id)
            elif target.task and not target.runs_only_checks and not self._is_done(assessment, target.id):
                tasks += [target] if self._session.calls.can_resume(target.id, target.role) else []
        return tasks

    def _is_fresh(self, name: str) -> bool:
        """doit's `uptodate`, which may not raise. The target's action meets the same error, and reports it."""
        with contextlib.suppress(Exception):
            return self._is_done(self._current(), name)
        return False

    def _advance(self, name: str) -> bool:
        """One doit action. It says whether the target is done, and never raises."""
        if self._is_halted:
            return False
        try:
            assessment = self._current()
            if name not in assessment.targets:
                return False
            ready = self._ready(assessment, with_predecessors(assessment.targets, [name]))
            if name in ready and self._can_start(assessment, name):
                try:
                    self._step_in_view(assessment, assessment.targets[name])
                finally:
                    with self._assessing:
                        self._latest = None
                assessment = self._current()
            return name in assessment.targets and self._is_done(assessment, name)
        except FlowError as error:
            self._stop(name, error)
        except OSError as error:
            problem = f"{error.strerror}: {error.filename or 'while writing'}"
            self._stop(name, FlowError(problem, "Mend that, then build again."))
        except BaseException as error:
            self._bug = error
        return False

    def _step_in_view(self, assessment: Assessment, target: Target) -> None:
        """Take a step, and let the views know that it is under way and, afterwards, what stopped it."""
        from dodo_flow.engine.jobs.recipe import UsedUpError

        batch = open_tasks(assessment, self._selected) if self._next_step(assessment, target).is_batched else []
        work = [each.id for each in (batch if target in batch else [target])]
        for name in work:
            forget_stop(assessment, name)
        try:
            with self._activity.on(work):
                self._step(assessment, target)
        except FlowError as error:
            if error.exit not in (Exit.WAITING, Exit.INTERRUPTED):
                note_stop(assessment, work, error, problems=error.problems if isinstance(error, UsedUpError) else "")
            raise

    def _step(self, assessment: Assessment, target: Target) -> None:
        from dodo_flow.engine import decisions, referrals, steps, user_hooks
        from dodo_flow.engine.jobs import recipe

        session, name = self._session, target.id
        self._has_worked = True
        step = self._next_step(assessment, target)
        if step.kind == "answer" and (question := assessment[name].question):
            self._decisions[name] += 1
            decisions.decide(session, assessment, target, question.recommendation, afk=self._options.afk)
            session.emit("note", name, f"--afk {self._options.afk} answered: {question.recommendation}")
            # The answer is a new input, so whatever it reaches may have another go.
            self._steps.clear()
            return
        forced = name in self._forced
        self._forced.discard(name)
        self._steps[name] += 1
        if self._has_hooks and target.kind != "gate":
            about_to = Event("working", session.change, name, assessment[name].status)
            session.hook_context[name] = user_hooks.before(session.project, about_to, session.cancel)
        self._checked_at.pop(name, None)
        head = session.repository.head() if target.kind == "check" else None
        try:
            steps.take_step(session, assessment, target, step, selected=set(self._selected), forced=forced)
        except DelayedError as error:
            assessment.change.notes(name).put(Delayed(str(error)), assessment.key(target))
            raise
        except referrals.ReferredError:
            self._steps.clear()
            return
        except recipe.HeldError:
            # An edit to the checkout makes failed checks look as if they had not been run.
            self._steps[name] = self._steps_allowed(target)
            return
        self._checked_at[name] = head
        if step.kind == "send back":
            # The gaps are a new input, so the document and whatever it reaches may have another go.
            self._steps = Counter({name: self._steps[name]})

    def _next_step(self, assessment: Assessment, target: Target) -> NextStep:
        afk = self._options.afk if self._decisions[target.id] < self._project.settings.limits.attempts else 0
        return next_step(assessment, target, forced=target.id in self._forced, afk=afk, mode=self._options.mode)

    def _is_done(self, assessment: Assessment, name: str) -> bool:
        state = assessment[name]
        # Checks that passed in this build stand, even if the user has gone on editing since.
        checked_at = self._checked_at.get(name) if state.unrun else None
        ran_just_now = checked_at is not None and checked_at == self._session.repository.head()
        return name not in self._forced and (state.status == "fresh" or ran_just_now)

    def _ready(self, assessment: Assessment, names: Iterable[str]) -> list[str]:
        """Those of `names`, which is in build order, that are not done though all that comes before them is."""
        done: set[str] = set()
        ready = []
        for name in names:
            if done.issuperset(assessment.targets[name].predecessors):
                if self._is_done(assessment, name):
                    done.add(name)
                else:
                    ready.append(name)
        return ready

    def _can_start(self, assessment: Assessment, name: str) -> bool:
        """For a target that is next."""
        target, state = assessment.targets[name], assessment[name]
        if name in self._stopped:
            return False
        kind = self._next_step(assessment, target).kind
        if kind == "wait" or (kind != "answer" and self._steps[name] >= self._steps_allowed(target)):
            return False
        return not (self._options.watching and _may_be_mid_edit(assessment, target, state))

    def _steps_allowed(self, target: Target) -> int:
        """A document or a task gets one go, so that a person who keeps typing does not keep buying calls."""
        if target.runs_only_checks or target.kind == "verdict" or target.spec.by:
            return 4 * (self._project.settings.limits.attempts + 1)
        return 1

    @property
    def _is_halted(self) -> bool:
        goes_on = (Exit.WAITING, Exit.FAILED) if self._options.keep_going else (Exit.WAITING,)
        is_stopped = any(error.exit not in goes_on for error in list(self._stopped.values()))
        is_handed_off = bool(self._options.assistant and self._options.assistant.work)
        return is_stopped or is_handed_off or self._bug is not None or self._cancel.is_set()

    def _stop(self, name: str, error: FlowError) -> None:
        self._stopped[name] = error
        if not isinstance(error, CancelledError):
            self._emit("waiting" if error.exit == Exit.WAITING else "failed", name, str(error))

    def _emit(self, kind: EventKind, target: str, message: str) -> None:
        self._hear(Event(kind, self._change, target, message))

    def _hear(self, event: Event) -> None:
        if event.kind == "state":
            before, self._state = self._state, event.message
            if before in (None, event.message) or self._change == WHOLE_PROJECT:
                return
        if event.kind != "output":
            self._events.append((time.time(), event))
        self._listener(event)
        if self._has_hooks:
            from dodo_flow.engine.user_hooks import notify

            for trouble in notify(self._project, event):
                self._emit("note", event.target or "hook", trouble)


def _why_not_done(assessment: Assessment, name: str) -> FlowError:
    state = assessment[name]
    reasons, fix = "; ".join(state.reasons).rstrip("."), state.next or assessment.change.command("build")
    if state.status == "waiting":
        return WaitingError(reasons, fix)
    return FlowError(f"it is {state.status}: {reasons}", fix)


def _record(session: Session, outcome: BuildOutcome, events: list[tuple[float, Event]]) -> None:
    """Tell the history what happened, and which calls freshness saved."""
    from dodo_flow.store.history import History

    History(session.project.local.path).record_events(each for each in events if each[1].kind != "prompt")
    heard = {event.target: event.kind for event in outcome.events}
    for name in outcome.selected:
        target, state = outcome.assessment.targets[name], outcome.assessment[name]
        is_code = target.task is not None and target.task.kind == "code"
        if (target.kind in ("document", "verdict") or is_code) and not target.spec.by and not state.skipped:
            if heard.get(name) == "restored":
                session.calls.record_saved(name, "restored")
            elif name not in heard and outcome.calls and state.status == "fresh":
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


def start_afresh(assessment: Assessment, names: set[str]) -> None:
    """Forget what holds these targets back, so that each gets new attempts."""
    for name in names | ({BATCH} if any(assessment.targets[name].task for name in names) else set()):
        forget_stop(assessment, name)
        notes = assessment.change.notes(name)
        # What was paid for and is sound stays, where something else is what failed.
        if not notes.forget_used_up_attempts():
            notes.forget(Attempts, Blocked, Candidate, Flaky, Withheld)


def _may_be_mid_edit(assessment: Assessment, target: Target, state: TargetState) -> bool:
    """A document that is broken, or has just been emptied, is probably open in someone's editor."""
    is_broken = any(finding.level == "ERROR" for finding in state.findings) and (state.edited or not state.changed)
    return target.kind == "document" and (is_broken or (state.status == "missing" and bool(assessment.receipt(target))))
