"""`flow build` for a change that is on show: where its files are, in a process of its own, and merging nothing."""

import threading

from dodo_flow.base.errors import CancelledError, Exit, FlowError
from dodo_flow.base.events import Event, Listener
from dodo_flow.graph.change import Change
from dodo_flow.queue.bench import run_flow


class Builds:
    """Each ends with one `finished` event, however it ends, and none outlives this process."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._lock = threading.Lock()
        self._cancels: dict[str, threading.Event] = {}

    def is_running(self, name: str) -> bool:
        return name in self._cancels

    def start(self, change: Change) -> None:
        with self._lock:
            if self.is_running(change.id):
                raise FlowError(f"{change.id} is being built already", "Wait for that, or stop it.")
            self._cancels[change.id] = threading.Event()
        self._listener(Event("note", change.id, "", "The build has started."))
        threading.Thread(target=self._build, args=[change], daemon=True).start()

    def stop(self, name: str) -> None:
        if cancel := self._cancels.get(name):
            cancel.set()

    def _build(self, change: Change) -> None:
        endings: list[Event] = []

        def hear(event: Event) -> None:
            (endings.append if event.kind == "finished" else self._listener)(event)

        message, status = "", int(Exit.FAILED)
        try:
            arguments = ["dodo_flow", "build", "--json", f"--change={change.id}"]
            done = run_flow(arguments, change.project.root, self._cancels[change.id], hear)
            message, status = done.stderr.strip(), done.exit_code
        except (FlowError, OSError) as error:
            message, status = str(error), Exit.INTERRUPTED if isinstance(error, CancelledError) else Exit.FAILED
        finally:
            del self._cancels[change.id]
            self._listener(endings[-1] if endings else Event("finished", change.id, "", message, int(status)))
