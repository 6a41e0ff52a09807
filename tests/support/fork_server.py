"""Runs `flow` as a fork of a process that has done flow's imports and nothing else, since imports are most of a start.

The server never runs a command itself, so no run leaves anything for the next. Forks do share one hash seed, and never
meet an import for the first time. Real starts cover both: see `Project.flow`.
"""

import atexit
import contextlib
import gc
import importlib
import json
import os
import pkgutil
import runpy
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

# The server's whole environment. Tests look for stray processes by their variables, so it holds none of a test's.
_ENVIRONMENT = {"LANG": "C.UTF-8"}
_READ_AT_START = ("PYTHON", "LANG", "LC_", "TZ")
# Few commands need these, and each would make every fork dearer.
_LEFT_UNLOADED = ("acp", "coloraide", "distributed", "litestar", "mcp", "textual", "uvicorn")


def can_fork(env):
    """Whether a Python that was started with `env` would be set up as the server is."""
    return {name: value for name, value in env.items() if name.startswith(_READ_AT_START)} == _ENVIRONMENT


class ForkServer:
    """The tests' end. The server starts on first use and ends with this process. Threads may share it."""

    def __init__(self):
        self._lock = threading.Lock()
        self._requests = None

    def run(self, argv, *, cwd, env, input, timeout):
        """What `subprocess.run` gives with `capture_output` and `text`, for a Python script at `argv[0]`."""
        argv = list(map(os.fsdecode, argv))
        env = {name: os.fsdecode(value) for name, value in env.items()}
        (stdin, feed), (stdout, out), (stderr, err) = os.pipe(), os.pipe(), os.pipe()
        ours, theirs = socket.socketpair()
        self._hand_over([theirs.detach(), stdin, out, err])
        with ours, ours.makefile("rw") as channel, ThreadPoolExecutor() as pool:
            ours.settimeout(timeout)
            print(json.dumps([argv, os.path.abspath(cwd), env]), file=channel, flush=True)
            pid = int(channel.readline())
            pool.submit(_write, feed, input)
            streams = pool.map(_read, [stdout, stderr])
            try:
                status = int(channel.readline())
            except BaseException:
                os.kill(pid, signal.SIGKILL)
                raise
            return subprocess.CompletedProcess(argv, status, *streams)

    def _hand_over(self, descriptors):
        with self._lock:
            self._requests = self._requests or _start()
            socket.send_fds(self._requests, [b"."], descriptors)
        for descriptor in descriptors:
            os.close(descriptor)


def _start():
    ours, theirs = socket.socketpair()
    with theirs:
        # Python sets up its streams by their kind, and treats a socket as it does the pipes that a fork is given.
        server = subprocess.Popen(
            [sys.executable, "-P", __file__], cwd="/", env=_ENVIRONMENT, stdin=theirs, stdout=theirs, stderr=theirs
        )
    atexit.register(server.wait)
    atexit.register(ours.shutdown, socket.SHUT_WR)
    return ours


def _write(descriptor, text):
    with contextlib.suppress(BrokenPipeError), open(descriptor, "w") as stream:
        stream.write(text)


def _read(descriptor):
    with open(descriptor) as stream:
        return stream.read()


def _import_flow():
    gc.disable()
    sys.modules.update(dict.fromkeys(_LEFT_UNLOADED))
    for module in pkgutil.walk_packages(importlib.import_module("dodo_flow").__path__, "dodo_flow."):
        # A probe acts on import. A module that fails here fails again in the command that needs it.
        if ".probes" not in module.name:
            with contextlib.suppress(Exception):
                importlib.import_module(module.name)
    for name in _LEFT_UNLOADED:
        del sys.modules[name]
    gc.freeze()
    gc.enable()


def _serve():
    """Fork for each request. Returns only in a fork, with the request's descriptors."""
    with socket.socket(fileno=os.dup(0)) as requests:
        while descriptors := socket.recv_fds(requests, 1, 4)[1]:
            if not os.fork():
                return descriptors
            for descriptor in descriptors:
                os.close(descriptor)
            with contextlib.suppress(ChildProcessError):
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    os._exit(0)


def _become_command(connection, *streams):
    """Fork again. The parent reports the child's id and exit status, and only the child returns."""
    with socket.socket(fileno=connection) as client, client.makefile("rw") as channel:
        sys.argv, cwd, env = json.loads(channel.readline())
        if pid := os.fork():
            try:
                for descriptor in streams:
                    os.close(descriptor)
                print(pid, file=channel, flush=True)
                print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), file=channel, flush=True)
            finally:
                os._exit(0)
    for number, descriptor in enumerate(streams):
        os.dup2(descriptor, number)
        os.close(descriptor)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)


def _exit_at_once(statuses):
    """Skip Python's last step, freeing every module, which copies the server's pages and doubles a short run's cost."""
    for status in statuses:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)


def _main():
    statuses = []
    atexit.register(_exit_at_once, statuses)  # The first to be registered is the last to run.
    _import_flow()
    _become_command(*_serve())
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as ending:
        if isinstance(ending.code, int):
            statuses.append(ending.code)
        raise


if __name__ == "__main__":
    _main()
