"""A user's session with the installed flow in one tree, and what each step of it cost."""

import contextlib
import itertools
import json
import os
import pty
import select
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from benchmarks.commands import FLOW, SOURCE

AGENT = [sys.executable, "-S", str(SOURCE / "tests/support/agent.py")]
WAITING = (3,)
_PATIENCE_SECONDS = 120
_PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: int = 0


class Session:
    """A step that does not end as expected is an error, since a refusal would pass for a fast answer."""

    def __init__(self, root: Path, home: Path) -> None:
        self.root = root
        self.home = home
        self.costs: dict[str, Cost] = {}
        home.mkdir()
        (home / ".gitconfig").write_text("[user]\nname = Benchmark\nemail = benchmark@example.invalid\n")
        self.env = {
            "HOME": str(home),
            "TMPDIR": str(home),
            "FLOW_TEST_AGENT": str(home),
            "PATH": os.pathsep.join([str(home / "bin"), str(Path(FLOW).parent), os.environ["PATH"]]),
            "LANG": "C.UTF-8",
            "TERM": "xterm",
            "GIT_CONFIG_NOSYSTEM": "1",
        }

    def run(self, line: str) -> str:
        """A shell command that only prepares for a step."""
        done = subprocess.run(line, shell=True, cwd=self.root, env=self.env, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"`{line}` exited {done.returncode} in {self.root.name}:\n{done.stdout}{done.stderr}")
        return done.stdout

    def commit(self, message: str) -> None:
        self.run(f"git add -A && git commit -q --allow-empty -m {shlex.quote(message)}")

    def write(self, path: str, text: str) -> None:
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def replace(self, path: str, old: str, new: str) -> None:
        self.write(path, (self.root / path).read_text().replace(old, new, 1))

    @contextlib.contextmanager
    def scripted(self, script: str) -> Iterator[None]:
        """The agent runs this before its usual work, or with `done = True` in place of that work."""
        (self.home / "script.py").write_text(script)
        yield
        (self.home / "script.py").unlink()

    def time(self, line: str, note: str = "", *, exits: tuple[int, ...] = (0,), **names: object) -> str:
        """`flow LINE`, as a whole process. `names` fill in the words that differ from tree to tree."""
        arguments = [str(names.get(word, word)) for word in shlex.split(line)]
        with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
            started = time.perf_counter()
            child = self._start(arguments, stdin=subprocess.DEVNULL, stdout=output, stderr=errors)
            cpu, megabytes = _reap(child)
            self.costs[_title(f"flow {line}", note)] = Cost(time.perf_counter() - started, cpu, megabytes)
            output.seek(0)
            errors.seek(0)
            said, complaint = output.read(), errors.read()
        if child.returncode not in exits or "This is a bug" in complaint:
            raise RuntimeError(f"`flow {line}` exited {child.returncode} in {self.root.name}:\n{said}{complaint}")
        return said

    def time_until(self, line: str, words: str, note: str) -> None:
        """For a command that stays: on a terminal, until it has shown `words`."""
        screen, terminal = pty.openpty()
        shown = bytearray()

        def has_shown() -> bool:
            while select.select([screen], [], [], 0)[0]:
                shown.extend(os.read(screen, 1 << 16))
            return words.encode() in shown

        try:
            with self.server(line, stdin=terminal, stdout=terminal, stderr=terminal) as server:
                server.wait_for(has_shown)
                server.time_so_far(note)
        finally:
            os.close(screen)
            os.close(terminal)

    @contextlib.contextmanager
    def server(self, line: str, **streams: int) -> Iterator["Server"]:
        """Its peak memory is known only once it ends, and is then given to each step that it served."""
        with (
            tempfile.TemporaryFile("w+") as errors,
            self._start(shlex.split(line), **(streams or _PIPES | {"stderr": errors.fileno()})) as child,
        ):
            server = Server(child, line)
            try:
                yield server
            except Exception as error:
                errors.seek(0)
                error.add_note(errors.read())
                raise
            finally:
                child.terminate()
            _, peak = _reap(child)
        self.costs |= {title: cost._replace(megabytes=peak) for title, cost in server.costs.items()}

    def _start(self, arguments: list[str], **streams: Any) -> subprocess.Popen[str]:
        return subprocess.Popen([FLOW, *arguments], cwd=self.root, env=self.env, text=True, **streams)


class Server:
    """A command that stays. The CPU time of a step is the server's."""

    def __init__(self, process: subprocess.Popen[str], line: str) -> None:
        self.costs: dict[str, Cost] = {}
        self._process = process
        self._name = f"flow {line}"
        self._started = time.perf_counter()
        self._ids = itertools.count(1)

    def time_so_far(self, note: str) -> None:
        self.costs[_title(self._name, note)] = Cost(time.perf_counter() - self._started, _cpu_of(self._process))

    def time(self, name: str, ask: Callable[[], object], note: str = "") -> None:
        used, started = _cpu_of(self._process), time.perf_counter()
        ask()
        self.costs[_title(name, note)] = Cost(time.perf_counter() - started, _cpu_of(self._process) - used)

    def wait_for(self, condition: Callable[[], object], pause: float = 0.01) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not condition():
            if self._process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"`{self._name}` ended, or took too long")
            time.sleep(pause)

    def next_line(self) -> str:
        assert self._process.stdout
        return self._process.stdout.readline()

    def notify(self, method: str, **fields: object) -> None:
        """JSON-RPC by hand: a child's peak memory starts at its parent's, so this process must not load an SDK."""
        assert self._process.stdin
        print(json.dumps({"jsonrpc": "2.0", "method": method, **fields}), file=self._process.stdin, flush=True)

    def call(self, method: str, **params: object) -> dict[str, Any]:
        self.notify(method, id=next(self._ids), params=params)
        answer = json.loads(self.next_line())
        if "error" in answer or answer["result"].get("isError"):
            raise RuntimeError(f"{method} {params} was refused: {answer}")
        return answer["result"]


def _title(name: str, note: str) -> str:
    return f"`{name}`, {note}" if note else f"`{name}`"


def _cpu_of(child: subprocess.Popen[str]) -> float:
    used = psutil.Process(child.pid).cpu_times()
    return used.user + used.system + used.children_user + used.children_system


def _reap(child: subprocess.Popen[str]) -> tuple[float, int]:
    """CPU seconds and peak megabytes, its own children included."""
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024
