"""Whatever has stopped a change, and however it was run, the command that flow prints takes it further."""

import re
import subprocess

import pytest

from tests.support.code_host import Host
from tests.support.fleet import ALL_TESTS, eventually
from tests.support.project import FLOW, Project
from tests.views.stops import STOPS, Troubled

pytestmark = pytest.mark.slow


def statuses(project):
    return {each["id"]: each for each in project.json("status")["changes"]}


def test_after_a_build(tmp_path):
    fleet = Troubled(tmp_path / "project")
    last_lines = [fleet.flow("build", "-c", name, "--afk=1", exit=None).stdout.splitlines()[-1] for name in STOPS]
    assert {name: (each["target"], each["standing"]) for name, each in statuses(fleet).items()} == STOPS
    fleet.mend()
    # The review's failure holds for the code that it saw, so it goes before any more code lands.
    for line in reversed(last_lines):
        fleet.follow(line)
    assert [name for name, each in statuses(fleet).items() if not each["complete"]] == []


def test_after_a_run_whether_its_owner_has_gone_or_stays(tmp_path):
    fleet = Troubled(tmp_path / "project")
    rows = fleet.run(exit=1)
    fleet.mend()
    advised = statuses(fleet)
    assert advised["sloppy"]["next"] in fleet.flow("archive", "sloppy", exit=1).stderr
    for name in ("unapproved", "sloppy", "blocked"):
        fleet.follow(rows[name]["blocker"]["clears"])
    with subprocess.Popen([FLOW, "run", "--stay"], cwd=fleet.root, stdout=subprocess.DEVNULL) as owner:
        try:
            eventually(lambda: fleet.flow("client", "status", exit=None).returncode == 0)
            for name in statuses(fleet):
                fleet.follow(advised[name]["next"])
        finally:
            owner.terminate()
    assert sorted(fleet.merges()) == sorted(STOPS)


def test_after_a_job_on_another_machine(tmp_path, monkeypatch):
    names = ["asking", "sloppy", "unapproved"]
    fleet = Troubled(tmp_path / "project", names)
    remote = Host(fleet, monkeypatch).home / "remote.git"
    fleet.git("clone", "-q", str(remote), str(tmp_path / "worker"))
    worker = Project(tmp_path / "worker")
    said = {name: worker.flow("run", "--job", name, "--afk=1", exit=None).stdout for name in names}
    fleet.mend()

    person = fleet.clone_at("flow/unapproved", remote)
    approval, _, rest = said["unapproved"].partition("Go to a checkout of flow/unapproved")[2].partition("Push")
    person.flow(*approval.partition("flow ")[2].strip(". ").split(), "--yes")
    person.git("push", "-q")
    fleet.follow(rest)

    fleet.run("--fetch", "asking", "sloppy", exit=1)
    advised = statuses(fleet)
    assert {name: each["standing"] for name, each in advised.items()} == {"asking": "waiting", "sloppy": "failed"}
    fleet.follow(advised["sloppy"]["next"])
    fleet.follow(advised["asking"]["next"])
    assert sorted(fleet.merges()) == names
    assert fleet.json("cost")["total"]["calls"] == fleet.calls().total()


def test_after_a_limit_which_stops_showing_once_it_is_raised(tmp_path):
    fleet = Troubled(tmp_path / "project", ["sloppy"], limits={"calls": 1})
    fleet.flow("build", "--afk=1", exit=4)
    status = statuses(fleet)["sloppy"]
    assert (status["standing"], "limits.calls" in status["next"]) == ("failed", True)
    fleet.mend()
    fleet.configure(limits={})
    assert statuses(fleet)["sloppy"]["standing"] == "open"
    fleet.follow(status["next"])
    assert statuses(fleet)["sloppy"]["complete"]


def test_after_a_fix_has_asked_and_then_failed(tmp_path):
    fleet = Troubled(tmp_path / "project", ["unapproved"], checks=["for test in tests/*.sh; do sh $test || exit; done"])
    fleet.script("""
        done = True
        if "A person says" not in prompt:
            print(json.dumps({"status": "question", "question": "Which greeting?", "options": ["hi"]}))
        elif (HOME / "mended").exists():
            Path("greet.sh").write_text("echo hi\\n")
            Path("tests/greet.sh").write_text('test "$(sh greet.sh)" = hi\\n')
    """)
    fleet.flow("fix", "greet briefly", exit=3)
    assert "Fix, waiting: greet briefly" in fleet.flow("status").stdout
    assert "Which greeting?" in fleet.flow("why", "fix").stdout
    assert "Which greeting?" in fleet.flow("answer", "fix", exit=3).stdout
    assert fleet.flow("answer", "fix", "hi").stdout.endswith("Run: flow fix\n")
    fleet.flow("fix", exit=1)
    [fix] = fleet.json("status")["fixes"]
    assert (fix["standing"], fix["next"].endswith("flow fix -B")) == ("failed", True)
    fleet.mend()
    fleet.flow("fix", "-B")
    assert "fixes" not in fleet.json("status")


def test_a_project_wide_target_is_advised_by_its_name(scenario):
    own = {"notes": {"in": "/flow.yaml", "out": "notes.md", "role": "writer"}}
    scenario.start(workflows={"own": {"scope": "project", "targets": own}})
    said = scenario.flow("build", "notes", "--agent", "manual", exit=3).output
    assert "flow build notes" in said
    assert "flow init --agent" in said
    assert "TARGET" not in said + scenario.flow("status", "-c", "project").stdout


def test_an_upgrade_does_not_call_the_request_gone(scenario):
    scenario.start(workflow="hotfix")
    scenario.flow("build", exit=3)
    scenario.approve()
    scenario.write("openspec/changes/demo/request.md", "".join(f"f{n}() SHALL return {n}.\n" for n in (1, 2, 3)))
    said = scenario.flow("build", exit=3).output
    assert "upgraded to sflow" in said
    assert "request.md is no longer one of its inputs" in scenario.target("approval")["reasons"]


@pytest.mark.parametrize("way", ["build", "run"])
def test_after_a_patch_was_kept_back_for_changing_a_test(tmp_path, way):
    fleet = Troubled(tmp_path / "project", ["unapproved"], checks=[ALL_TESTS])
    fleet.plan("tamperer", also="rm registry.txt; echo true > tests/start.sh", writes=["registry.txt", "tests"])
    fleet.flow(way, *["-c"] * (way == "build"), "tamperer", "--afk=1", exit=3)
    status = statuses(fleet)["tamperer"]
    assert (status["target"], status["standing"]) == ("task:1.1", "waiting")
    paid = fleet.calls()["tamperer task:1.1"]

    fleet.follow(re.search(r"flow (-C \S+ )?accept .*", status["next"])[0])

    assert fleet.read("tests/start.sh") == "true\n"
    assert fleet.calls()["tamperer task:1.1"] == paid + 1  # The reviewer, and no builder.
