"""A build: derive the graph, have doit run it, and derive it again until nothing more can be done.

doit runs each task once. Going round is what lets a fix send the change back to its checks, and a new contract
bring new tasks.
"""

import threading
from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from dodo_flow.agents.choice import Choice, named
from dodo_flow.base.errors import CancelledError, Exit, FlowError, WaitingError
from dodo_flow.base.events import Event, Listener
from dodo_flow.engine.bookkeeping import settle
from dodo_flow.engine.landing import writing
from dodo_flow.engine.session import DelayedError, Session
from dodo_flow.graph import selection
from dodo_flow.graph.freshness import Assessment, Standing
from dodo_flow.graph.project import Project
from dodo_flow.graph.targets import Target, with_predecessors
from dodo_flow.store.notes import Attempts, Blocked, Candidate, Delayed

_MOST_SERIOUS_FIRST = (Exit.INTERRUPTED, Exit.USAGE, Exit.LIMIT, Exit.FAILED, Exit.WAITING)


class Options(Struct, kw_only=True):
    targets: Sequence[str] = ()
    jobs: int | None = None
    force: bool = False
    keep_going: bool = False
    choice: Choice | None = None
    watching: bool = False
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
    with writing(project, change, patience=options.patience):
        return run.until_nothing_is_left()


class _Build:
    def __init__(
        self,
        project: Project,
        change: str,
        options: Options,
        listener: Listener,
        cancel: threading.Event | None,
    ) -> None:
        self._options = options
        self._listener = listener
        self._session = Session(
            project,
            change,
            listener=self._hear,
            cancel=cancel,
            choice=options.choice,
            watching=options.watching,
        )
        self._events: list[Event] = []
        self._stopped: dict[str, FlowError] = {}
        self._forced: set[str] = set()
        self._steps: Counter[str] = Counter()
        self._checked_at: dict[str, str] = {}
        self._bug: BaseException | None = None
        self._settling = threading.Lock()

    def until_nothing_is_left(self) -> Outcome:
        assessment = self._begin()
        while True:
            selected = selection.select(assessment, self._options.targets)
            if self._is_halted or not any(self._can_start(assessment, name) for name in selected):
                break
            self._run_round(assessment, selected)
            assessment = self._settled()
        if self._bug:
            raise self._bug
        self._explain_the_rest(assessment, selected)
        self._record_savings(assessment, selected)
        exits = {error.exit for error in self._stopped.values()} | (
            {Exit.INTERRUPTED} if self._session.cancel.is_set() else set()
        )
        worst = next((each for each in _MOST_SERIOUS_FIRST if each in exits), Exit.OK)
        return Outcome(assessment, selected, self._events, self._stopped, *self._session.spent, worst)

    def _begin(self) -> Assessment:
        first = self._session.assess()
        selection.named(first, self._options.targets)
        if self._options.choice and self._options.choice.agent:
            named(self._session.settings, self._options.choice.agent)
        self._forced = forced_targets(first, self._options.targets) if self._options.force else set()
        for name in first.targets:
            notes = first.change.notes(name)
            notes.forget(Delayed)
            # What was paid for and is sound stays, where something else is what failed.
            if name in self._forced and not notes.forget_used_up_attempts():
                notes.forget(Attempts, Blocked, Candidate)
        return self._settled(first)

    def _settled(self, assessment: Assessment | None = None) -> Assessment:
        with self._settling:
            assessment, adopted = settle(assessment or self._session.assess())
        for name in adopted:
            self._session.emit("adopted", name, "taken as it stands")
        return assessment

    def _run_round(self, assessment: Assessment, selected: list[str]) -> None:
        from dodo_flow.engine.scheduling import run_graph

        execution = self._session.settings.execution
        run_graph(
            {name: assessment.targets[name].predecessors for name in selected},
            # Whether a pending target is done is known only once its predecessors are, so its action decides.
            is_done=lambda name: all(
                self._is_done(assessment, each) for each in with_predecessors(assessment.targets, [name])
            ),
            action=self._advance,
            jobs=1 if execution.mode == "inline" else self._options.jobs or execution.jobs,
        )

    def _advance(self, name: str) -> bool:
        """One doit action. It says whether the target is done, and never raises."""
        from dodo_flow.engine.steps import take_step

        try:
            assessment = self._settled()
            if name in assessment.targets and not self._is_halted and self._can_start(assessment, name):
                forced = name in self._forced
                self._forced.discard(name)
                self._steps[name] += 1
                head = self._session.repository.head()
                try:
                    take_step(self._session, assessment, assessment.targets[name], forced=forced)
                except DelayedError as error:
                    assessment.change.notes(name).put(
                        Delayed(str(error)), assessment.key(assessment.targets[name])
                    )
                    raise
                self._checked_at[name] = head
                assessment = self._session.assess()
            return name in assessment.targets and self._is_done(assessment, name)
        except FlowError as error:
            self._stop(name, error)
        except OSError as error:
            self._stop(
                name,
                FlowError(
                    f"{error.strerror}: {error.filename or 'while writing'}", "Mend that, then build again."
                ),
            )
        except BaseException as error:
            self._bug = error
        return False

    def _is_done(self, assessment: Assessment, name: str) -> bool:
        standing = assessment[name]
        if name in self._forced:
            return False
        # Checks that ran in this build stand, even if the user has gone on editing since.
        return standing.status == "fresh" or (
            standing.unrun and self._checked_at.get(name) == self._session.repository.head()
        )

    def _can_start(self, assessment: Assessment, name: str) -> bool:
        target, standing = assessment.targets[name], assessment[name]
        if (
            name in self._stopped
            or self._is_done(assessment, name)
            or self._steps[name] >= self._steps_allowed(target)
        ):
            return False
        if standing.status == "waiting" and target.kind != "gate" and name not in self._forced:
            return False
        if self._options.watching and _may_be_mid_edit(assessment, target, standing):
            return False
        return all(
            self._is_done(assessment, each)
            for each in with_predecessors(assessment.targets, target.predecessors)
        )

    def _steps_allowed(self, target: Target) -> int:
        """A document or a task gets one go, so that a person who keeps typing does not keep buying calls."""
        if target.kind in ("check", "verdict") or (target.task and target.task.kind == "check"):
            return 4 * (self._session.settings.limits.attempts + 1)
        return 1

    @property
    def _is_halted(self) -> bool:
        goes_on = (Exit.WAITING, Exit.FAILED) if self._options.keep_going else (Exit.WAITING,)
        is_stopped = any(error.exit not in goes_on for error in list(self._stopped.values()))
        return is_stopped or self._bug is not None or self._session.cancel.is_set()

    def _explain_the_rest(self, assessment: Assessment, selected: list[str]) -> None:
        """Each target that could have started, and is still not done, stops the build with its reasons."""
        if self._is_halted:
            return
        done = {name for name in selected if self._is_done(assessment, name)}
        for name in selected:
            blocked = any(
                each not in done
                for each in with_predecessors(assessment.targets, assessment.targets[name].predecessors)
            )
            if name not in done and name not in self._stopped and not blocked:
                standing = assessment[name]
                kind = WaitingError if standing.status == "waiting" else FlowError
                lead = "" if kind is WaitingError else f"it is {standing.status}: "
                self._stop(
                    name,
                    kind(
                        lead + "; ".join(standing.reasons),
                        standing.next or f"Run: {assessment.command('build')}",
                    ),
                )

    def _record_savings(self, assessment: Assessment, selected: list[str]) -> None:
        restored = {event.target for event in self._events if event.kind == "restored"}
        for name in selected if self._steps else []:
            target = assessment.targets[name]
            needs_agent = target.kind in ("document", "verdict") or (
                target.task and target.task.kind == "code"
            )
            if needs_agent and name in restored:
                self._session.calls.record_saved(name, "restored")
            elif (
                needs_agent
                and name not in self._steps
                and self._session.spent[0]
                and assessment[name].status == "fresh"
                and not assessment[name].skipped
            ):
                self._session.calls.record_saved(name, "fresh")

    def _stop(self, name: str, error: FlowError) -> None:
        self._stopped[name] = error
        if not isinstance(error, CancelledError):
            self._session.emit("waiting" if error.exit == Exit.WAITING else "failed", name, str(error))

    def _hear(self, event: Event) -> None:
        self._events.append(event)
        self._listener(event)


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
