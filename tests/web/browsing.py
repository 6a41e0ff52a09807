"""Playwright, which the dev extra leaves out. Without Playwright, a test module that imports this one is skipped."""

import pytest

sync_api = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed; `make test-web` installs it")
expect = sync_api.expect
expect.set_options(timeout=45_000)


def box(page, name, status):
    return page.get_by_role("group", name=f"{name}, {status}", exact=True)


def press(page, name):
    button = page.get_by_role("button", name=name, exact=True)
    expect(button).to_be_enabled()  # A click would wait for this by itself, but a key does not.
    button.press("Enter")


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).press("Enter")
