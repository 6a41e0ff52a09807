"""Archiving a change that flow has built."""

import pytest

from tests.support.sflow import CHANGE
from tests.support.specs import MAIN, delta, limit, refusal, spec, write_change


@pytest.mark.slow
def test_a_built_change_is_archived_only_while_its_checks_pass(scenario):
    scenario.start(functions=["one"], checks=[{"run": "test ! -e broken"}]).plan()
    assert "approval is waiting" in refusal(scenario, "demo")["message"]
    scenario.approve().finish()

    broken = scenario.write("broken", "")
    assert "test ! -e broken" in refusal(scenario, "demo")["message"]

    broken.unlink()
    scenario.flow("archive", "demo", "--yes")
    assert "one()" in scenario.read("openspec/specs/calc/spec.md")
    assert not scenario.exists(CHANGE)
    assert scenario.calls() == []


def test_a_receipt_gives_the_base_where_git_has_none(repository):
    repository.write(MAIN, spec(limit()))
    repository.write(
        "openspec/changes/edit/proposal.md", f"## Why\n{'Post is slow. ' * 5}\n\n## What Changes\nPhone.\n"
    )
    write_change(repository, "edit", delta(modified=limit(told="by phone")))
    repository.flow("build", "specs")
    repository.write(MAIN, spec(limit(5)))

    repository.flow("archive", "edit", "--yes")

    assert repository.read(MAIN) == spec(limit(5, "by phone"))
