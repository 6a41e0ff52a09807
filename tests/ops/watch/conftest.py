import queue
import signal
import subprocess
import threading
import time

import pytest

from tests.support.project import FLOW


class Watch:
    """A running `flow watch`, with its output read line by line."""

    def __init__(self, project, arguments):
        self.process = subprocess.Popen(
            [FLOW, "watch", *arguments],
            cwd=project.root,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.lines = []
        self._unread = queue.SimpleQueue()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        for line in self.process.stdout:
            self.lines.append(" ".join(line.split()))
            self._unread.put(self.lines[-1])
        self._unread.put(None)

    def expect(self, text):
        """The next line that holds `text`."""
        deadline = time.monotonic() + 40
        while True:
            try:
                line = self._unread.get(timeout=max(deadline - time.monotonic(), 0))
            except queue.Empty:
                line = None
            assert line is not None, "\n".join([f"No line has {text!r}:", *self.lines])
            if text in line:
                return line

    def said(self, text):
        return [line for line in self.lines if text in line]

    def enter(self):
        self.process.stdin.write("\n")
        self.process.stdin.flush()

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        try:
            self.process.wait(20)
        finally:
            self.process.kill()
        self._reader.join()
        assert self.process.returncode == 130, self.lines
        assert not self.said("Traceback"), self.lines


@pytest.fixture
def watch():
    started = []

    def start(project, *arguments):
        started.append(Watch(project, arguments))
        started[-1].expect("watching ")
        return started[-1]

    yield start
    for each in started:
        each.stop()
