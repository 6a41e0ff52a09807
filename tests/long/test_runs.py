import json

import pytest

from tests.support.code_host import Host
from tests.support.fleet import Fleet, eventually, phases
from tests.support.project import Project


@pytest.fixture
def fleet(tmp_path):
    return Fleet(tmp_path / "project")


def test_a_pull_request_is_opened_once_and_the_base_is_left_alone(fleet, monkeypatch):
    fleet.plan("one")
    host, start = Host(fleet, monkeypatch), fleet.git("rev-parse", "HEAD")

    assert fleet.run("--end", "push")["one"]["reason"] == "origin/flow/one"
    assert host.pull_requests() == []
    for _ in range(2):
        assert phases(fleet.run("--end", "pull-request")) == {"one": "pushed"}

    assert [(each["head"], each["base"]) for each in host.pull_requests()] == [("flow/one", "main")]
    assert "SHALL print hello" in host.git("show", "flow/one:openspec/specs/one/spec.md")
    assert fleet.git("rev-parse", "HEAD") == start
    assert sum(fleet.calls().values()) == 2


def test_a_job_in_another_clone_builds_and_the_owner_only_accepts(fleet, monkeypatch):
    fleet.plan("one")
    fleet.plan("two", after=["one"])
    host = Host(fleet, monkeypatch)
    assert json.loads(fleet.flow("export", "matrix").stdout) == {
        "include": [{"change": "one", "calls": 500, "usd": 50}]
    }
    clone = Project(fleet.root.with_name("clone"))
    clone.git("clone", "-q", str(host.home / "remote.git"), ".")

    clone.flow("run", "--job", "one", "--afk", "--calls", "1")
    rows = fleet.run("--fetch")

    assert phases(rows) == {"one": "merged", "two": "idle"}
    assert rows["one"]["calls"] == 2
    assert fleet.calls() == {"one task:1.1": 1, "one acceptance": 1}


def test_the_same_error_again_and_again_stops_the_run(fleet):
    fleet.configure(run={"repeats": 2}, limits={"attempts": 1})
    for name in ("one", "two", "zed"):
        fleet.plan(name)
    fleet.script("sys.exit(f'no licence for {change} in /tmp/{os.getpid()}')")

    state = fleet.json("run", "--afk", "-j", "1", exit=1)

    assert [row["phase"] for row in state["changes"]] == ["failed", "failed", "stopped"]
    assert "2 changes in a row" in state["reason"]
    fleet.script()
    assert phases(fleet.run("one", "--retry"))["one"] == "merged"


def test_a_change_is_built_again_when_the_base_alters_its_plan_during_the_run(fleet):
    fleet.plan("one")
    fleet.script("wait_for('go')")
    with fleet.begin() as owner:
        eventually(fleet.calls)
        fleet.replace("openspec/changes/one/specs/one/spec.md", "print hello", "print just hello")
        fleet.commit("Reword")
        (fleet.home / "go").touch()
        output = owner.communicate()[0]

    assert fleet.merges() == ["one"], output
    # Built, revised, and reviewed, since no test went from failing to passing for the new wording.
    assert fleet.calls() == {"one task:1.1": 3, "one acceptance": 1}
    assert "proof: reviewed" in fleet.git("grep", "-h", "proof:", "HEAD", "--", "openspec/changes")


def test_a_change_held_by_a_dirty_base_merges_once_that_is_clean(fleet):
    fleet.plan("quick")
    fleet.plan("slow")
    fleet.script("change == 'slow' and wait_for('go')")
    stray = fleet.write("stray.txt", "")
    with fleet.begin() as owner:
        try:
            assert any(line.startswith("merge_wait quick") for line in owner.stdout)
            stray.unlink()
            eventually(fleet.merges)
        finally:
            (fleet.home / "go").touch()
        owner.communicate()

    assert (owner.returncode, fleet.merges()) == (0, ["quick", "slow"])


@pytest.mark.parametrize("second", ["caller", "rename"], ids=["its own test", "a test on the base"])
def test_a_resolver_that_guts_a_test_lands_nothing(fleet, second):
    fleet.plan_hidden_conflict()
    fleet.script(f"""
        if change == {second!r}:
            while not any((CHECKOUT / "openspec/changes").glob("archive/*")):
                time.sleep(0.02)
        if done := target == "resolve":
            Path("tests/caller.sh").write_text("true")
    """)

    held = fleet.run(exit=3)[second]

    assert (held["phase"], "existing tests that it may not: tests/caller.sh" in held["reason"]) == ("waiting", True)
    assert fleet.failing_commits() == []
