"""`flow watch`: one loop that sleeps until a file changes, a person speaks, a build ends or a build is due."""

import queue
import time
from collections.abc import Callable
from concurrent import futures
from enum import Enum, auto

from dodo_flow.agents.choice import named
from dodo_flow.base.errors import FlowError
from dodo_flow.base.events import Event
from dodo_flow.base.layout import CHANGES, LOCK
from dodo_flow.base.user_folders import outside_settings_files
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.ops.check.changes import refuse_unknown
from dodo_flow.ops.watch.build import BackgroundBuild
from dodo_flow.ops.watch.change import WatchedChange, WatchNotice, WatchRequest
from dodo_flow.ops.watch.files import FileWatcher
from dodo_flow.ops.watch.reads import Reads, RecordedCheckout, places
from dodo_flow.ops.watch.specs import WatchedSpecs

# A save is several steps, between which the file is empty or absent.
_SAVE_SECONDS = 0.03


class _Signal(Enum):
    GO = auto()
    STOP = auto()
    BUILD_ENDED = auto()
    LOOK_AGAIN = auto()


class Watcher:
    """Watches changes, and builds them one at a time. `go` and `stop` may be called from any thread."""

    def __init__(self, project: Project, request: WatchRequest, tell: Callable[[WatchNotice | Event], None]) -> None:
        _refuse_bad_usage(project, request)
        self._root = project.root
        self._repository = project.repository
        self._request = request
        self._tell = tell
        self._inbox: queue.SimpleQueue[str | _Signal] = queue.SimpleQueue()
        self._active_at_start = project.change_ids()
        self._changes: dict[str, WatchedChange] = {}
        self._specs = WatchedSpecs(project.root, tell)
        self._reads = Reads()
        outside = (file.absolute() for file in outside_settings_files() if file.parent.is_dir())
        self._outside_settings = Reads(places(outside))
        self._pause = ""
        self._position = self._position_now()
        self._is_announced = False
        self._build: BackgroundBuild | None = None

    @property
    def has_several(self) -> bool:
        return len(self._changes) > 1

    def go(self) -> None:
        self._inbox.put(_Signal.GO)

    def stop(self) -> None:
        self._inbox.put(_Signal.STOP)

    def run(self) -> None:
        with FileWatcher(self._root, self._inbox.put, poll=self._request.poll) as file_watcher:
            try:
                messages: set[str | _Signal] = {_Signal.LOOK_AGAIN}
                while _Signal.STOP not in messages:
                    self._respond(messages, file_watcher)
                    messages = self._next_messages()
            finally:
                if self._build:
                    self._build.call_off()
                    futures.wait([self._build.outcome])
                self._follow_branch()
                for change in self._changes.values():
                    change.end()

    def _next_messages(self) -> set[str | _Signal]:
        due = self._first_due()
        try:
            first = self._inbox.get(timeout=max(due[0] - time.monotonic(), 0) if due else None)
        except queue.Empty:
            return set()
        if isinstance(first, str):
            time.sleep(_SAVE_SECONDS)
        return {first, *(self._inbox.get() for _ in range(self._inbox.qsize()))}

    def _respond(self, messages: set[str | _Signal], file_watcher: FileWatcher) -> None:
        paths = [each for each in messages if isinstance(each, str)]
        ended = self._end_build() if _Signal.BUILD_ENDED in messages else None
        everything = _Signal.LOOK_AGAIN in messages
        if everything or any(map(self._reads.include, paths)):
            was_paused = bool(self._pause)
            self._find_changes()
            everything = (
                self._follow_branch() or everything or was_paused or any(map(self._outside_settings.include, paths))
            )
        for name, change in {} if self._pause else self._changes.items():
            if everything or name == ended or change.may_differ_after(paths):
                change.look(self._build if self._build and self._build.change == name else None)
        if not self._pause and not self._request.change and (everything or any(map(self._specs.reads.include, paths))):
            self._specs.look()
        reads = [self._reads, self._specs.reads, *(each.sight.reads for each in self._changes.values())]
        if file_watcher.cover(reads, paths):
            self._inbox.put(_Signal.LOOK_AGAIN)
        elif not self._is_announced:
            self._announce()
        if _Signal.GO in messages and not self._request.status_only and not self._build:
            is_idle = self._first_due() is None
            for change in self._changes.values():
                change.hurry(try_again=is_idle)
        if (due := self._first_due()) and due[0] <= time.monotonic():
            self._start_build(self._changes[due[1]])

    def _find_changes(self) -> None:
        """Find which changes there are to watch, and whether anything holds up all of them."""
        tree = RecordedCheckout(self._root)
        operation = self._repository and self._repository.operation()
        pause = f"a git {operation} is under way" if operation else ""
        try:
            names = self._names_in(Project(self._root, tree))
        except FlowError as error:
            names, pause = list(self._changes), pause or str(error)
        reads = tree.reads()
        self._reads = Reads(
            reads.files | self._outside_settings.files,
            reads.trees,
            reads.listings | places([self._repository.git_dir] if self._repository else []),
        )
        if pause != self._pause:
            self._tell(WatchNotice("paused", pause) if pause else WatchNotice("resumed", "watching again"))
        self._pause = pause
        if self._build and (operation or self._build.change not in names):
            self._build.call_off()
        if not pause and names != list(self._changes):
            self._changes = {name: self._changes.get(name) or self._take_on(name) for name in names}
            self._is_announced = False

    def _follow_branch(self) -> bool:
        """After a switch, adopt afresh: what was adopted on one branch says nothing of another's documents."""
        (old_branch, old_head), (branch, head) = self._position, self._position_now()
        self._position = (branch, head)
        has_switched = head != old_head and (branch != old_branch or branch == "HEAD")
        for change in self._changes.values() if has_switched else ():
            change.adopted.receipts = {}
            change.adopt()
        return has_switched

    def _position_now(self) -> tuple[str, str | None]:
        if self._repository is None or self._request.status_only:
            return "", None
        return self._repository.branch(), self._repository.git.maybe("rev-parse", "--quiet", "--verify", "HEAD")

    def _names_in(self, project: Project) -> list[str]:
        ids = project.change_ids()
        if self._request.change:
            return [name for name in ids if name == self._request.change]
        # An unmanaged change that is merely left over when others are archived was never asked for.
        if len(ids) == 1 and ids == self._active_at_start:
            return ids
        adopted = {name for name, change in self._changes.items() if change.adopted.receipts}
        return [name for name in ids if project.tree.read(f"{CHANGES}/{name}/{LOCK}") is not None or name in adopted]

    def _take_on(self, name: str) -> WatchedChange:
        change = WatchedChange(self._root, name, self._request, self._tell)
        if not self._request.status_only:
            change.adopt()
        return change

    def _announce(self) -> None:
        nothing = "no change yet: start one with `flow new`, or name an unmanaged one with -c"
        self._tell(WatchNotice("watching", ", ".join(self._changes) or nothing))
        self._is_announced = True

    def _first_due(self) -> tuple[float, str] | None:
        if self._build or self._pause:
            return None
        return min(((each.due, name) for name, each in self._changes.items() if each.due is not None), default=None)

    def _start_build(self, change: WatchedChange) -> None:
        if (assessment := change.sight.assessment) and (options := change.options()):
            self._build = BackgroundBuild(
                assessment.change, change.adopted, options, self._tell, lambda: self._inbox.put(_Signal.BUILD_ENDED)
            )

    def _end_build(self) -> str:
        build, self._build = self._build, None
        assert build is not None
        if change := self._changes.get(build.change):
            change.build_ended(build)
        return build.change


def _refuse_bad_usage(project: Project, request: WatchRequest) -> None:
    """Refuse once, at the start, what would otherwise go wrong at every save."""
    ids = [Change.of(project, request.change).id] if request.change else project.change_ids()
    if not request.status_only:
        project.require_repository().head()
    if request.build.choice and request.build.choice.agent:
        named(project.settings, request.build.choice.agent)
    refuse_unknown(project, ids, request.build.targets)
