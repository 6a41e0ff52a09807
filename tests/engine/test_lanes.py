"""Work that follows other work goes on in the same conversation, and is still judged and recorded alone."""

import json
import sys
import time
from types import SimpleNamespace

import pytest

from dodo_flow.agents.call import Usage
from dodo_flow.calls.lanes import Lane
from dodo_flow.graph.lane_order import lane_order
from tests.support.sflow import AGENT, CHANGE, CONTRACT, SPEC

TALKER = {"use": "claude", "run": [sys.executable, "-S", str(AGENT.with_name("talker.py"))]}
FOUR = ("one", "two", "three", "four")


def turns(scenario):
    return [json.loads(line) for line in (scenario.agent_home / "turns.jsonl").read_text().splitlines()]


def conversations(scenario):
    found = {}
    for turn in turns(scenario):
        found.setdefault(turn["session"], []).append(turn["target"])
    return list(found.values())


def sharing(scenario, functions, readers):
    """An approved plan in which the tasks that build `readers` all read one file."""
    scenario.write("shared.txt", "What the tasks have in common.\n")
    scenario.start(functions, execution={"mode": "auto"}).plan()
    for name in readers:
        scenario.replace(CONTRACT, f'covers: ["calc/{name}"]', f'covers: ["calc/{name}"]\n    reads: [shared.txt]')
    scenario.configure(agents={"default": TALKER}, execution={"mode": "auto"})
    return scenario.approve()


def test_a_chain_of_documents_is_one_conversation_that_is_told_nothing_twice(scenario):
    scenario.start(agents={"default": TALKER}).plan()
    assert conversations(scenario)[0][:3] == ["brief", "proposal", "specs"]
    said = "".join(turn["prompt"] for turn in turns(scenario)[:3])
    assert said.count("## If you need a decision") == 1
    assert "People who use the calculator" not in said
    assert {scenario.statuses()[name] for name in ("brief", "proposal", "specs", "contract")} == {"fresh"}


@pytest.mark.slow
def test_tasks_that_read_the_same_file_share_a_conversation_and_each_has_its_own_commit(scenario):
    sharing(scenario, FOUR, ["one", "two", "four"]).finish()
    assert sorted(conversations(scenario)) == [
        ["review", "verification"],
        ["task:1.1", "task:1.2", "task:1.4"],
        ["task:1.3"],
    ]
    assert [turn["target"] for turn in turns(scenario) if "have in common" in turn["prompt"]] == ["task:1.1"]
    assert len([subject for subject in scenario.subjects() if " Build " in subject]) == len(FOUR)


@pytest.mark.slow
def test_a_file_that_has_changed_is_quoted_again(scenario):
    sharing(scenario, FOUR[:2], FOUR[:2]).flow("build", "task:1.1")
    scenario.write("shared.txt", "Something else altogether.\n")
    scenario.commit("Edit the shared file")
    scenario.flow("build", "task:1.2")
    assert conversations(scenario) == [["task:1.1", "task:1.2"]]
    assert "shared.txt" in turns(scenario)[-1]["prompt"].partition("these files have changed")[2].splitlines()[0]
    assert "Something else altogether." in turns(scenario)[-1]["prompt"]


@pytest.mark.slow
def test_a_conversation_that_is_lost_costs_a_cold_start_and_no_attempt(scenario):
    sharing(scenario, FOUR[:2], FOUR[:2]).flow("build", "task:1.1")
    next(scenario.agent_home.glob("*.conversation")).unlink()
    assert "rejected" not in scenario.flow("build", "task:1.2").output
    assert conversations(scenario) == [["task:1.1"], ["task:1.2"]]
    assert "have in common" in turns(scenario)[-1]["prompt"]


@pytest.mark.slow
def test_a_task_that_fails_holds_up_no_other_in_its_lane(scenario):
    sharing(scenario, FOUR[:3], FOUR[:3])
    scenario.script("if done := target == 'task:1.1': build('one', 1); write('calc/one.sh', 'echo 9')")
    scenario.flow("build", "-k", exit=1)
    assert [scenario.statuses()[f"task:1.{n}"] == "fresh" for n in (1, 2, 3)] == [False, True, True]
    assert not scenario.exists("calc/one.sh")


@pytest.mark.slow
def test_a_reviewer_never_speaks_in_a_builders_conversation(scenario):
    sharing(scenario, FOUR[:2], FOUR[:2]).flow("build", "--mode", "sdd", "-j", "1")
    reviews = {turn["session"] for turn in turns(scenario) if "Review this one patch" in turn["prompt"]}
    builds = {turn["session"] for turn in turns(scenario) if "Build this task" in turn["prompt"]}
    assert reviews
    assert builds
    assert reviews.isdisjoint(builds)


@pytest.mark.slow
def test_a_second_verdict_is_about_the_difference_unless_it_is_forced(closed):
    closed.replace(SPEC, "return 2", "return 20")
    closed.flow("build", "--afk")
    again = closed.last_prompt("review")
    assert ("-echo 2\n+echo 20" in again, "diff --git a/calc/one.sh" in again) == (True, False)
    assert "## As it reads now: calc/two" in again
    assert "## As it reads now: calc/one" not in again
    report = closed.read(f"{CHANGE}/VERIFICATION.md")
    assert ("| 1.1 Build one |" in report, "flow fills this in" in report) == (True, False)
    closed.flow("build", "-B", "review")
    assert "diff --git a/calc/one.sh" in closed.last_prompt("review")


def test_the_task_that_shares_most_comes_next_but_never_before_one_that_it_needs():
    def task(name, reads, *after):
        return SimpleNamespace(id=name, predecessors=after, task=SimpleNamespace(reads=reads, writes=[], covers=[]))

    first, second = task("1", ["a", "b", "c"]), task("2", ["a", "x", "y"])
    assert lane_order([first, second, task("3", ["a", "b", "z"])], jobs=1) == {"3": "1", "2": "3"}
    assert lane_order([first, second, task("3", ["a", "b", "z"], "2")], jobs=1) == {"2": "1", "3": "2"}


def lane_after(pieces, *, each):
    lane = Lane(kind="building", folder="0", agent="claude", session="s")
    lane.add(Usage(input=12_000), prompt=3000, spared=0, files=["a"])
    for _ in range(pieces - 1):
        lane.add(Usage(input=each, cached=5 * (lane.tokens + 10_000)), prompt=3000, spared=2500, files=["a"])
    return lane


@pytest.mark.parametrize(("pieces", "each", "goes_on"), [(1, 0, True), (3, 2000, True), (3, 30_000, False)])
def test_a_lane_ends_when_its_history_costs_more_than_a_cold_start(pieces, each, goes_on):
    assert lane_after(pieces, each=each).is_worth_going_on(spared=2500, files=["a"]) is goes_on


def test_a_lane_ends_when_the_providers_cache_has_expired():
    lane = lane_after(1, each=0)
    lane.ended = time.time() - 3600
    assert not lane.is_worth_going_on(spared=2500, files=["a"])
