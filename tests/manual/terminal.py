"""One command line, typed into a shell at a terminal."""

import contextlib
import os
import pty
import select
import signal
import subprocess
import termios
import time

import click

_PATIENCE = 180


def _heed_ctrl_c():
    """Tests that were started in the background inherit it as ignored, which no reader's shell does."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


class Terminal:
    def __init__(self, command, folder):
        self._command, self._received = command, b""
        self._keyboard, device = pty.openpty()
        termios.tcsetwinsize(device, (40, 120))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), device)
        argv = ["bash", "-o", "pipefail", "-c", command]
        self._shell = subprocess.Popen(argv, cwd=folder, start_new_session=True, preexec_fn=_heed_ctrl_c, **streams)
        os.close(device)

    @property
    def screen(self):
        return click.unstyle(self._received.decode(errors="replace"))

    def __str__(self):
        return f"$ {self._command}\n{self.screen}"

    def shows(self, text):
        return " ".join(text.split()) in " ".join(self.screen.split())

    def type(self, keys):
        os.write(self._keyboard, keys.encode())

    def wait_for(self, text):
        deadline = time.monotonic() + _PATIENCE
        while not self.shows(text):
            assert self._read(deadline), f"It ended without saying {text!r}:\n{self}"

    def interrupt(self):
        os.killpg(self._shell.pid, signal.SIGINT)

    def exit_status(self):
        deadline = time.monotonic() + _PATIENCE
        while self._read(deadline):
            pass
        status = self._shell.wait(_PATIENCE)
        assert "Traceback (most recent call last)" not in self.screen, str(self)
        return 128 - status if status < 0 else status

    def close(self):
        if self._shell.poll() is None:
            os.killpg(self._shell.pid, signal.SIGKILL)
            self._shell.wait()
        os.close(self._keyboard)

    def _read(self, deadline):
        assert select.select([self._keyboard], [], [], max(deadline - time.monotonic(), 0))[0], f"It hangs:\n{self}"
        more = b""
        # Linux reports the end of a terminal's output as an error.
        with contextlib.suppress(OSError):
            more = os.read(self._keyboard, 65536)
        self._received += more
        return bool(more)
