import subprocess

import pytest

from dodo_flow.graph.project import Project
from dodo_flow.queue.options import RunOptions
from dodo_flow.serve.serving import attached
from tests.support.fleet import eventually
from tests.support.project import FLOW


@pytest.mark.slow
def test_a_build_that_was_killed_is_no_longer_shown_as_building(approved):
    """A kill changes no file, so no watcher hears of it."""
    approved.script("import time\n(CHECKOUT.parent / 'called').touch()\ntime.sleep(120)")
    with subprocess.Popen([FLOW, "build"], cwd=approved.root, stdout=subprocess.DEVNULL) as build:
        try:
            eventually(approved.root.with_name("called").exists)
            with attached(Project.open(approved.root), RunOptions()) as (client, _):
                eventually(lambda: client.state().change("demo").standing == "building")
                build.kill()
                build.wait()
                assert approved.status()["standing"] == "open"
                eventually(lambda: client.state().change("demo").standing == "open", seconds=30)
        finally:
            build.kill()
