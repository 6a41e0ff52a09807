"""How `flow web` reaches a browser, and an owner that is running already."""

import os
import signal
import stat
import subprocess
import time
from pathlib import Path
from urllib.parse import unquote

from dodo_flow.ops.client.connection import Client
from tests.support.project import FLOW
from tests.web.browsing import expect


def appeared(file):
    deadline = time.monotonic() + 60
    while not file.exists():
        assert time.monotonic() < deadline, file
        time.sleep(0.05)
    return file


def test_it_attaches_to_a_run_opens_a_private_file_and_ends_with_that_run(repository, browser, tmp_path):
    opener = tmp_path / "browser"
    opener.write_text('#!/bin/sh\nprintf %s "$1" > "$0.part" && mv "$0.part" "$0.opened"\n')
    opener.chmod(0o755)
    started = [subprocess.Popen([FLOW, "run", "--stay"], cwd=repository.root)]
    try:
        appeared(Client.of(repository.root).file)
        started.append(subprocess.Popen([FLOW, "web"], cwd=repository.root, env=os.environ | {"BROWSER": str(opener)}))
        given = appeared(tmp_path / "browser.opened").read_text()
        file = Path(unquote(given.removeprefix("file://")))
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        page = browser.new_page()
        page.goto(given, wait_until="commit")
        expect(page.get_by_text("There is no active change")).to_be_visible()
        repository.flow("new", "later", "A request.")
        expect(page.get_by_role("link", name="later")).to_be_visible()

        started[0].send_signal(signal.SIGINT)
        assert started[1].wait(60) == 0
        assert not file.exists()
        expect(page.get_by_role("alert")).to_contain_text("This page has lost flow")
        page.close()
    finally:
        for process in started:
            process.kill()
            process.wait()
