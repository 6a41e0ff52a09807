"""Watching alone leaves nothing uncommitted, which would stop `git checkout`."""

import pytest

from dodo_flow.store import lock
from tests.support.sflow import DESIGN, LOCK, SPEC

pytestmark = pytest.mark.slow


@pytest.fixture
def by_hand(planned):
    """A committed plan whose lock has no receipt, and a branch on which the lock and the spec differ."""
    planned.write(LOCK, lock.render({}))
    planned.commit("Plan by hand")
    planned.git("switch", "-qc", "other")
    planned.write(LOCK, lock.render({}) + b"# Of the other branch.\n")
    planned.replace(SPEC, "return 1", "return 5")
    planned.replace(DESIGN, "constant 1", "constant 5")
    planned.commit("Another plan")
    planned.git("switch", "-q", "main")
    return planned


def test_branches_can_be_switched_while_watching(by_hand, watch):
    watching = watch(by_hand, "--settle", "600")
    by_hand.git("switch", "-q", "other")
    watching.stop()
    assert by_hand.git("status", "--porcelain") == ""
    assert by_hand.calls() == []


def test_an_edit_that_was_not_built_is_still_stale_afterwards(by_hand, watch):
    watching = watch(by_hand, "--settle", "600")
    by_hand.replace(SPEC, "return 1", "return 11")
    watching.expect("stale design")
    assert LOCK not in by_hand.git("status", "--porcelain")
    watching.stop()
    assert by_hand.statuses()["design"] == "stale"


def test_the_first_edit_is_built(by_hand, watch):
    by_hand.script("done = True")
    watching = watch(by_hand, "design", "--settle", "0")
    by_hand.replace(SPEC, "return 1", "return 11")
    watching.expect("built design")
    assert by_hand.calls() == ["design"]
