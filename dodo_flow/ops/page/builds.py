"""`flow build` for a change that is on show: where its files are, in a process of its own, and merging nothing."""

import threading

from dodo_flow.base.errors import CancelledError, Exit, FlowError
from dodo_flow.base.events import Event, Listener
from dodo_flow.graph.change import Change
from dodo_flow.queue.worktree_build import run_flow


class Builds:
    """The page's builds. Each ends with one `finished` event, however it ends, and none outlives this process."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._lock = threading.Lock()
        self._cancels: dict[str, threading.Event] = {}

    def is_running(self, name: str) -> bool:
        return name in self._cancels

    def start(self, change: Change, *, again: str | None = None) -> None:
        """Start a build. With `again`, it goes only as far as that target, which gets new attempts."""
        options = ["--always-make", "--", again] if again else []
        with self._lock:
            if self.is_running(change.id):
                raise FlowError(f"{change.id} is being built already", "Wait for that, or stop it.")
            self._cancels[change.id] = threading.Event()
        self._listener(Event("note", change.id, "", "The build has started."))
        threading.Thread(target=self._build, args=[change, options], daemon=True).start()

    def stop(self, name: str) -> None:
        if cancel := self._cancels.get(name):
            cancel.set()

    def stop_all(self) -> list[str]:
        """Stop every build, and return the changes that were being built."""
        with self._lock:
            names = list(self._cancels)
        for name in names:
            self.stop(name)
        return names

    def _build(self, change: Change, options: list[str]) -> None:
        has_finished, status, cause = False, int(Exit.FAILED), ""

        def hear(event: Event) -> None:
            nonlocal has_finished
            has_finished = event.kind == "finished"
            if not has_finished:
                self._listener(event)

        try:
            arguments = ["dodo_flow", "build", "--json", f"--change={change.id}", *options]
            done = run_flow(arguments, change.project.root, self._cancels[change.id], hear)
            status, cause = done.exit_code, "" if has_finished else done.stderr.strip()
        except CancelledError:
            status = int(Exit.INTERRUPTED)
        except (FlowError, OSError) as error:
            cause = str(error)
        finally:
            # First, so that whoever hears of the end can start the next.
            with self._lock:
                del self._cancels[change.id]
            if cause:
                self._listener(Event("failed", change.id, "", cause))
            self._listener(Event("finished", change.id, "", exit=status))
