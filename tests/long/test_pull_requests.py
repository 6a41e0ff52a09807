"""Running a change that has gone to a remote, where the week does not go."""

import json
import re
import shlex
import subprocess

import pytest

from tests.support.code_host import Host
from tests.support.fleet import LEAN, Fleet, eventually
from tests.support.project import FLOW, Project


@pytest.fixture
def fleet(tmp_path):
    return Fleet(tmp_path / "project")


def clone_of(host, name):
    clone = Project(host.home.with_name(name))
    clone.git("clone", "-q", str(host.home / "remote.git"), ".")
    return clone


def commands_in(row):
    return [shlex.split(each)[1:] for each in re.findall(r"flow [^&\n]*?(?=$|\n| &&|\. )", row["blocker"]["clears"])]


def test_hints_keep_the_ending_and_a_plain_run_merges_no_pull_request(fleet, monkeypatch):
    fleet.plan("one")
    host, start = Host(fleet, monkeypatch), fleet.git("rev-parse", "HEAD")
    [row] = fleet.json("run", "--end", "pull-request", exit=3)["changes"]
    approve, again = commands_in(row)
    fleet.flow(*approve, "--yes")
    assert "/pull/1" in fleet.flow(*again).output

    for clone in (fleet, clone_of(host, "clone")):
        output = clone.flow("run", exit=3).output
        assert "Merged 0" in output
        assert "flow run --end pull-request one" in output
        assert clone.git("rev-parse", "HEAD") == start

    host.close(1)
    assert "was closed" in fleet.run("--end", "pull-request", exit=3)["one"]["reason"]
    assert "/pull/2" in fleet.run("--end", "pull-request", "--retry")["one"]["reason"]
    assert sum(fleet.calls().values()) == 2


def test_a_pull_request_holds_its_own_unpushed_plan_and_no_other(fleet, monkeypatch):
    host = Host(fleet, monkeypatch)
    fleet.plan("one")
    fleet.plan("two")

    fleet.run("one", "--end", "pull-request")

    assert host.git("ls-tree", "--name-only", "flow/one:openspec/changes") == "archive"


def test_shipping_tries_the_login_before_paying_and_sends_the_feature_branch(fleet, monkeypatch):
    ship = {"type": "action", "needs": "code", "run": "@ship"}
    fleet.configure(workflows={"lean": {"targets": LEAN["targets"] | {"ship": ship}}})
    host = Host(fleet, monkeypatch)
    fleet.git("switch", "-qc", "feat/one")
    fleet.plan("one")
    host.log_out()
    assert "gh auth login" in fleet.flow("build", "ship", "--afk", exit=1).output
    assert not fleet.calls()

    host.log_in()
    fleet.flow("build", "ship", "--afk")
    assert [(each["head"], each["base"], each["title"]) for each in host.pull_requests()] == [
        ("feat/one", "main", "Add one")
    ]


def test_an_amended_branch_is_proven_again(fleet, monkeypatch):
    fleet.plan("one")
    host = Host(fleet, monkeypatch)
    fleet.run("--end", "push")
    clone = clone_of(host, "clone")
    for each in (fleet, clone):
        each.git("switch", "-q", "flow/one")
    assert "own branch" in fleet.flow("run", "one", exit=2).output
    fleet.git("switch", "-q", "main")
    clone.write("app/one.sh", "echo goodbye\n")
    clone.git("commit", "-qa", "--amend", "--no-edit")
    clone.git("push", "-qf")

    row = fleet.run("--end", "push", exit=1)["one"]
    assert commands_in(row) == [["run", "--end", "push", "one", "--retry"]]


def test_a_night_on_fresh_runners_pays_for_a_verdict_once(fleet, monkeypatch):
    fleet.plan("good")
    fleet.plan("poor")
    fleet.script("""
        if (change, target) == ("poor", "acceptance"):
            done = not print(json.dumps({"verdict": "fail", "findings": [{"severity": "critical", "message": "No"}]}))
    """)
    host = Host(fleet, monkeypatch)

    for night, to_build in enumerate((["good", "poor"], ["poor"])):
        runner = clone_of(host, f"runner-{night}")
        assert [job["change"] for job in json.loads(runner.flow("export", "matrix").stdout)["include"]] == to_build
        for name in to_build:
            runner.flow("run", "--job", "--afk", "--end", "pull-request", name, exit=night)
        rows = clone_of(host, f"owner-{night}").json("run", "--fetch", "--end", "pull-request", exit=1)["changes"]
        assert [row["phase"] for row in rows] == ["pushed", "rejected"]
        assert host.git("merge-base", "main", "flow/good") == host.git("rev-parse", "main")
        fleet.write("news.txt", f"{night}\n")
        fleet.commit("Move main")
        fleet.git("push", "-q", "origin", "main")

    assert set(fleet.calls().values()) == {1}


def test_a_job_advises_the_run_that_fetches_its_approval(fleet, monkeypatch):
    fleet.plan("one")
    job = clone_of(Host(fleet, monkeypatch), "job")
    assert "run: flow run --fetch one" in job.flow("run", "--job", "one", exit=3).output


def test_a_staying_owner_takes_the_change_that_a_hint_names(fleet):
    fleet.plan("one")
    with subprocess.Popen([FLOW, "run", "--stay", "one"], cwd=fleet.root, stdout=subprocess.DEVNULL) as owner:
        try:
            eventually(lambda: fleet.flow("client", "wait", "one", exit=None).returncode == 27)
            approve, again = commands_in(fleet.json("client", "wait", "one", exit=27)["change"])
            fleet.flow(*approve, "--yes")
            assert "merged" in fleet.flow(*again).output
        finally:
            owner.terminate()
    assert fleet.merges() == ["one"]


def two_roots(fleet):
    """The top, and a package below it, each with a change called `one`."""
    fleet.plan("one")
    package = Project(fleet.root / "packages/web")
    for name, data in fleet.contents().items():
        package.write(name, data)
    fleet.commit("Add a package")
    return package


def test_two_roots_run_a_change_of_one_name_apart(fleet):
    package = two_roots(fleet)
    rows = [root.json("run", exit=3)["changes"][0] for root in (fleet, package)]
    assert [row["branch"] for row in rows] == ["flow/one", "flow/one@packages.web"]

    for root in (package, fleet):
        assert "Merged 1" in root.flow("run", "--afk").output
        assert root.exists("app/one.sh")
    assert fleet.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"


def test_a_package_goes_on_with_a_branch_that_has_the_changes_bare_name(fleet):
    package = two_roots(fleet)
    package.flow("run", exit=3)
    fleet.git("branch", "-m", "flow/one@packages.web", "flow/one")
    fleet.git("update-ref", "refs/flow/outcomes/one", "refs/flow/outcomes/one@packages.web")
    fleet.git("update-ref", "-d", "refs/flow/outcomes/one@packages.web")

    assert "not approved" in package.flow("client", "wait", "one", exit=27).output
    assert "another root's change" in fleet.flow("run", exit=3).output
    [row] = package.json("run", "--afk")["changes"]
    assert (row["branch"], row["phase"]) == ("flow/one", "merged")
