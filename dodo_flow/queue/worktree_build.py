"""One change in its worktree: building it in an engine process, and making flow's own commits on its branch."""

import math
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from msgspec import Struct

from dodo_flow.base import process
from dodo_flow.base.advice import Advice, FlowCommand
from dodo_flow.base.errors import CancelledError, Exit, FlowError
from dodo_flow.base.events import Event, Listener
from dodo_flow.base.guardian import PATIENCE_VARIABLE
from dodo_flow.engine.landing import commits
from dodo_flow.engine.landing.checkout import writing
from dodo_flow.engine.landing.messages import from_template, with_trailers
from dodo_flow.engine.session import Session
from dodo_flow.graph.commands import RunAs, remember
from dodo_flow.graph.targets import BATCH
from dodo_flow.queue.merging.agent_process import AgentProcess, Errand
from dodo_flow.queue.options import RunOptions
from dodo_flow.queue.outcomes import ParkedError, RunOutcome
from dodo_flow.queue.parking import blocker_of
from dodo_flow.queue.seal import Seal
from dodo_flow.queue.state import Blocker, Phase
from dodo_flow.queue.worktree import Worktree

_PHASES: dict[int, Phase] = {Exit.WAITING: "waiting", Exit.LIMIT: "stalled", Exit.INTERRUPTED: "stopped"}
_SECONDS_TO_WIND_DOWN = 8


def outcome_of(error: FlowError) -> RunOutcome:
    if isinstance(error, ParkedError):
        return error.outcome
    return RunOutcome(_PHASES.get(error.exit, "failed"), str(error))


def run_flow(
    arguments: list[str], cwd: Path, cancel: threading.Event, listener: Listener, stdin: str = ""
) -> process.Finished:
    """Run a module of flow's that prints its events as JSON. It does not outlive this process."""

    def hear(line: str) -> bool:
        listener(msgspec.json.decode(line, type=Event))
        return True

    # It is told to stop before its agents are, or it would take their deaths for failed attempts.
    env = process.child_environment() | {PATIENCE_VARIABLE: str(_SECONDS_TO_WIND_DOWN)}
    argv = [sys.executable, "-P", "-m", *arguments]
    return process.supervise(argv, cwd=cwd, env=env, timeout=math.inf, cancel=cancel, stdin=stdin, listen=hear)


def passed_on(options: RunOptions) -> list[str]:
    given = {"afk": options.afk, "agent": options.choice.agent, "model": options.choice.model}
    return [f"--{name}={value}" for name, value in given.items() if value]


class WorktreeBuild(Struct, frozen=True):
    worktree: Worktree
    options: RunOptions
    allowance: Path
    listener: Listener
    cancel: threading.Event
    is_elsewhere: bool = False
    """Whether whoever reads the outcome is on another machine, where these paths mean nothing."""

    @property
    def again(self) -> FlowCommand:
        return self.options.again(self.worktree.change)

    @contextmanager
    def session(self) -> Iterator[Session]:
        """Yield a session as the change's only writer. A killed owner's engine may take a moment to let go."""
        project = self.worktree.project()
        with writing(project, self.worktree.change, patience=3 * _SECONDS_TO_WIND_DOWN, cancel=self.cancel):
            yield Session(
                project,
                self.worktree.change,
                listener=self.listener,
                cancel=self.cancel,
                choice=self.options.choice,
                allowance=self.allowance,
            )

    def build(self, jobs: int) -> None:
        """Build the whole workflow, short of shipping. Whatever the result, the plan's files end up committed."""
        with self.session() as session:
            assessment = session.assess()
            assessment.change.refuse_if_abandoned()
            remember(session.project, session.change, RunAs(self.again.verb, self.is_elsewhere))
            if self.options.retry:
                for name in (*assessment.targets, BATCH):
                    assessment.change.notes(name).forget_used_up_attempts()
        error = None if assessment.complete else self._run_engine(jobs)
        with self.session() as session:
            save(session)
        if error:
            raise error

    def consult(self, errand: Errand) -> str:
        change = self.worktree.change
        last: list[Event] = []

        def hear(event: Event) -> None:
            (last.append if event.kind == "finished" else self.listener)(event)

        asked = msgspec.json.encode(AgentProcess(change, str(self.allowance), self.options.choice, errand))
        done = run_flow([AgentProcess.__module__], self.worktree.root, self.cancel, hear, asked.decode())
        if not last:
            cause = done.stderr.strip().rpartition("\n")[2] or f"exit status {done.exit_code}"
            raise FlowError(f"The process that calls the agent died ({cause})", f"Run again: {self.again}")
        if last[0].exit == Exit.WAITING:
            advice = self.in_the_worktree(Advice("Merge the base, mend that, and commit"))
            person = self.worktree.project().require_repository().identity()
            raise ParkedError("waiting", last[0].message, Blocker(person, advice))
        if last[0].exit:
            retry = Blocker(
                self.worktree.project().require_repository().identity(), f"To try again, run: {self.again} --retry"
            )
            raise ParkedError(
                _PHASES.get(last[0].exit, "failed"), last[0].message, retry if last[0].exit == Exit.FAILED else None
            )
        return last[0].message

    def in_the_worktree(self, advice: Advice) -> str:
        """Reword advice that is meant for the change's worktree, for someone who is at their own checkout."""
        place = f"a checkout of {self.worktree.branch}" if self.is_elsewhere else self.worktree.root
        return f"Go to {place}. {str(advice).rstrip('.')}. Then, in your checkout: {self.again}"

    def _run_engine(self, jobs: int) -> FlowError | None:
        change = self.worktree.change
        stops: list[Event] = []

        def hear(event: Event) -> None:
            stops.extend([event] if event.kind in ("failed", "waiting") else [])
            self.listener(event)

        arguments = ["build", f"--change={change}", f"--jobs={jobs}", f"--allowance={self.allowance}", "--json"]
        done = run_flow(["dodo_flow", *arguments, *passed_on(self.options)], self.worktree.root, self.cancel, hear)
        if done.exit_code == Exit.OK:
            return None
        if done.exit_code == Exit.INTERRUPTED:
            return CancelledError()
        phase = _PHASES.get(done.exit_code, "failed")
        told = [f"{each.target}: {each.message}" for each in stops if (each.kind == "waiting") == (phase == "waiting")]
        reason = "\n".join(told) or done.stderr.strip().removeprefix("flow: ") or f"The build exited {done.exit_code}"
        return self._parked(phase, reason)

    def _parked(self, phase: Phase, told: str) -> ParkedError:
        with self.session() as session:
            assessment, person = session.assess(), session.repository.identity()
            blocker = blocker_of(assessment, person, elsewhere_on=self.worktree.branch if self.is_elsewhere else "")
        if phase != "waiting":
            return ParkedError(phase, told, blocker)
        if blocker is None or assessment[blocker.target].status != "waiting":
            return ParkedError(phase, told, Blocker(person, self.in_the_worktree(Advice("Do as the reason says"))))
        return ParkedError(phase, f"{blocker.target}: {'; '.join(assessment[blocker.target].reasons)}", blocker)


def save(session: Session) -> None:
    """Commit the change's documents, so that the branch holds all that there is of it."""
    if session.repository.uncommitted():
        assessment = session.assess()
        first = next(iter(assessment.targets.values()))
        message = commits.message_for(session, first, "record the plan")
        commits.commit(session, first, message, {}, whole=[assessment.change.dir, *commits.plan_files(assessment)])


def make_commit(
    session: Session, tree: str, parent: str, summary: str, *, merging: str | None = None, seal: Seal | None = None
) -> str:
    """Make a commit, signed and hooked as `git commit` or `git merge` would have it. No branch moves."""
    message = from_template(session.settings.git.message, session.change, "run", summary, "chore")
    message = with_trailers(message, seal.trailers if seal else ())
    # A merge whose first parent is not this branch's tip is the one into the base, where the user's checkout is.
    is_for_base = merging and parent != session.repository.head()
    branch = session.repository.checkout.branch() if is_for_base else session.branch
    return commits.create(session, tree, parent, message, branch=branch, merging=merging)
