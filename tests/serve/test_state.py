import shutil
from pathlib import Path

import pytest

from dodo_flow.graph.project import Project
from dodo_flow.ops.client.messages import RefusedError
from dodo_flow.serve.serving import attached
from tests.support.fleet import eventually


def next_row(updates, name, **wanted):
    rows = (update.change for update in updates if update.change and update.change.id == name)
    return next(row for row in rows if all(getattr(row, field) == value for field, value in wanted.items()))


def test_the_state_follows_edits_on_disk(fleet, owning):
    client = owning()
    assert client.state().change("one").state == "approval"
    with client.updates() as stream:
        updates = iter(stream)
        row = next(updates).state.change("one")
        assert (row.state, row.target_status, row.tasks_done, row.tasks_total) == ("approval", "waiting", 0, 1)

        fleet.replace("openspec/changes/one/tasks.md", "[ ]", "[x]")
        assert next_row(updates, "one", tasks_done=1).revision > row.revision
        (fleet.root / "openspec/changes/one/execution-contract.md").unlink()
        assert next_row(updates, "one", state="contract").target_status == "missing"

        fleet.write("openspec/changes/two/flow.lock", "<<<<<<< ours\n")
        assert "flow.lock" in next_row(updates, "two", state="unreadable").error
        assert client.state().change("one").state == "contract"

        settings = fleet.read("flow.yaml")
        fleet.write("flow.yaml", "limits: [")
        assert "flow.yaml" in next_row(updates, "one", state="unreadable").error
        fleet.write("flow.yaml", settings)
        assert not next_row(updates, "one", state="contract").error

        shutil.rmtree(fleet.root / "openspec/changes/two")
        fleet.plan("three", commit=False)
        client.control("mark", ["three"])
        next_row(updates, "three", state="approval")
        assert [row.id for row in client.state().changes] == ["one", "three"]


@pytest.mark.slow
def test_a_parked_change_is_followed_in_its_worktree(fleet, owning):
    client = owning()
    client.control("mark", ["one"])
    client.control("start")
    owning.owner.wait_until_idle()
    tasks = Path(client.state().change("one").worktree, "openspec/changes/one/tasks.md")
    tasks.write_text(f"{tasks.read_text()}- [ ] 1.2 Tell people\n")
    eventually(lambda: client.state().change("one").tasks_total == 2, 30)


def test_a_reader_that_falls_behind_holds_nothing_up_and_gets_the_state_again(fleet, owning):
    client = owning()
    with client.updates() as stream, client.updates() as never_read:
        updates = iter(stream)
        next(updates)
        for _ in range(1600):
            owning.owner.mark(["one"])
            owning.owner.unmark(["one"])
        client.control("mark", ["two"])
        assert client.state().change("two").marked
        kinds = set()
        for update in updates:
            kinds.add(update.kind)
            rows = update.state.changes if update.state else [update.change]
            if any(row.id == "two" and row.marked for row in rows):
                break
        assert "state" in kinds
        owning.close()
        assert len(list(never_read)) < 3200


def test_a_second_process_attaches_and_leaves_the_owner_running(fleet, owning):
    first = owning()
    with attached(Project.open()) as (client, owner):
        assert owner is None
        client.control("mark", ["one"])
    assert first.state().change("one").marked


@pytest.mark.slow
def test_a_new_change_has_no_other_read_again_and_advice_names_a_change_only_among_several(fleet, owning):
    client = owning()
    before = client.state().change("one")
    assert before.next == "Run: flow approve -c one"
    fleet.plan("three", commit=False)
    client.control("mark", ["three"])
    eventually(lambda: client.state().change("three").state, 30)
    assert client.state().change("one") == before

    for name in ("two", "three"):
        shutil.rmtree(fleet.root / "openspec/changes" / name)
    with pytest.raises(RefusedError):
        client.control("mark", ["unknown"])  # This makes the owner look at once.
    eventually(lambda: client.state().change("one").next == "Run: flow approve", 30)
