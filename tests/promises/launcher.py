"""Runs flow and traces each step that changes anything, so that flow itself needs no crash points.

Usage: launcher.py TRACE FAULT STEP [ARGUMENT...]. The fault strikes just before step number STEP:
`kill` is a `kill -9`, `freeze` stops the process, `refuse` fails that one write for want of space,
`refuse-all` fails each from there on, and `fill:FOLDER` really fills the disk that holds FOLDER.
"""

import contextlib
import errno
import itertools
import json
import os
import signal
import sys
import threading
from pathlib import Path

from dodo_flow.__main__ import main

# The others only read, or add objects that nothing refers to yet.
GIT_WRITERS = {"checkout-index", "clean", "read-tree", "switch", "update-index", "update-ref"}


def step_for(event, arguments):
    match event, arguments:
        case "subprocess.Popen", (_, ["git", *words], _, env):
            verb = next(word for word in words if not word.startswith("-") and "=" not in word)
            is_scratch = Path(env.get("GIT_INDEX_FILE", "")).parent.name.startswith("flow-")
            return ("git", verb) if verb in GIT_WRITERS and not is_scratch else None
        case "subprocess.Popen", (_, _, _, {"FLOW_TARGET": target, "FLOW_ROLE": role}):
            return "call", f"{target} {role}"
        case "subprocess.Popen", (_, argv, *_):
            return "run", str(argv[-1])
        case "os.rename", (_, path, *_):
            return "replace", str(path)
        case "os.remove", (path, -1) if os.path.lexists(path):
            return "remove", str(path)
        case "open", (str() | os.PathLike() as path, _, flags) if flags & os.O_TRUNC and not os.path.isdir(path):
            return "write", str(path)
        case "open", (str() | os.PathLike() as path, *_) if "/writers/" in str(path):
            return "lock", str(path)
        case "sqlite3.connect", (path,) if path != ":memory:":
            return "database", str(path)
    return None


def fill(folder):
    ballast = os.open(os.path.join(folder, "ballast"), os.O_WRONLY | os.O_CREAT)
    with contextlib.suppress(OSError):
        while True:
            os.write(ballast, bytes(1 << 16))
    os.close(ballast)


def watch(trace, fault, at):
    numbers = itertools.count()

    def on_event(event, arguments):
        if (step := step_for(event, arguments)) is None:
            return
        number = next(numbers)
        if number == at and fault in ("kill", "freeze"):
            os.kill(os.getpid(), signal.SIGKILL if fault == "kill" else signal.SIGSTOP)
        if number == at and fault.startswith("fill:"):
            fill(fault.removeprefix("fill:"))
        is_refused = (fault == "refuse" and number == at) or (fault == "refuse-all" and number >= at)
        if is_refused and step[0] in ("write", "replace"):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), step[1])
        os.write(trace, json.dumps([threading.get_ident(), *step]).encode() + b"\n")

    sys.addaudithook(on_event)


if __name__ == "__main__":
    sys.dont_write_bytecode = True
    watch(os.open(sys.argv[1], os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND), sys.argv[2], int(sys.argv[3]))
    del sys.argv[1:4]
    main()
