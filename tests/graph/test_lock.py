"""A damaged lock is refused by name, and repairing it never turns stale into fresh."""

import subprocess

import pytest

from tests.support.sflow import CHANGE, LOCK, SPEC

DAMAGE = {
    "cut short": lambda text: text[: text.index("  review:")],
    "empty": lambda text: "",
    "not YAML": lambda text: text.replace("  design:\n", "  design: [\n"),
    "merge markers": lambda text: text.replace("  brief:", "<<<<<<< HEAD\n=======\n>>>>>>> other\n  brief:"),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_lock_is_refused_and_left_and_repair_keeps_stale_stale(closed, kind):
    closed.replace(SPEC, "return 2", "return 20")
    damaged = DAMAGE[kind](closed.read(LOCK))
    closed.write(LOCK, damaged)
    for command in ("status", "build", "check"):
        output = closed.flow(command, exit=1).output
        assert LOCK in output
        assert "flow repair" in output
    assert closed.read(LOCK) == damaged
    closed.flow("repair")
    statuses = closed.statuses()
    assert [statuses[name] for name in ("design", "tasks", "task:1.2")] == ["stale"] * 3
    assert statuses["brief"] == ("stale" if kind == "empty" else "fresh")


def test_a_lost_entry_is_stale_until_it_is_accepted(closed):
    closed.write(LOCK, DAMAGE["not YAML"](closed.read(LOCK)))
    assert "lost design" in closed.flow("repair").stdout
    assert closed.statuses()["design"] == "stale"
    closed.flow("accept", "design")
    assert closed.status()["complete"]


def test_a_newer_lock_is_never_touched(planned):
    planned.replace(LOCK, "version: 2", "version: 3")
    before = planned.read(LOCK)
    for command in ("build", "repair"):
        assert "newer flow" in planned.flow(command, exit=1).stderr
    assert planned.read(LOCK) == before


@pytest.mark.slow
def test_after_a_real_merge_conflict_the_side_that_matches_the_files_is_kept(approved):
    for branch, value in (("left", 20), ("right", 30)):
        approved.git("switch", "-qc", branch, "main")
        approved.replace(SPEC, "return 2", f"return {value}")
        approved.plan().approve()
    assert subprocess.run(["git", "merge", "left"], cwd=approved.root, capture_output=True).returncode == 1
    approved.git("checkout", "--theirs", "--", "*.md")
    approved.flow("repair")
    statuses = approved.statuses()
    assert {statuses[name] for name in ("design", "tasks", "contract", "approval")} == {"fresh"}
    assert not approved.target("design")["edited"]
    assert [line[0] for line in approved.read(f"{CHANGE}/decisions.jsonl").splitlines()] == ["{"] * 3


def test_renaming_a_change_keeps_it_fresh(closed):
    closed.git("mv", "openspec/changes/demo", "openspec/changes/renamed")
    assert closed.status()["complete"]
