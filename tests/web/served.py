"""The real `flow web`, for the length of a block."""

import signal
import subprocess
from contextlib import contextmanager

from tests.support.project import FLOW


@contextmanager
def flow_web(project, *arguments):
    """Gives the address that it prints."""
    argv = [FLOW, "web", "--no-browser", *arguments]
    with subprocess.Popen(argv, cwd=project.root, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as web:
        try:
            first = web.stdout.readline()
            assert first.startswith("Open http://127.0.0.1:"), first
            yield first.split()[1]
        finally:
            web.send_signal(signal.SIGINT)
            rest, _ = web.communicate(timeout=60)
    assert web.returncode == 0, rest
    assert "Traceback" not in rest
