import os
import resource
import subprocess
import sys
from threading import Event

import pytest

from dodo_flow.base.process import supervise


def test_a_child_can_be_run_while_many_files_are_open(tmp_path):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= hard < 2048:
        pytest.skip("this machine allows too few open files")
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2048), hard))
    held = [os.open(os.devnull, os.O_RDONLY) for _ in range(1100)]
    try:
        done = supervise(["sh", "-c", "echo hi; exit 3"], cwd=tmp_path, env=os.environ, timeout=30, cancel=Event())
    finally:
        for descriptor in held:
            os.close(descriptor)
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
    assert (done.exit_code, done.stdout) == (3, "hi\n")


def test_ctrl_c_in_the_instant_that_a_child_starts_is_not_taken_for_its_failure(tmp_path):
    script = """
import os, signal, threading, time
from dodo_flow.base import errors, process
def press():
    while True:
        os.killpg(0, signal.SIGINT)
        time.sleep(0.0002)
signal.signal(signal.SIGINT, lambda *_: None)
threading.Thread(target=press, daemon=True).start()
print({process.capture(["true"], cwd=".", env=os.environ).returncode for _ in range(30)})
for _ in range(10):
    try:
        assert not process.supervise(["true"], cwd=".", env=os.environ, timeout=9, cancel=threading.Event()).exit_code
    except errors.CancelledError:
        pass
"""
    done = subprocess.run([sys.executable, "-c", script], start_new_session=True, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("{0}\n", "")


def test_a_signal_that_another_thread_receives_wakes_a_sleeping_command():
    program = """
import signal, threading
from dodo_flow.cli.progress import cancelled_by_signals
cancel = cancelled_by_signals()
threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
cancel.wait()
"""
    assert subprocess.run([sys.executable, "-c", program], timeout=30).returncode == 0


@pytest.mark.slow
def test_a_signal_that_comes_as_a_command_starts_to_wait_does_not_hang_it():
    program = """
import signal
from dodo_flow.cli.progress import cancelled_by_signals
cancel = cancelled_by_signals()
with cancel._cond:  # As in the first instant of cancel.wait().
    signal.raise_signal(signal.SIGINT)
cancel.wait()
"""
    assert subprocess.run([sys.executable, "-c", program], timeout=30).returncode == 0
