"""`flow team`, through the command line wherever the command line adds something."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from dodo_flow.base.errors import FlowError
from dodo_flow.graph.project import Project
from dodo_flow.ops.new import new_change
from dodo_flow.ops.team import decisions, frontier, gates, inbox, ledger, notes, standing, units
from dodo_flow.store import lock
from tests.support.sflow import CHANGE, LOCK


def opened(project):
    return Project.open(project.root)


@pytest.fixture
def started(repository):
    new_change(opened(repository), "demo", "Add due dates", None)
    return repository


def test_labels_go_beside_what_a_person_wrote_and_units_can_be_filtered(started):
    written = "\ufefftrack: old\r\n# Ours\r\nschema: spec-driven"
    started.write(f"{CHANGE}/.openspec.yaml", written.encode())
    new_change(opened(started), "other", "More", None)
    started.flow("team", "units", "set", "demo", "--track", "billing", "--pr", "7")
    expected = written.replace("old", "billing") + "\r\npull_request: 7\r\n"
    assert (started.root / CHANGE / ".openspec.yaml").read_bytes() == expected.encode()
    (unit,) = started.json("team", "units", "--track", "billing")["units"]
    assert (unit["id"], unit["state"], unit["branch"], unit["pull_request"]) == ("demo", "exploring", "main", 7)
    assert units.units(opened(started), state="closing") == []


def test_flows_checks_verify_their_own_code_and_no_other(closed):
    units.label(opened(closed), "demo", units.Labels(pull_request=7))
    notes.write(opened(closed), "idea", b"A note is not code.", "note", replace=False)
    closed.commit("Label")
    entry = closed.json("team", "ledger", "check", "7")["entry"]
    assert (entry["verdict"], entry["evidence"][0]["source"]) == ("unit-test-verified", "flow")

    closed.write("calc/one.sh", "echo 5\n")
    closed.commit("Break it")
    assert "NOT-VERIFIED" in closed.flow("team", "ledger", "check", "7", exit=1).stdout
    assert ledger.look_up(opened(closed), 7, "HEAD~").verified
    closed.flow("check", "checks", exit=1)
    assert ledger.record(opened(closed), 7, "HEAD", "live-ui-verified", "Looks fine", "").verdict == "verifier-failed"
    assert [(item.target, item.status) for item in inbox.peek(opened(closed))] == [("checks", "failed")]


def test_outside_evidence_is_marked_and_holds_for_one_commit_of_one_pull_request(started):
    shown = started.flow("team", "ledger", "record", "7", "HEAD", "type-check-only", "mypy", "--verifier", "CI").stdout
    assert "from outside, by CI: mypy" in shown
    assert not ledger.look_up(opened(started), 7, "HEAD").verified
    assert ledger.record(opened(started), 7, "HEAD", "live-ui-verified", "Clicked through", "").verified
    assert not ledger.look_up(opened(started), 8, "HEAD").verified
    started.git("commit", "-q", "--allow-empty", "-m", "Nothing")
    assert not ledger.look_up(opened(started), 7, "HEAD").verified
    assert [entry["verdict"] for entry in started.json("team", "ledger", "--pr", "7")["entries"]] == [
        "live-ui-verified"
    ]


def test_each_inbox_item_is_drained_once_whoever_asks(closed):
    closed.flow("team", "inbox", "push", "demo", "deployed", "On staging")
    assert [item["status"] for item in closed.json("team", "inbox")["items"]] == ["finished", "deployed"]
    with ThreadPoolExecutor() as pool:
        drained = pool.map(lambda _: inbox.drain(opened(closed)), range(4))
    assert sorted(map(len, drained)) == [0, 0, 0, 2]
    assert closed.git("status", "--porcelain") == ""


def test_a_parked_question_holds_its_target_until_a_person_answers(started):
    started.flow("team", "gates", "park", "brief", "For whom?", "-o", "staff", "-o", "all", "--default", "all")
    standing.add(opened(started), "Add no\n dependency")
    assert started.json("next", exit=3)["stops"][0]["question"]["text"] == "For whom?"
    assert [item.status for item in inbox.peek(opened(started))] == ["blocked"]
    started.flow("team", "gates", "resolve", "brief", "1", env={"FLOW_ROLE": "writer"}, exit=2)
    gates.resolve(opened(started).change(), "brief", "1")
    prompt = started.json("next")["work"]["prompt"]
    assert "A: staff" in prompt
    assert "- Add no dependency" in prompt
    with pytest.raises(FlowError, match="cannot hold design"):
        gates.park(opened(started).change(), "design", "Too early?", [], "")


def test_a_question_of_another_name_holds_nothing_and_an_approval_is_not_given_unseen(planned):
    gates.park(opened(planned).change(), "launch", "When?", ["now", "later"], "")
    listed = planned.json("team", "gates")["gates"]
    assert [(each["name"], each["holds_work"]) for each in listed] == [("approval", True), ("launch", False)]
    assert gates.resolve(opened(planned).change(), "launch", "2").answer == "later"
    with pytest.raises(FlowError, match="flow approve"):
        gates.resolve(opened(planned).change(), "approval", "approve")
    assert [each.name for each in gates.gates(opened(planned))] == ["approval"]


def test_the_frontier_follows_the_branches_and_not_the_numbers(repository):
    for name, number in (("base", 9), ("middle", 8), ("top", 7)):
        repository.git("switch", "-qc", name)
        new_change(opened(repository), name, "Something", None)
        units.label(opened(repository), name, units.Labels(branch=name, pull_request=number))
        repository.commit(name)
    repository.git("branch", "-f", "main", "base")
    found = repository.json("team", "frontier")
    assert [(each["pull_request"], each["state"]) for each in found["stack"]] == [
        (9, "merged"),
        (8, "open"),
        (7, "open"),
    ]
    assert found["first_open"] == 8
    units.label(opened(repository), "middle", units.Labels(pull_request_state="closed"))
    assert frontier.frontier(opened(repository)).first_open == 7


def test_the_code_host_can_say_that_a_shipped_change_was_squashed(started, tmp_path, monkeypatch):
    url, head = "https://host.invalid/a/b/pull/5", started.git("rev-parse", "HEAD")
    started.write(LOCK, lock.render({"ship": lock.Receipt(answer=url)}))
    started.git("remote", "add", "origin", str(tmp_path))
    row = {"number": 5, "url": url, "state": "MERGED", "headRefOid": head, "isCrossRepository": False}
    (tmp_path / "gh").write_text(f"#!/bin/sh\necho '{json.dumps([row])}'\n")
    (tmp_path / "gh").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    assert frontier.frontier(opened(started)).first_open == 5
    assert frontier.frontier(opened(started), ask_host=True).first_open is None


def test_the_pickup_is_checked_against_git_and_its_hook_is_silent_elsewhere(closed):
    closed.flow("team", "decisions", "append", "Keep sh", "--why", "It is everywhere", "--evidence", "calc/one.sh")
    assert decisions.trail(opened(closed))[-1].decision.evidence == ["Why: It is everywhere", "calc/one.sh"]
    closed.flow("team", "notes", "write", "rollout", "--kind", "plan", stdin="Friday.\n")
    closed.write("calc/one.sh", "echo 5\n")
    said = json.loads(closed.flow("team", "pickup", "--hook").stdout)["hookSpecificOutput"]["additionalContext"]
    for fact in ("2 of 2 tasks", "uncommitted edits: calc/one.sh", "checks have not run", "Keep sh", "rollout"):
        assert fact in said
    assert closed.flow("-C", "..", "team", "pickup", "--hook").output == ""


def test_writes_refuse_links_and_damaged_files_and_lose_nothing(started):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda number: standing.add(opened(started), f"Order {number % 5}"), range(8)))
    assert sorted(standing.orders(opened(started))) == [f"Order {number}" for number in range(5)]
    notes.write(opened(started), "plan", b"First.", "plan", replace=False)
    started.write(f"{CHANGE}/decisions.jsonl", "cut short\n")
    started.write(f"{CHANGE}/.openspec.yaml", "pull_request: soon\n")
    (started.root / "openspec/notes/link.md").symlink_to("../../README.md")
    before, project = started.contents(), opened(started)
    for cause, write in {
        "decisions.jsonl:1": lambda: decisions.add(project.change(), "x", why="", evidence=[], result="", about=""),
        ".openspec.yaml:1": lambda: units.label(project, "demo", units.Labels(track="a")),
        "is a link": lambda: notes.write(project, "link", b"x", "note", replace=True),
        "--replace": lambda: notes.write(project, "plan", b"Second.", "plan", replace=False),
        "cannot name a note": lambda: notes.write(project, "../x", b"x", "note", replace=False),
    }.items():
        with pytest.raises(FlowError, match=cause):
            write()
    assert started.contents() == before
