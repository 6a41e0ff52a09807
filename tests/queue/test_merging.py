import json
import subprocess
from pathlib import Path

import pytest

from dodo_flow.graph.project import Project as OpenProject
from dodo_flow.queue.outcomes import outcome_in_git
from tests.support.fleet import Fleet, phases
from tests.support.project import Project

pytestmark = pytest.mark.slow


def test_a_dependent_is_built_on_what_it_needs_and_a_second_run_pays_nothing(fleet):
    fleet.plan("b-needs-z", after=["z"], body="sh app/z.sh")
    fleet.plan("z")

    output = fleet.flow("run", "--afk").stdout

    assert "Merged 2, parked 0" in output
    assert fleet.merges() == ["z", "b-needs-z"]
    assert fleet.exists("openspec/specs/z/spec.md")
    assert [path.name for path in (fleet.root / "openspec/changes").iterdir()] == ["archive"]
    assert fleet.git("status", "--porcelain") == ""
    assert fleet.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"
    assert len(fleet.git("worktree", "list").splitlines()) == 1
    assert not list(Path.home().rglob("worktrees/*"))
    assert outcome_in_git(OpenProject.open(fleet.root), "z").phase == "merged"
    assert "Nothing to run" in fleet.flow("run", "z").stdout
    assert sum(fleet.calls().values()) == 4


def test_a_text_conflict_goes_to_the_resolver_which_may_not_leave_markers(fleet):
    fleet.plan_text_conflict()
    fleet.script("done = target == 'resolve' and os.environ['FLOW_ATTEMPT'] == '1'")

    assert set(phases(fleet.run()).values()) == {"merged"}

    assert sorted(fleet.read("registry.txt").split()) == ["first", "left", "right"]
    assert fleet.calls()[f"{fleet.merges()[1]} resolve"] == 2


def test_a_rejected_change_keeps_its_branch_and_only_a_mended_one_is_judged_again(fleet):
    fleet.plan("poor")
    fleet.plan("later", after=["poor"])
    fleet.script("""
        if done := target == "acceptance" and not Path("mended").exists():
            print(json.dumps({"verdict": "pass", "findings": ["CRITICAL app/poor.sh:1: hard-coded"]}))
    """)

    rows = fleet.run(exit=1)

    assert phases(rows) == {"poor": "rejected", "later": "waiting"}
    assert "depends on poor" in rows["later"]["reason"]
    assert "hard-coded" in outcome_in_git(OpenProject.open(fleet.root), "poor").reason
    assert phases(fleet.run("poor", exit=1))["poor"] == "rejected"
    assert fleet.calls()["poor acceptance"] == 1
    worktree = Project(Path(rows["poor"]["worktree"]))
    worktree.write("mended", "")
    worktree.commit("Mend it")
    assert phases(fleet.run("poor"))["poor"] == "merged"


def test_an_outside_blocker_names_who_owns_it_and_a_dirty_base_waits(fleet):
    fleet.plan("pay")
    answer = {"verdict": "blocked", "findings": ["no key"], "owner": "Finance", "clears": "Issue a key"}
    fleet.script(f"if done := target == 'acceptance': print({json.dumps(answer)!r})")
    blocker = fleet.run(exit=3)["pay"]["blocker"]
    assert (blocker["owner"], blocker["clears"]) == ("Finance", "Issue a key")

    fleet.script()
    fleet.write("greet.sh", "echo mine\n")
    row = fleet.run(exit=3)["pay"]
    assert (row["phase"], fleet.read("greet.sh"), fleet.merges()) == ("merge_wait", "echo mine\n", [])
    assert "greet.sh" in row["reason"]

    fleet.git("restore", "greet.sh")
    assert phases(fleet.run()) == {"pay": "merged"}
    assert fleet.calls() == {"pay task:1.1": 1, "pay acceptance": 2}


def test_what_is_not_approved_or_not_committed_waits_and_costs_nothing(fleet):
    fleet.plan("planned")
    fleet.plan("draft", commit=False)

    rows = {row["id"]: row for row in fleet.json("run", exit=3)["changes"]}

    assert "Not committed: openspec/changes/draft/" in rows["draft"]["reason"]
    there = rows["planned"]["worktree"]
    assert rows["planned"]["blocker"]["clears"] == f"Run: flow -C {there} approve && flow run planned"
    assert not fleet.calls()
    fleet.flow("approve", "-c", "planned", "--yes")
    fleet.flow("run", "planned")
    assert fleet.merges() == ["planned"]
    assert fleet.git("status", "--porcelain") == "?? openspec/changes/draft/"


def test_a_plan_that_was_edited_on_both_sides_waits_before_anything_is_paid_for(fleet):
    fleet.plan("one")
    worktree = Project(Path(fleet.json("run", exit=3)["changes"][0]["worktree"]))
    worktree.replace("openspec/changes/one/tasks.md", "Build one", "Build it well")
    fleet.replace("openspec/changes/one/tasks.md", "Build one", "Build it fast")
    fleet.commit("Rethink")

    assert "tasks.md changed both on its branch and on main" in fleet.run(exit=3)["one"]["reason"]
    assert "Build it well" in fleet.git("show", "flow/one:openspec/changes/one/tasks.md")
    assert not fleet.calls()


def test_merges_are_signed_and_pass_hooks_and_provisions_that_git_does_not_track(tmp_path):
    fleet = Fleet(tmp_path / "project", workspace={"copy": [".env"]}, checks=["test -f .env"])
    fleet.write(".gitignore", ".env\n.hooks\n")
    fleet.write(".env", "")
    fleet.plan("one")
    fleet.write(".hooks/commit-msg", '#!/bin/sh\nprintf "\\nHooked: yes\\n" >> "$1"\n').chmod(0o755)
    refusal = fleet.write(".hooks/pre-merge-commit", "#!/bin/sh\necho not today; exit 1\n")
    refusal.chmod(0o755)
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True)
    wanted = {"core.hooksPath": ".hooks", "commit.gpgSign": "true", "gpg.format": "ssh"}
    for key, value in (wanted | {"user.signingKey": str(tmp_path / "key")}).items():
        fleet.git("config", key, value)
    start = fleet.git("rev-parse", "HEAD")

    assert "not today" in fleet.run(exit=1)["one"]["reason"]
    refusal.unlink()
    fleet.run()

    made = [fleet.git("cat-file", "commit", each) for each in fleet.git("rev-list", f"{start}..").split()]
    assert len(made) >= 4
    assert all("gpgsig" in commit and "Hooked: yes" in commit for commit in made)
