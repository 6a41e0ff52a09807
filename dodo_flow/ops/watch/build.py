"""A build in the background, which is called off when a person changes what it is working from."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from dodo_flow.base.errors import FlowError
from dodo_flow.base.events import Event, Listener
from dodo_flow.engine.build import BuildOptions, BuildOutcome, build
from dodo_flow.graph.change import Change
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.ops.watch.adoption import Adoptions
from dodo_flow.ops.watch.sight import key_of


class BackgroundBuild:
    """A running build, with the files as they were when all was quiet and its own writes laid over them.

    Wherever the checkout differs from that, a person has been at work.
    """

    def __init__(
        self, quiet: Change, adopted: Adoptions, options: BuildOptions, listener: Listener, ended: Callable[[], None]
    ) -> None:
        self.change = quiet.id
        self.edited: str | None = None
        """The target whose files a person changed, if that is why this was called off."""
        self._quiet = quiet
        self._listener = listener
        self._cancel = threading.Event()
        self._lock = threading.Lock()
        self._written: dict[str, bytes | None] = {}
        self._running: set[str] = set()
        thread = ThreadPoolExecutor(1)
        self.outcome = thread.submit(self._run, adopted, options)
        self.outcome.add_done_callback(lambda _: ended())
        thread.shutdown(wait=False)

    @property
    def is_called_off(self) -> bool:
        return self._cancel.is_set()

    def call_off(self) -> None:
        self._cancel.set()

    def without_edits(self, now: Change) -> Assessment:
        """The change as it would be had nobody else touched it. The lock is always flow's."""
        lock = {now.lock_path: now.tree.read(now.lock_path)}
        return Assessment(self._quiet.with_files(self._written | lock))

    def compare_with(self, now: Assessment) -> None:
        """Call the build off if a running target's inputs were edited. Its outputs may be landing at this instant."""
        with self._lock:
            expected = self.without_edits(now.change)
            for name in self._running:
                if key_of(expected, name, Assessment.key) != key_of(now, name, Assessment.key):
                    self._give_way(name)

    def _run(self, adopted: Adoptions, options: BuildOptions) -> BuildOutcome:
        adopted.write(self._quiet)
        return build(self._quiet.project.reread(), self.change, options, self._hear, self._cancel)

    def _hear(self, event: Event) -> None:
        """Track an event. The engine waits for this, so a call on half-typed text is stopped before it is made."""
        with self._lock:
            try:
                if event.kind == "working" and event.target not in self._running:
                    self._note_start(event.target)
                elif event.kind in ("built", "restored"):
                    self._note_writes(event.target)
            except FlowError:
                self._give_way(event.target)
            if event.kind in ("built", "restored", "waiting", "failed"):
                self._running.discard(event.target)
        if not (self.is_called_off and event.kind == "working"):
            self._listener(event)

    def _note_start(self, name: str) -> None:
        self._running.add(name)
        now = Assessment(self._quiet.reread())
        if key_of(self.without_edits(now.change), name) != key_of(now, name):
            self._give_way(name)

    def _note_writes(self, name: str) -> None:
        now = self._quiet.reread()
        before = self.without_edits(now)
        for pattern in before.targets[name].outputs if name in before.targets else ():
            self._written |= dict.fromkeys(before.change.tree.glob(pattern))
            self._written |= {path: now.tree.read(path) for path in now.tree.glob(pattern)}

    def _give_way(self, name: str) -> None:
        self.edited = self.edited or name
        self.call_off()
