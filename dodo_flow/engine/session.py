"""What one command knows while it is the writer of a change."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, get_args

from dodo_flow.agents.choice import Choice
from dodo_flow.base.errors import UsageError, WaitingError
from dodo_flow.base.events import Event, EventKind, Listener
from dodo_flow.base.settings.agents import Profile
from dodo_flow.graph.change import Change
from dodo_flow.graph.latest_change import LatestChange
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.subjects import Subject
from dodo_flow.graph.targets import TASK_PREFIX, Target, with_predecessors

if TYPE_CHECKING:
    from dodo_flow.calls.calls import Calls
    from dodo_flow.store.notes import Attempt
    from dodo_flow.workspace.workspace import Workspace


class DelayedError(WaitingError):
    """The state of the user's repository stands in the way. The next build tries again by itself."""


class StandIn(Protocol):
    """Takes the place of every agent. `handoff/` has the one that there is, and `job` is a `recipe.Job`."""

    @property
    def work(self) -> object:
        """What has been handed out. The build ends once there is any."""

    def take_turn(self, job: Any, earlier: "list[Attempt]") -> "Attempt": ...

    def finished(self, job: Any, attempt: "Attempt") -> None: ...


class Session:
    def __init__(
        self,
        project: Project,
        change: str,
        *,
        listener: Listener = lambda _: None,
        cancel: threading.Event | None = None,
        choice: Choice | None = None,
        watching: bool = False,
        assistant: StandIn | None = None,
        allowance: Path | None = None,
    ) -> None:
        self.project = project
        self.settings = project.settings
        self.change = change
        self.cancel = cancel or threading.Event()
        self.watching = watching
        self.assistant = assistant
        self.hook_context: dict[str, str] = {}
        """What the user's `before` hooks printed, by target."""
        self.repository = project.require_repository()
        self.repository.head()
        self.branch = self.repository.branch()
        """Commits go only to the branch that the command started on."""
        self.latest = LatestChange(project, change)
        self.redoing = threading.RLock()
        """Held while work that collided is done again, since two such would most likely collide once more."""
        self._listener = listener
        self._allowance = allowance
        self._choice = choice or Choice()
        self._calls: Calls | None = None
        self._making_calls = threading.Lock()
        self._in_use: dict[int, Workspace] = {}

    def assess(self) -> Assessment:
        """The change as it is on disk now."""
        return Assessment(self.latest.read())

    def emit(self, kind: EventKind, target: str, message: str = "") -> None:
        self._listener(Event(kind, self.change, target, message))

    @property
    def calls(self) -> "Calls":
        """Made on first use, so that a build with nothing to do loads no agent and opens no database."""
        from dodo_flow.calls.calls import Calls

        with self._making_calls:
            self._calls = self._calls or Calls(
                self.settings,
                self.project.local.path,
                self.change,
                root=self.project.root,
                choice=self._choice,
                cancel=self.cancel,
                emit=self._listener,
                watching=self.watching,
                allowance=self._allowance,
                profile_of=self._profile_of,
            )
            return self._calls

    def _profile_of(self, target: str) -> Profile | None:
        if not target.startswith(TASK_PREFIX) or self.settings.agents.keys().isdisjoint(get_args(Profile)):
            return None
        return next((task.profile for task in self.latest.read().tasks if TASK_PREFIX + task.id == target), None)

    @property
    def spent(self) -> tuple[int, float | None]:
        return (self._calls.made, self._calls.usd) if self._calls else (0, 0.0)

    @contextmanager
    def workspace(self, prefer: Sequence[str] = ()) -> Iterator["Workspace"]:
        """A thread that has one gets the same again, as a second would need its own checkout and set-up."""
        from dodo_flow.workspace.workspace import borrowed

        if (thread := threading.get_ident()) in self._in_use:
            yield self._in_use[thread]
            return
        with borrowed(self.repository, self.settings, self.cancel, prefer) as workspace:
            self._in_use[thread] = workspace
            try:
                yield workspace
            finally:
                del self._in_use[thread]

    def is_manual(self, name: str, role: str) -> bool:
        """Whether this work is left to a person, as no agent and no assistant is there to do it."""
        return not self.assistant and self.calls.is_manual(name, role)

    def require_approval(self, work: Target | Subject) -> None:
        """People edit while flow runs, so this is asked again before each command and each landing."""
        now, target = self.assess(), work.target if isinstance(work, Subject) else work
        if any(name not in now.targets for name in work.predecessors) or (target and target.id not in now.targets):
            raise WaitingError("The plan changed while flow was working", now.change.command("build"))
        for name in with_predecessors(now.targets, work.predecessors):
            if now.targets[name].kind == "gate" and not now.is_approved(name):
                raise WaitingError(f"'{name}' does not hold for the plan as it is now", now.change.command("approve"))

    @cached_property
    def committer(self) -> str:
        """Who flow commits as. Ask early: it fails if flow could not commit."""
        lock = self.repository.prefix + Change.of(self.project.reread(), self.change).lock_path
        if self.repository.git.maybe("check-ignore", "--", lock):
            raise UsageError(f"git ignores {lock}, but receipts must be committed", "Remove the rule that ignores it.")
        return self.repository.identity()
