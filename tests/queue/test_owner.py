import threading

import psutil
import pytest

from dodo_flow.base.files import temporary_beside
from dodo_flow.graph.project import Project
from dodo_flow.ops.run import owner_of
from dodo_flow.queue.options import RunOptions
from tests.support.fleet import eventually, phases


def opened(fleet, **options):
    return owner_of(Project.open(fleet.root), RunOptions(afk=1, **options))


def agents(fleet):
    return [each["pid"] for each in fleet.log() if psutil.pid_exists(each["pid"])]


def test_a_mark_only_selects_and_a_refusal_changes_nothing(fleet):
    fleet.plan("one")
    with opened(fleet) as owner:
        assert owner.start().outcome == "target_ineligible"
        assert owner.mark(["one", "absent"]).outcome == "change_not_found"
        assert not owner.snapshot().change("one").marked
        fleet.plan("new")
        before = owner.snapshot().sequence
        assert [owner.mark(["new"]).outcome, owner.mark(["new"]).outcome] == ["marked", "unchanged"]
        assert owner.feed.after(before)[-1].change == owner.snapshot().change("new")
        assert owner.force_stop_change("new").outcome == "target_ineligible"
        assert [owner.stop().outcome, owner.unmark(["new"]).outcome] == ["unchanged", "unmarked"]
        assert "Another `flow run`" in fleet.flow("run", exit=2).stderr
    assert (owner.snapshot().mode, fleet.calls()) == ("closed", {})


@pytest.mark.slow
def test_one_change_is_killed_while_another_goes_on_and_no_listener_holds_that_up(fleet):
    for name in ("doomed", "spared", "third"):
        fleet.plan(name)
    fleet.script("import signal; signal.signal(signal.SIGTERM, signal.SIG_IGN); wait_for('go')")
    heard, release = [], threading.Event()
    with opened(fleet, jobs=2) as owner, owner.feed.listening(lambda update: heard.append(release.wait() and update)):
        try:
            owner.mark(["doomed", "spared", "third"])
            assert owner.start().outcome == "accepted"
            eventually(lambda: len(agents(fleet)) == 2)
            assert [owner.force_stop_change(name).outcome for name in ("third", "doomed")] == ["stopped"] * 2
            assert len(agents(fleet)) == 1
            (fleet.home / "go").touch()
            owner.wait_until_idle()
        finally:
            release.set()
        rows = {row.id: (row.phase, row.marked, row.episode) for row in owner.snapshot().changes}
    assert rows == {"doomed": ("stopped", False, 1), "spared": ("merged", False, 1), "third": ("stopped", False, 1)}
    assert ("spared", "task:1.1") in [(each.event.change, each.event.target) for each in heard if each.event]


@pytest.mark.slow
def test_stop_lets_a_call_finish_and_start_takes_it_from_there(fleet):
    fleet.plan("one")
    fleet.script("wait_for('go')")
    with opened(fleet) as owner:
        owner.mark(["one"])
        owner.start()
        eventually(fleet.calls)
        assert owner.stop().outcome == "accepted"
        (fleet.home / "go").touch()
        owner.wait_until_idle()
        assert (owner.snapshot().change("one").phase, fleet.calls("end")) == ("stopped", {"one task:1.1": 1})
        owner.start()
        owner.wait_until_idle()
        row = owner.snapshot().change("one")
    assert (row.phase, row.episode, row.calls) == ("merged", 2, 2)


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["kill", "terminate"])
def test_no_agent_outlives_the_owner_and_its_death_costs_no_attempt(fleet, ending):
    fleet.configure(limits={"attempts": 1})
    fleet.plan("one")
    fleet.script("wait_for('go')")
    with fleet.begin() as owner:
        eventually(lambda: agents(fleet))
        getattr(owner, ending)()
    eventually(lambda: not agents(fleet))

    (fleet.home / "go").touch()
    assert phases(fleet.run()) == {"one": "merged"}


@pytest.mark.slow
def test_one_j_and_one_budget_cover_all_changes(fleet):
    for name in ("one", "two", "three"):
        fleet.plan(name)
    fleet.script("time.sleep(0.7 if target == 'acceptance' else 0)")

    rows = fleet.run("-j", "1", "--calls", "3", exit=4)

    assert (fleet.most_at_once(), sum(fleet.calls().values())) == (1, 3)
    assert any("The run has reached its limit of 3 calls" in row["reason"] for row in rows.values())


@pytest.mark.slow
def test_a_change_that_only_waits_for_a_clean_checkout_can_still_be_stopped(fleet):
    fleet.plan("held")
    fleet.plan("slow")
    fleet.script("change == 'slow' and wait_for('go')")
    stray = fleet.write("stray.txt", "")
    with opened(fleet) as owner:
        owner.mark(["held", "slow"])
        owner.start()
        eventually(lambda: owner.snapshot().change("held").phase == "merge_wait")
        assert owner.force_stop_change("held").outcome == "stopped"
        stray.unlink()
        (fleet.home / "go").touch()
        owner.wait_until_idle()
    assert fleet.merges() == ["slow"]


@pytest.mark.slow
def test_a_stop_that_cannot_be_written_down_ends_the_agents(fleet):
    fleet.plan("one")
    fleet.script("wait_for('never')")
    with opened(fleet) as owner:
        owner.mark(["one"])
        owner.start()
        eventually(fleet.calls)
        temporary_beside(fleet.root / ".git/flow/run/terms-v1.json").mkdir()
        assert owner.stop().outcome == "accepted"
        owner.wait_until_idle()
        assert (owner.snapshot().change("one").phase, agents(fleet)) == ("stopped", [])
