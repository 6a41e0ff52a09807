"""git's batch commands, kept running so that a question costs a line on a pipe and not a process."""

import contextlib
import subprocess
import threading
from collections.abc import Callable, Iterator
from io import BytesIO
from typing import IO, Protocol, TypeVar

Answer = TypeVar("Answer")
Arguments = tuple[str, ...]


class _Git(Protocol):
    def __call__(self, *arguments: str, stdin: bytes = b"") -> bytes: ...

    def start(self, *arguments: str) -> "subprocess.Popen[bytes]": ...


class Batches:
    """Outside `kept()` each question starts a process, so no process outlives the work that needed it."""

    def __init__(self, git: _Git) -> None:
        self._git = git
        self._lock = threading.Lock()
        self._keepers = 0
        self._running: dict[Arguments, subprocess.Popen[bytes]] = {}
        self._settings: dict[Arguments, bytes] = {}

    @contextlib.contextmanager
    def kept(self) -> Iterator[None]:
        """Keep each command running from its first use until the last such block ends, in any thread."""
        with self._lock:
            self._keepers += 1
        try:
            yield
        finally:
            with self._lock:
                self._keepers -= 1
                if not self._keepers:
                    self._settings.clear()
                    for arguments in list(self._running):
                        self._stop(arguments)

    def ask(self, arguments: Arguments, request: bytes, read: Callable[[IO[bytes]], Answer]) -> Answer:
        """One answer of a batch command. `read` takes exactly that answer, or raises `EOFError`."""
        with self._lock:
            if self._keepers:
                # A command that has died is run again below, which gives the answer or else git's own message.
                with contextlib.suppress(BrokenPipeError, EOFError):
                    return self._ask_running(arguments, request, read)
        return read(BytesIO(self._git(*arguments, stdin=request)))

    def once(self, *arguments: str) -> bytes:
        """The output of a command that reads settings. Like `flow.yaml`, they are read once for a build."""
        with self._lock:
            output = self._settings[arguments] if arguments in self._settings else self._git(*arguments)
            if self._keepers:
                self._settings[arguments] = output
            return output

    def _ask_running(self, arguments: Arguments, request: bytes, read: Callable[[IO[bytes]], Answer]) -> Answer:
        if arguments not in self._running:
            self._running[arguments] = self._git.start(*arguments)
        child = self._running[arguments]
        assert child.stdin
        assert child.stdout
        try:
            child.stdin.write(request)
            child.stdin.flush()
            return read(child.stdout)
        except BaseException:
            self._stop(arguments)  # Or the rest of this answer would be taken for the next.
            raise

    def _stop(self, arguments: Arguments) -> None:
        """Leaving a `Popen` closes its pipes, which ends a batch command, and then waits for it."""
        with contextlib.suppress(BrokenPipeError), self._running.pop(arguments):
            pass
