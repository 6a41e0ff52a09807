"""When `flow watch` calls an agent, and when it must not."""

import fcntl
import shutil
import time

import psutil
import pytest

from tests.support.sflow import CHANGE, DESIGN, LOCK, SPEC, TASKS

pytestmark = pytest.mark.slow

AFTER_SPECS = ["design", "tasks", "contract"]
HOLD = """
    import time
    if target == {target!r} and not (HOME / "pid").exists():
        (HOME / "pid.tmp").write_text(str(os.getpid()))
        (HOME / "pid.tmp").rename(HOME / "pid")
        while not (HOME / "go").exists():
            time.sleep(0.02)
"""


def held_agent(scenario):
    deadline = time.monotonic() + 40
    while not (scenario.agent_home / "pid").exists():
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return int((scenario.agent_home / "pid").read_text())


def test_a_burst_of_saves_gives_one_rebuild_that_stops_at_approval(approved, watch):
    watching, text = watch(approved, "--settle", "1"), approved.read(SPEC)
    for number in range(50):
        approved.write(SPEC, text.replace("return 1", f"return {100 + number}"))
        time.sleep(0.03)
    watching.expect("spent 3 calls")
    time.sleep(1.3)
    assert approved.calls() == AFTER_SPECS
    assert "constant 149" in approved.read(DESIGN)
    assert approved.statuses()["approval"] == "waiting"
    assert len(watching.said("next ")) == 1
    assert watching.said("flow approve")


def test_staleness_shows_at_once_and_enter_ends_the_wait(planned, watch):
    watching = watch(planned)
    planned.replace(SPEC, "return 1", "return 11")
    watching.expect("stale design")
    watching.expect("after 15 s")
    assert planned.calls() == []
    watching.enter()
    watching.expect("spent 3 calls")
    # The writer's lock is free again.
    planned.approve()


def test_a_call_is_cancelled_when_its_input_changes_and_the_wait_doubles(planned, watch):
    planned.script(HOLD.format(target="design"))
    watching = watch(planned, "--settle", "0.2")
    planned.replace(SPEC, "return 1", "return 11")
    agent = held_agent(planned)
    planned.replace(SPEC, "return 11", "return 12")
    watching.expect("stopped design")
    assert not psutil.pid_exists(agent)
    watching.expect("after 0.4 s")
    watching.expect("spent 3 calls")
    assert planned.calls() == ["design", *AFTER_SPECS]
    planned.replace(SPEC, "return 12", "return 13")
    watching.expect("after 0.2 s")


def test_typing_further_on_spares_the_running_call_and_buys_no_other(planned, watch):
    planned.script(HOLD.format(target="design"))
    watching = watch(planned)
    planned.replace(SPEC, "return 1", "return 11")
    watching.expect("next design")
    watching.enter()
    held_agent(planned)
    planned.write(TASKS, planned.read(TASKS) + "\nHalf a sent")
    time.sleep(0.3)
    (planned.agent_home / "go").touch()
    watching.expect("built design")
    watching.expect("stopped tasks")
    watching.expect("after 30 s")
    assert planned.calls() == ["design"]
    assert watching.said("spent 1 call,")


def test_a_failing_agent_is_not_called_again_until_an_input_changes(planned, watch):
    planned.script("sys.exit(1)")
    watching = watch(planned, "--settle", "0.1")
    planned.replace(SPEC, "return 1", "return 11")
    watching.expect("spent")
    assert set(planned.calls()) == {"design"}
    planned.write(SPEC, planned.read(SPEC) + "\n")
    time.sleep(0.6)
    watching.stop()
    watching = watch(planned, "--settle", "0")
    watching.expect("failed design")
    assert planned.calls() == []
    planned.script()
    planned.replace(SPEC, "return 11", "return 12")
    watching.expect("built contract")


def test_a_call_that_timed_out_is_not_repeated_for_the_sake_of_another_target(scenario, watch):
    targets = {name: {"in": f"{name}.txt", "out": f"{name}.md"} for name in ("slow", "quick")}
    scenario.start(workflow="two", workflows={"two": {"targets": targets}}, limits={"timeout": "2s"})
    scenario.script(HOLD.format(target="slow"))
    scenario.write(f"{CHANGE}/slow.txt", "Slow.\n")
    watching = watch(scenario, "--settle", "0.1")
    watching.expect("spent 1 call")
    scenario.write(f"{CHANGE}/quick.txt", "Quick.\n")
    watching.expect("spent")
    assert scenario.calls() == ["slow", "quick"]
    watching.enter()
    watching.expect("built slow")


def test_a_document_in_mid_edit_is_neither_repaired_nor_restored(planned, watch):
    watching = watch(planned, "--settle", "0.1")
    for text, complaint in [("## ADDED Requirements\n\n### Requirement: half\n", "invalid"), ("", "missing")]:
        planned.write(SPEC, text)
        watching.expect(f"failed specs: it is {complaint}")
        assert (planned.read(SPEC), planned.calls()) == (text, [])


def test_it_spends_a_quarter_of_the_limit(scenario, watch):
    watching = watch(scenario.start(limits={"calls": 8}), "--settle", "0")
    watching.expect("limit of 2 agent calls while watching")
    watching.expect("spent")
    time.sleep(0.3)
    assert scenario.calls() == ["brief", "proposal"]
    assert len(watching.said("limit of")) == 1


def test_it_pauses_for_a_merge(planned, watch):
    planned.commit("Plan")
    planned.git("switch", "-qc", "other")
    planned.replace(SPEC, "return 1", "return 11")
    planned.commit("Eleven")
    planned.git("switch", "-q", "main")
    watching = watch(planned, "--settle", "0.5")
    planned.git("merge", "--no-ff", "--no-commit", "other")
    watching.expect("paused a git merge")
    watching.enter()
    time.sleep(1)
    assert planned.calls() == []
    planned.git("commit", "-qm", "Merge")
    watching.expect("spent 3 calls")


def test_it_waits_for_another_writer(planned, watch):
    watching = watch(planned, "--settle", "0")
    with (planned.root / ".git/flow/writers/demo.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        planned.replace(SPEC, "return 1", "return 11")
        watching.expect("Another flow is working on demo")
    watching.expect("spent 3 calls")


def test_every_managed_change_is_built_and_no_other(planned, watch):
    shutil.copytree(planned.root / CHANGE, planned.root / "openspec/changes/second")
    planned.write("openspec/changes/theirs/proposal.md", planned.read(f"{CHANGE}/proposal.md"))
    watching = watch(planned, "design", "--settle", "0.1")
    planned.replace(SPEC.replace("demo", "second"), "return 1", "return 11")
    watching.expect("built second design")
    watching.expect("spent")
    for name in ("demo", "second"):
        shutil.rmtree(planned.root / "openspec/changes" / name)
    watching.expect("watching no change")
    assert planned.calls() == ["design"]
    assert not planned.exists("openspec/changes/theirs/flow.lock")


def test_the_first_edit_of_the_only_unmanaged_change_counts(planned, watch):
    (planned.root / LOCK).unlink()
    watching = watch(planned)
    planned.replace(SPEC, "return 1", "return 11")
    watching.expect("stale design")


def test_a_named_phase_is_built_once_it_is_approved(planned, watch):
    watching = watch(planned, "closing", "--settle", "0.3")
    planned.approve()
    watching.expect("built verification")
    watching.expect("spent")
    assert planned.status()["complete"]
    assert not watching.said("stopped")


def test_ctrl_c_ends_the_agent(planned, watch):
    planned.script(HOLD.format(target="design"))
    watching = watch(planned, "--settle", "0")
    planned.replace(SPEC, "return 1", "return 11")
    agent = held_agent(planned)
    watching.stop()
    assert not psutil.pid_exists(agent)
