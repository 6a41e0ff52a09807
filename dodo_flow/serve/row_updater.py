"""Keeps each row's derived state, progress and cost up to date. It sleeps until a file or the owner has news."""

import contextlib
import queue
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import astuple

from dodo_flow.base.errors import FlowError
from dodo_flow.base.layout import CHANGES, OPENSPEC
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.activity import under_way
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.ops.client.messages import Row, Update
from dodo_flow.ops.views.status import summary_of
from dodo_flow.ops.watch.files import FileWatcher
from dodo_flow.ops.watch.reads import Reads, RecordedCheckout, places
from dodo_flow.queue import catalogue
from dodo_flow.queue.ledger import Amount
from dodo_flow.queue.parking import is_old_news
from dodo_flow.queue.state import ADMITTED, COMPLETED, PARKED
from dodo_flow.serve.hub import NO_TARGET, Hub, change_of
from dodo_flow.store.history import Call, History

# A save is several steps, and a build's news comes in bursts.
_GATHER_SECONDS = 0.05
# A build that is killed changes no file, so one that is under way is asked this often whether it lives.
_PULSE_SECONDS = 1.0
# Holding more paths than this against what each change read takes longer than reading every change again.
_MOST_PATHS_COMPARED = 100
_CLEARED_BY_A_COMMIT = ("plan", "checkout")
_UNREADABLE = {"state": "unreadable", "standing": "unreadable", "complete": False, **NO_TARGET}


class _ProjectOfRows(Project):
    """A project whose changes are the rows. If each change listed the folder, a new one would have all read again."""

    ids: list[str]

    def change_ids(self) -> list[str]:
        return self.ids


class RowUpdater:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._root = hub.owner.project.root
        self._local = hub.owner.project.local
        self._repository = hub.owner.project.require_repository()
        self._git_dir = self._repository.git_dir
        self._inbox: queue.SimpleQueue[str | Update | None] = queue.SimpleQueue()
        self._ended = threading.Event()
        self._project: _ProjectOfRows | FlowError
        self._ids: list[str] = []
        self._settings = Reads()
        self._reads: dict[str, Reads] = {}
        self._elsewhere: dict[str, Reads] = {}
        """The part of each change's reads that needs a watch of its own, which is seldom any."""
        self._seen: dict[str, tuple[str, str | None]] = {}
        """The phase and the worktree that each change had when it was read."""
        self._building: set[str] = set()

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        self._hub.listen(self._hear)
        thread = threading.Thread(target=self._run, daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._ended.set()
            self._inbox.put(None)
            thread.join()

    def _hear(self, update: Update) -> None:
        row = update.change
        is_news = update.event and update.event.kind != "output"
        if is_news or update.gone or (row and self._seen.get(row.id) != (row.phase, row.worktree)):
            self._inbox.put(update)

    def _run(self) -> None:
        self._local.notes_folder.mkdir(exist_ok=True)
        always = Reads(
            trees=places([self._root / OPENSPEC, self._local.notes_folder]),
            listings=places([self._root, self._local.path, self._git_dir]),
        )
        with FileWatcher(self._root, self._inbox.put, poll=False) as file_watcher:
            file_watcher.cover([always], [])
            self._read_settings()
            self._count_costs()
            due = {row.id for row in self._hub.state().changes}
            paths: list[str] = []
            while not self._ended.is_set():
                rows, was_alone = self._hub.state().changes, len(self._ids) < 2
                self._ids = [row.id for row in rows if row.phase != "merged"]
                # Advice names its change only where there are several.
                is_all_due = was_alone != (len(self._ids) < 2)
                for row in rows:
                    if (is_all_due or row.id in due) and not self._ended.is_set():
                        self._look_at(row)
                self._hub.has_looked.set()
                # What changed in a folder before its watch began went unheard, so those changes are read again.
                if file_watcher.cover([always, self._settings, *self._elsewhere.values()], paths):
                    paths = []
                else:
                    due, paths = self._await_news()

    def _await_news(self) -> tuple[set[str], list[str]]:
        first = None
        with contextlib.suppress(queue.Empty):
            first = self._inbox.get(timeout=_PULSE_SECONDS if self._building else None)
        time.sleep(_GATHER_SECONDS)
        news = [first, *(self._inbox.get() for _ in range(self._inbox.qsize()))]
        paths = list({each for each in news if isinstance(each, str)})
        due = self._touched_by(paths) | {
            name for name in self._building if not under_way(self._hub.owner.project, name)
        }
        for update in (each for each in news if isinstance(each, Update)):
            if update.gone:
                self._remember(update.gone, Reads())
                self._seen.pop(update.gone, None)
                self._building.discard(update.gone)
            due |= {update.change.id} if update.change else {update.event.change} if update.event else set()
        return due, paths

    def _touched_by(self, paths: list[str]) -> set[str]:
        local, notes = str(self._local.path.resolve()), f"{self._local.notes_folder.resolve()}/"
        git_dir = self._git_dir.resolve()
        if any(path.startswith(f"{local}/history") for path in paths):
            self._count_costs()
        due = {path.removeprefix(notes).partition("/")[0] for path in paths if path.startswith(notes)}
        # Whether checks still hold depends on the code, of which only git's word is heard.
        if f"{git_dir}/index" in paths:
            due |= {row.id for row in self._hub.state().changes if row.managed and row.tasks_done and not row.worktree}
        # A commit, or any file of the checkout, may be what a parked change waits for.
        if any(not path.startswith(f"{local}/") for path in paths):
            rows = self._hub.state().changes
            due |= {row.id for row in rows if row.blocker and row.blocker.on in _CLEARED_BY_A_COMMIT}
        paths = [path for path in paths if not path.startswith((f"{git_dir}/", f"{local}/"))]
        if len(paths) > _MOST_PATHS_COMPARED or any(map(self._settings.include, paths)):
            self._read_settings()
            return set(self._seen)
        return due | {name for name, reads in self._reads.items() if any(map(reads.include, paths))}

    def _read_settings(self) -> None:
        """Read the settings and schemas once, so that all changes share the workflows resolved from them."""
        tree = RecordedCheckout(self._root)
        tree.files(f"{OPENSPEC}/schemas")
        try:
            self._project = _ProjectOfRows(self._root, tree)
            self._project.local.create()
            _ = self._project.config
        except FlowError as error:
            self._project = error
        self._settings = tree.reads()

    def _look_at(self, row: Row) -> None:
        self._seen[row.id] = row.phase, row.worktree
        self._remember(row.id, Reads())
        self._building.discard(row.id)
        if row.phase in COMPLETED:
            return
        tree = RecordedCheckout(self._root)
        try:
            here = None if row.worktree else self._change(row.id, tree)
            assessment = Assessment(here if here and row.phase not in PARKED else change_of(row, self._root))
            self._show(assessment, row.revision + 1)
            if row.phase in PARKED and is_old_news(row, assessment, self._hub.owner.base, self._repository):
                self._hub.set_outdated(row)
                # A commit is all that such a change was waiting for, and no view has a button for one.
                if row.blocker and row.blocker.on in _CLEARED_BY_A_COMMIT:
                    self._hub.go_on(row.id)
        except Exception as error:  # One change that cannot be read hides no other.
            self._hub.derive(row.id, revision=row.revision + 1, error=str(error), **_UNREADABLE)
        # Watches are few, so a worktree gets one at most, and none while its engine tells of each step.
        if not row.worktree:
            self._remember(row.id, tree.reads())
        elif row.phase not in ADMITTED:
            folders = [root / CHANGES / row.id for root in (self._root, Path(row.worktree))]
            self._remember(row.id, Reads(trees=places(folders)))

    def _show(self, assessment: Assessment, revision: int) -> None:
        status = summary_of(assessment)
        if status.standing == "building":
            self._building.add(status.id)
        state = assessment[status.target] if status.target else None
        self._hub.derive(
            status.id,
            revision=revision,
            workflow=status.workflow,
            state=status.state,
            managed=status.managed,
            complete=status.complete,
            tasks_done=status.tasks.done,
            tasks_total=status.tasks.total,
            standing=status.standing,
            target=status.target,
            target_status=state.status if state else "",
            failure=state.failure.summary if state and state.failure else "",
            next=status.next,
            error="",
        )

    def _remember(self, name: str, reads: Reads) -> None:
        watched = f"{self._root / OPENSPEC}/"
        self._reads[name] = reads
        self._elsewhere[name] = Reads(
            *(frozenset(path for path in paths if not path.startswith(watched)) for paths in astuple(reads))
        )

    def _change(self, name: str, tree: RecordedCheckout) -> Change:
        if isinstance(self._project, FlowError):
            raise self._project.with_traceback(None)
        self._project.ids = self._ids
        project = self._project.seen_through(tree)
        return Change(project, name) if tree.files(f"{CHANGES}/{name}") else catalogue.read_change(project, name)

    def _count_costs(self) -> None:
        made: dict[str, list[Call]] = defaultdict(list)
        with contextlib.suppress(FlowError):
            for call in History(self._local.path).calls():
                if call.counted and not call.retired:
                    made[call.change].append(call)
        for name, calls in made.items():
            spent, unpriced = Amount.of(calls), sum(call.usd is None for call in calls)
            self._hub.derive(name, calls=spent.calls, usd=spent.usd, unpriced_calls=unpriced)
