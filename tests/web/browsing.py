"""Playwright, which the dev extra leaves out. Without Playwright, a test module that imports this one is skipped."""

import pytest

sync_api = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed; `make test-web` installs it")
expect = sync_api.expect
expect.set_options(timeout=45_000)
