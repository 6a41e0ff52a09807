"""Runs one program, and ends it and all its descendants when it exits or when flow goes away.

Usage: guardian.py PSUTIL_FOLDER LIFELINE_FD PROGRAM [ARGUMENT...]. The kernel closes flow's end of the lifeline
even after a `kill -9`. This file is run as a script, once for each child, so it imports as little as it can.
"""

import contextlib
import os
import select
import signal
import sys

# A shell command for what a signal cannot reach. It is run if the program does not end by itself.
CLEAN_UP_VARIABLE = "FLOW_GUARDIAN_CLEAN_UP"
# Seconds for which the program alone is asked to end, so that it can end its own children in good order.
PATIENCE_VARIABLE = "FLOW_GUARDIAN_PATIENCE"

_PR_SET_CHILD_SUBREAPER = 36
_GRACE_SECONDS = 2
_NOT_FOUND = 127


def main(lifeline: int, argv: list[str]) -> int:
    os.set_inheritable(lifeline, False)
    clean_up = os.environ.pop(CLEAN_UP_VARIABLE, None)
    patience = float(os.environ.pop(PATIENCE_VARIABLE, 0))
    _adopt_orphans()
    wakeups, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    for number in (signal.SIGCHLD, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    try:
        # Python ignores these two signals, and a child would inherit that.
        child = os.posix_spawnp(argv[0], argv, os.environ, setpgroup=0, setsigdef=[signal.SIGPIPE, signal.SIGXFSZ])
    except OSError as error:
        print(f"{argv[0]}: {error.strerror}", file=sys.stderr)
        return _NOT_FOUND

    watched = select.poll()
    for descriptor in (lifeline, wakeups):
        watched.register(descriptor, select.POLLIN)
    exit_code = None
    while exit_code is None:
        is_told_to_end = lifeline in dict(watched.poll()) or signal.SIGTERM in os.read(wakeups, 4096)
        exit_code = _reap().get(child)
        if is_told_to_end:
            break
    if patience and exit_code is None:
        _ask_to_end(child, patience)
    if clean_up and (exit_code is None or exit_code > 128):
        os.system(f"{clean_up} >/dev/null 2>&1")
    _end_descendants(child)
    return 128 + signal.SIGTERM if exit_code is None else exit_code


def _adopt_orphans() -> None:
    """On Linux, keep even a daemon as our descendant. Agents start their shell tools in new process groups."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _reap() -> dict[int, int]:
    """The exit status, as a shell would give it, of each child that has ended."""
    ended = {}
    with contextlib.suppress(ChildProcessError):
        while (result := os.waitpid(-1, os.WNOHANG))[0]:
            code = os.waitstatus_to_exitcode(result[1])
            ended[result[0]] = code if code >= 0 else 128 - code
    return ended


def _has_children() -> bool:
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return False
    return True


def _ask_to_end(child: int, patience: float) -> None:
    os.kill(child, signal.SIGTERM)
    import psutil

    psutil.wait_procs([psutil.Process(child)], timeout=patience)


def _end_descendants(group: int) -> None:
    number = signal.SIGTERM
    while _has_children():
        import psutil

        descendants = psutil.Process().children(recursive=True)
        for descendant in descendants:
            with contextlib.suppress(psutil.Error):
                descendant.send_signal(number)
        psutil.wait_procs(descendants, timeout=_GRACE_SECONDS)
        number = signal.SIGKILL
    # Where orphans cannot be adopted, those that stayed in the program's group are still within reach.
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


if __name__ == "__main__":
    sys.path.append(sys.argv[1])
    os._exit(main(int(sys.argv[2]), sys.argv[3:]))
