import os
import shutil
from contextlib import ExitStack

import pytest

from tests.web.served import flow_web


@pytest.fixture(scope="session")
def browser():
    from tests.web.browsing import sync_api

    program = shutil.which("chromium") or pytest.skip("Chromium is not installed; `make test-web` installs it")
    with sync_api.sync_playwright() as playwright:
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
