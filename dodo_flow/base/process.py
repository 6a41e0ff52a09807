"""Child processes. Every program that flow starts is started here."""

import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from subprocess import DEVNULL, PIPE
from threading import Event
from typing import IO, Literal

from msgspec import Struct

from dodo_flow.base.errors import CancelledError, UsageError

MAX_OUTPUT_BYTES = 64 * 1024 * 1024

Overrun = Literal["timeout", "silence", "output", "stopped"]

# What `git rev-parse --local-env-vars` lists, less the variables that carry configuration. git sets them for
# hooks, and they would point a child at the wrong repository.
_GIT_LOCATION_VARIABLES = frozenset(
    {
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_COMMON_DIR",
        "GIT_DIR",
        "GIT_GRAFT_FILE",
        "GIT_IMPLICIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_INTERNAL_SUPER_PREFIX",
        "GIT_NO_REPLACE_OBJECTS",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
        "GIT_REPLACE_REF_BASE",
        "GIT_SHALLOW_FILE",
        "GIT_WORK_TREE",
    }
)
_NEVER_STARTED = -signal.SIGINT
"""Ctrl-C reaches a child only in the instant before it has a session of its own."""
_POLL_SECONDS = 0.1
_LAST_CHANCE_SECONDS = 0.25


class Finished(Struct):
    exit_code: int
    stdout: str
    stderr: str
    seconds: float
    overrun: Overrun | None = None


def child_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _GIT_LOCATION_VARIABLES}


def capture(
    argv: Sequence[str], *, cwd: Path, env: Mapping[str, str], stdin: bytes = b"", terminal: bool = False
) -> subprocess.CompletedProcess[bytes]:
    """Run a short, trusted program such as git.

    It gets a session of its own, so that Ctrl-C cannot stop it halfway and leave its lock files behind.
    `terminal` is for a program that may have to ask for a passphrase.
    """
    with start(argv, cwd=cwd, env=env, stderr=PIPE, terminal=terminal) as child:
        stdout, stderr = child.communicate(stdin)
    return subprocess.CompletedProcess(argv, child.returncode, stdout, stderr)


def start(
    argv: Sequence[str], *, cwd: Path, env: Mapping[str, str], stderr: int = DEVNULL, terminal: bool = False
) -> subprocess.Popen[bytes]:
    """Start a trusted program as `capture` does, for a caller that talks to it. It must end when its input does."""
    # Until it has its session, it would share a Ctrl-C with flow. It inherits this mask, and so never hears one.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [] if terminal else [signal.SIGINT])
    try:
        return subprocess.Popen(
            argv, cwd=cwd, env=env, stdin=PIPE, stdout=PIPE, stderr=stderr, start_new_session=not terminal
        )
    except FileNotFoundError as error:
        if error.filename != argv[0]:
            raise
        raise UsageError(f"'{argv[0]}' is not installed", "Install it, or put it on PATH.") from None
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def supervise(
    argv: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    timeout: float,
    cancel: Event,
    stdin: str = "",
    silence: float | None = None,
    listen: Callable[[str], bool] | None = None,
    in_bulk: bool = False,
) -> Finished:
    """Run an agent, a check or a hook. Neither it nor any descendant outlives this call, or flow.

    Its streams are files, not pipes, so that a descendant which holds them open can block nothing.
    `listen` is given each line of stdout as it comes, and answers whether the program may go on.
    With `in_bulk`, it is given all the new lines at once.
    """
    import socket
    from tempfile import TemporaryFile

    if cancel.is_set():
        raise CancelledError
    started = time.monotonic()
    ours, theirs = socket.socketpair()
    with ours, theirs, TemporaryFile() as given, TemporaryFile() as stdout, TemporaryFile() as stderr:
        given.write(stdin.encode(errors="replace"))
        given.seek(0)
        guardian = subprocess.Popen(
            [*_guardian_command(), str(theirs.fileno()), *argv],
            cwd=cwd,
            env={**env, "PWD": str(cwd)},
            stdin=given,
            stdout=stdout,
            stderr=stderr,
            pass_fds=[theirs.fileno()],
            start_new_session=True,
        )
        theirs.close()
        tail = _Tail(stdout, listen, in_bulk)
        try:
            overrun = _await_exit(ours.fileno(), (stdout, stderr), started + timeout, silence, cancel, tail)
        except CancelledError:
            # It may have done its work and be about to exit, and then that is worth keeping.
            _has_ended(ours.fileno(), _LAST_CHANCE_SECONDS)
            ours.close()
            if guardian.wait():
                raise
            overrun = None
        finally:
            ours.close()
            guardian.wait()
            tail.follow(to_the_end=True)
        if guardian.returncode == _NEVER_STARTED:
            raise CancelledError
        return Finished(guardian.returncode, _read(stdout), _read(stderr), time.monotonic() - started, overrun)


@cache
def _guardian_command() -> tuple[str, ...]:
    """The command that starts the guardian, isolated since the child's PYTHONPATH may lead to an agent's code."""
    from importlib.util import find_spec

    psutil = find_spec("psutil")
    if psutil is None or psutil.origin is None:
        raise UsageError("The package psutil is missing", "Install flow again.")
    libraries = Path(psutil.origin).parents[1]
    return sys.executable, "-I", "-S", str(Path(__file__).with_name("guardian.py")), str(libraries)


class _Tail:
    """Hands the lines of a growing file to a listener."""

    def __init__(self, stream: IO[bytes], listen: Callable[[str], bool] | None, in_bulk: bool) -> None:
        self._file = stream.fileno()
        self._listen = listen
        self._most_splits = 1 if in_bulk else -1
        self._offset = 0
        self._unfinished = b""

    def follow(self, *, to_the_end: bool = False) -> bool:
        """Give the listener the new lines, and return whether the listener lets the program go on."""
        if self._listen is None:
            return True
        # The child shares this file's position, so reading must not move it.
        size = min(os.fstat(self._file).st_size, MAX_OUTPUT_BYTES)
        new = os.pread(self._file, max(size - self._offset, 0), self._offset)
        self._offset += len(new)
        lines = (self._unfinished + new).rsplit(b"\n", self._most_splits)
        self._unfinished = b"" if to_the_end else lines.pop()
        answers = [self._listen(line.decode(errors="replace")) for line in lines if line]
        return all(answers)


def _await_exit(
    lifeline: int, streams: Sequence[IO[bytes]], deadline: float, silence: float | None, cancel: Event, tail: _Tail
) -> Overrun | None:
    size, last_heard = 0, time.monotonic()
    while not _has_ended(lifeline, _POLL_SECONDS):
        now = time.monotonic()
        if (grown := sum(os.fstat(stream.fileno()).st_size for stream in streams)) != size:
            size, last_heard = grown, now
            if not tail.follow():
                return "stopped"
        if cancel.is_set():
            raise CancelledError
        if now > deadline:
            return "timeout"
        if size > MAX_OUTPUT_BYTES:
            return "output"
        if silence is not None and now - last_heard > silence:
            return "silence"
    return None


def _has_ended(lifeline: int, within: float) -> bool:
    """Whether the guardian ends within these seconds. `select` would refuse a busy server's descriptors past 1023."""
    watched = select.poll()
    watched.register(lifeline, select.POLLIN)
    return bool(watched.poll(within * 1000))


def _read(stream: IO[bytes]) -> str:
    stream.seek(0)
    return stream.read(MAX_OUTPUT_BYTES).decode(errors="replace")
