import os
import resource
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
