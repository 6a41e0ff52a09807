"""Histories, settings and conflicts in which a run must not take one thing for another."""

import os
import subprocess
from pathlib import Path

import pytest

from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project as OpenProject
from dodo_flow.ops.run_worktree import worktree_ahead
from dodo_flow.serve.serving import attached
from tests.support.fleet import eventually, phases
from tests.support.project import FLOW

pytestmark = pytest.mark.slow


def archive_by_hand(fleet, name):
    (fleet.root / "openspec/changes/archive").mkdir(exist_ok=True)
    fleet.git("mv", f"openspec/changes/{name}", f"openspec/changes/archive/2026-01-01-{name}")
    fleet.commit(f"Archive {name}")


def run_while_the_base_moves(fleet, shell):
    """The agent commits on the base, as a person might at that moment."""
    command = f"cd '{fleet.root}' && {shell} && git add -A && git commit -qm Meanwhile"
    fleet.script(f"""
        if target == "task:1.1":
            os.system({command!r})
        if target == "resolve":
            (HOME / "prompt").write_text(prompt)
    """)
    return fleet.json("run", "--afk", exit=None)["changes"][0]


def test_a_new_change_with_the_name_of_an_archived_one_is_not_merged_already(fleet):
    fleet.plan("again")
    archive_by_hand(fleet, "again")
    fleet.plan("again", commit=False)

    assert "Not committed" in fleet.run(exit=3)["again"]["reason"]
    assert fleet.json("client", "wait", "again", exit=5)["outcome"] == "owner_not_running"


def test_a_dependency_that_was_abandoned_and_filed_away_is_not_merged(fleet):
    fleet.plan("dropped")
    fleet.plan("later", after=["dropped"])
    fleet.flow("abandon", "-c", "dropped", "Nobody needs it.")
    fleet.commit("Give up")
    archive_by_hand(fleet, "dropped")

    assert "depends on dropped" in fleet.run(exit=3)["later"]["reason"]
    assert not fleet.calls()
    assert fleet.json("client", "wait", "dropped", exit=9)["outcome"] == "change_not_found"


def test_a_conflict_that_names_no_file_is_not_a_clean_merge(fleet):
    fleet.write("app/a.txt", "The first file.\n")
    fleet.write("app/b.txt", "And another one, unlike it.\n")
    fleet.plan("one")

    row = run_while_the_base_moves(fleet, "mkdir x y && mv app/a.txt x && mv app/b.txt y && rmdir app")

    assert (row["phase"], fleet.merges()) == ("waiting", [])
    assert "directory rename split" in row["reason"]


def test_the_resolver_is_told_of_a_conflict_that_has_no_markers(fleet):
    fleet.plan("one", also="echo '# Mine' >> greet.sh", writes=["greet.sh"])

    run_while_the_base_moves(fleet, "rm greet.sh")

    assert "(modify/delete): greet.sh deleted in" in (fleet.home / "prompt").read_text()


def test_a_branch_that_is_set_to_squash_still_gets_its_merge(fleet):
    fleet.plan("one")
    fleet.git("config", "branch.main.mergeOptions", "--squash")

    assert phases(fleet.run()) == {"one": "merged"}

    assert (fleet.merges(), fleet.git("status", "--porcelain")) == (["one"], "")


def test_a_worktree_of_an_earlier_clone_in_the_same_place_is_set_aside(fleet, tmp_path):
    fleet.plan("one")
    worktree = Path(fleet.json("run", exit=3)["changes"][0]["worktree"])
    (worktree / "mine.txt").write_text("Not committed.\n")
    fleet.root.rename(tmp_path / "earlier")
    subprocess.run(["git", "clone", "-q", tmp_path / "earlier", fleet.root], check=True)

    assert phases(fleet.run()) == {"one": "merged"}

    assert [file.read_text() for file in Path.home().rglob("mine.txt")] == ["Not committed.\n"]


def test_a_squashed_branch_stays_but_its_worktree_goes(fleet):
    fleet.plan("one")
    worktree = Path(fleet.json("run", exit=3)["changes"][0]["worktree"])
    archive_by_hand(fleet, "one")

    fleet.flow("run")

    assert not worktree.exists()
    assert fleet.git("branch", "--format=%(refname:short)").split() == ["flow/one", "main"]


def test_the_branch_of_an_earlier_change_of_the_same_name_is_not_pushed_for_the_new_one(fleet, tmp_path):
    fleet.plan("again")
    fleet.git("init", "-q", "--bare", str(tmp_path / "remote"))
    fleet.git("remote", "add", "origin", str(tmp_path / "remote"))
    archive_by_hand(fleet, "again")
    fleet.git("branch", "flow/again")
    fleet.plan("again")

    assert "an earlier change of this name" in fleet.run("--end", "push", exit=3)["again"]["reason"]


def test_a_wait_is_answered_where_the_base_is_a_detached_head(fleet):
    fleet.plan("one")
    fleet.git("switch", "-q", "--detach")
    with fleet.begin("one", "--stay") as owner:
        try:
            eventually(fleet.calls)
            assert fleet.json("client", "wait", "one")["commit"] == fleet.git("rev-parse", "HEAD")
        finally:
            owner.terminate()


def test_a_stray_file_whose_name_is_not_utf8_is_named_as_the_obstacle(fleet):
    fleet.plan("one")
    fleet.write(os.fsdecode(b"caf\xe9.txt"), "")

    row = fleet.run(exit=3)["one"]

    assert (row["phase"], row["reason"]) == ("merge_wait", r"Your checkout has uncommitted work: caf\xe9.txt")


def test_a_change_whose_name_is_not_utf8_is_refused_and_hides_no_other_from_clients(fleet):
    fleet.plan("one")
    fleet.write(os.fsdecode(b"openspec/changes/caf\xe9/request.md"), "A request.\n")

    assert "is not UTF-8. Rename it" in fleet.flow("run", exit=2).stderr
    with attached(OpenProject.open(fleet.root)) as (client, _):
        assert [row.id for row in client.state().changes] == ["one"]


def test_a_budget_that_is_no_number_is_refused(fleet):
    fleet.plan("one")

    assert "--usd" in fleet.flow("run", "--usd", "nan", exit=2).stderr


def test_a_run_goes_on_when_nobody_reads_its_output(fleet):
    fleet.plan("one")

    done = subprocess.run(f"'{FLOW}' run --afk | head -1", shell=True, cwd=fleet.root, capture_output=True, text=True)

    assert (done.stderr, fleet.merges()) == ("", ["one"])


def test_a_worktree_is_ahead_of_the_checkout_once_it_has_more_than_receipts(fleet):
    def ahead():
        return worktree_ahead(Change.of(OpenProject.open(fleet.root), "one"))

    fleet.plan("one")
    worktree = Path(fleet.json("run", exit=3)["changes"][0]["worktree"])
    assert ahead() is None

    fleet.run("--calls", "1", exit=4)

    assert ahead() == worktree
    assert "flow run one" in fleet.json("status", "-c", "one")["changes"][0]["next"]
    assert f"Go on there: flow -C {worktree} build -c one" in fleet.flow("build", exit=3).stderr
