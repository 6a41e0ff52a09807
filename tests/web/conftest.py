import os
import shutil
from contextlib import ExitStack
from unittest.mock import patch

import pytest

from tests.support.project import Project, isolated_environment
from tests.web.served import flow_web


@pytest.fixture(scope="session")
def browser():
    from tests.web.browsing import sync_api

    program = shutil.which("chromium") or pytest.skip("Chromium is not installed; `make test-web` installs it")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"], env=dict(os.environ))


@pytest.fixture
def open_tab(browser):
    """Opens an address. No test may end with a script error, or with a request to anywhere else."""
    faults = []
    with ExitStack() as stack:

        def open_page(address, place=""):
            context = browser.new_context(viewport={"width": 1280, "height": 860})
            stack.callback(context.close)
            page, own = context.new_page(), address.partition("?")[0]
            page.on("pageerror", faults.append)
            page.on("request", lambda sent: sent.url.startswith((own, "blob:")) or faults.append(sent.url))
            page.goto(f"{address}#{place}")
            return page

        yield open_page
    assert not faults


@pytest.fixture
def visit(open_tab):
    """Serves a project for the length of the test, and opens its page."""
    with ExitStack() as stack:
        yield lambda project, place="": open_tab(stack.enter_context(flow_web(project)), place)


@pytest.fixture(scope="session")
def common(tmp_path_factory):
    """One served repository, with its `address`, for the tests that build nothing. Each uses names of its own."""
    project = Project(tmp_path_factory.mktemp("common"))
    with ExitStack() as stack:
        with patch.dict(os.environ, isolated_environment(tmp_path_factory.mktemp("home")), clear=True):
            project.git("init", "-q", "-b", "main")
            project.git("commit", "-q", "--allow-empty", "-m", "Start")
            project.address = stack.enter_context(flow_web(project))
        yield project
