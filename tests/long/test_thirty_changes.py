"""Thirty changes with dependencies, a text conflict, a conflict that only tests reveal, and one hopeless change."""

import random

import pytest

from dodo_flow.store.history import History
from tests.support.fleet import Fleet, eventually, phases

KILLS = 10


@pytest.fixture
def fleet(tmp_path):
    fleet = Fleet(tmp_path / "project")
    # They go first, so that each pair begins on the same base.
    fleet.plan_text_conflict(priority="high")
    fleet.plan_hidden_conflict(priority="high")
    fleet.plan("hopeless", body="echo never")
    chance, fleet.needs = random.Random(8), {}
    for number in range(25):
        earlier = ["left", "right", "caller", "rename", *fleet.needs]
        after = fleet.needs[f"step-{number:02}"] = chance.sample(earlier, chance.choice([0, 1, 1, 2]))
        fleet.plan(f"step-{number:02}", after=after, body=f"sh app/{after[0]}.sh" if after else "echo hello")
    return fleet


def assert_the_result(fleet, rows):
    merges = fleet.merges()
    assert len(merges) == len(set(merges)) == 29
    assert {name: phase for name, phase in phases(rows).items() if phase != "merged"} == {"hopeless": "failed"}
    assert "sh tests/hopeless.sh" in rows["hopeless"]["reason"]
    assert all(merges.index(other) < merges.index(name) for name, after in fleet.needs.items() for other in after)
    assert sorted(fleet.read("registry.txt").split()) == ["first", "left", "right"]
    assert fleet.read("app/caller.sh") == "sh hello.sh\n"
    assert fleet.failing_commits() == []
    assert fleet.git("status", "--porcelain") == ""
    assert fleet.git("branch", "--format=%(refname:short)").split() == ["flow/hopeless", "main"]

    finished = [call for call in History(fleet.root / ".git/flow").calls() if call.outcome == "done"]
    work = [(call.change, call.target, call.attempt) for call in finished if call.target != "acceptance"]
    assert len(work) == len(set(work)) == 29 + 2 + 2, "one for each task, two hopeless tries and two resolutions"
    resolved = {change for change, target, _ in work if target == "resolve"}
    # A resolution alters the patch, so a change that was accepted before it is judged again.
    accepted = [call.change for call in finished if call.target == "acceptance" and call.change not in resolved]
    assert len(accepted) == len(set(accepted)) == 27


def test_twenty_nine_are_merged_and_one_is_parked(fleet):
    with fleet.begin("-j", "8") as owner:
        owner.communicate()

    calls = fleet.calls()
    assert_the_result(fleet, fleet.run(exit=1))
    assert (owner.returncode, fleet.calls()) == (1, calls)


def test_the_result_is_the_same_when_the_owner_is_killed_ten_times(fleet):
    chance = random.Random(10)
    for kill in range(1, KILLS + 1):
        with fleet.begin("-j", "8") as owner:
            # At an edge of a call, and at least one call further than last time.
            edges = max(len(fleet.log()) + 2, kill * 11 + chance.randrange(4))
            eventually(lambda edges=edges: len(fleet.log()) >= edges or owner.poll() is not None, 600)
            assert owner.poll() is None, owner.stdout.read()
            owner.kill()

    with fleet.begin("-j", "8") as owner:
        owner.communicate()
    assert_the_result(fleet, fleet.run(exit=1))
