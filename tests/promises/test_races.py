"""Things that happen at the same time: two builds, a build and its readers, a build and Ctrl-C."""

import signal
import subprocess
import sys

import psutil
import pytest

from tests.promises.effort import LONG, sample
from tests.promises.trial import LAUNCHER, eventually, processes_of
from tests.support.project import FLOW
from tests.support.sflow import LOCK

READERS = ("status", "why verification", "check", "validate --all", "graph", "build -n", "cost", "log")

HANGS_WITH_A_DAEMON = """
    import subprocess, time
    if target == "task:1.2" and not (HOME / "hanging").exists():
        subprocess.Popen(["sh", "-c", f"(touch {HOME}/hanging; exec sleep 600) &"], start_new_session=True)
        time.sleep(600)
"""


def launch(project, *arguments, program=(FLOW,)):
    return subprocess.Popen(
        [*program, *arguments],
        cwd=project.root,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )


@pytest.fixture
def hanging(approved):
    """A build that has landed one task, and whose agent for the other has started a daemon and hangs."""
    approved.script(HANGS_WITH_A_DAEMON)
    with launch(approved, "build", "-j", "1") as flow:
        try:
            assert eventually((approved.agent_home / "hanging").exists)
            yield flow
        finally:
            flow.kill()


@pytest.mark.slow
@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_a_stopped_build_keeps_its_work_and_leaves_no_process_and_no_lock(approved, hanging, number, status):
    assert eventually(lambda: ["sleep", "600"] in [each.info["cmdline"] for each in processes_of(approved)])
    hanging.send_signal(number)
    assert hanging.wait(60) == status
    assert eventually(lambda: not processes_of(approved), seconds=0 if number == signal.SIGINT else 60)
    assert approved.calls() == ["task:1.1", "task:1.1/review", "task:1.2"]
    assert approved.read("calc/one.sh") == "echo 1\n"
    approved.flow("build")
    assert approved.calls() == ["task:1.2", "task:1.2/review", "review", "verification"]


@pytest.mark.slow
def test_ctrl_c_stops_a_build_that_is_waiting_for_another(approved, hanging):
    trace = approved.write("../trace", "")
    with launch(approved, "build", program=[sys.executable, "-P", LAUNCHER, trace, "none", "-1"]) as second:
        assert eventually(lambda: "writers" in trace.read_text())
        second.send_signal(signal.SIGINT)
        assert second.wait(60) == 130


@pytest.mark.slow
def test_builds_started_together_pay_once(trial_of):
    trial = trial_of("landing code")
    for _ in range(10 if LONG else 1):
        trial.rewind()
        builds = [launch(trial.project, "build") for _ in range(2)]
        for output, flow in [(flow.communicate(timeout=240)[0], flow) for flow in builds]:
            assert flow.returncode == 0 or "Another flow is working" in output, output
        assert trial.project.status()["complete"]
        trial.assert_the_next_run_finishes()


@pytest.mark.slow
def test_readers_do_not_wait_for_a_build_that_is_stuck_in_a_landing(trial_of):
    trial = trial_of("landing code")
    for point in sample(trial.landing_points(), 1):
        trial.rewind()
        flow = trial.launch("freeze", point)
        try:
            assert eventually(lambda pid=flow.pid: psutil.Process(pid).status() == psutil.STATUS_STOPPED)
            for reader in READERS:
                assert trial.project.flow(*reader.split(), exit=None).returncode in (0, 1)
        finally:
            flow.send_signal(signal.SIGCONT)
        assert trial.wait_for(flow)[0] == 0
        trial.assert_the_next_run_finishes()


@pytest.mark.slow
def test_a_document_that_is_being_landed_is_not_mistaken_for_a_persons(scenario):
    targets = {f"part{number}": {"in": "request.md", "out": f"part{number}.md"} for number in range(16)}
    scenario.start(workflow="wide", workflows={"wide": {"targets": targets}})
    assert "adopted" not in scenario.flow("build", "-j", "4").output
    assert "hand:" not in scenario.read(LOCK)


@pytest.mark.slow
@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_a_landing_spares_an_edit_that_git_was_told_to_overlook(approved, flag):
    approved.write("calc/one.sh", "echo 0\n")
    approved.commit("A stub")
    approved.git("update-index", flag, "calc/one.sh")
    approved.write("calc/one.sh", "echo 0 # Only on this machine.\n")
    done = approved.flow("build", "task:1.1", exit=None)
    assert (approved.read("calc/one.sh"), done.returncode) == ("echo 0 # Only on this machine.\n", 3)


@pytest.mark.slow
def test_a_document_does_not_land_on_a_branch_that_was_switched_to_meanwhile(scenario):
    scenario.start().git("branch", "other")
    scenario.commit("A change")
    scenario.script("os.system(f'git -C {CHECKOUT} switch -q other')")
    scenario.flow("build", "brief", exit=None)
    assert scenario.git("status", "--porcelain") == ""
    scenario.git("switch", "-q", "main")
    scenario.flow("build", "brief")
    assert scenario.calls() == ["brief"]
