import os
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.conftest import approved, closed, folder, isolated, planned, repository, scenario, staged  # noqa: F401
from tests_web.served import flow_web

expect.set_options(timeout=45_000)


@pytest.fixture(scope="session")
def browser():
    program = shutil.which("chromium")
    assert program, "Run: make test-web"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"], env=dict(os.environ))


@pytest.fixture
def visit(browser):
    """Opens a project's page. No test may end with a script error, or with a request to anywhere else."""
    faults = []
    with ExitStack() as stack:

        def open_page(project, place=""):
            address = stack.enter_context(flow_web(project))
            context = browser.new_context(viewport={"width": 1280, "height": 860})
            stack.callback(context.close)
            page, own = context.new_page(), address.partition("?")[0]
            page.on("pageerror", faults.append)
            page.on("request", lambda sent: sent.url.startswith((own, "blob:")) or faults.append(sent.url))
            page.goto(f"{address}#{place}")
            return page

        yield open_page
    assert not faults
