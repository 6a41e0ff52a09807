"""`flow team`, through the command line wherever the command line adds something."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from dodo_flow.base.errors import FlowError
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.ops.new import new_change
from dodo_flow.ops.team import decisions, frontier, gates, inbox, ledger, notes, standing, units
from dodo_flow.ops.team.labels import Labels, label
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
    label(Change.of(opened(closed), "demo"), Labels(pull_request=7))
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


@pytest.mark.slow
def test_a_parked_question_holds_its_target_until_a_person_answers(started):
    started.flow("team", "gates", "park", "brief", "For whom?", "-o", "staff", "-o", "all", "--default", "all")
    standing.add(opened(started), "Add no\n dependency")
    assert started.json("next", exit=3)["stops"][0]["question"]["text"] == "For whom?"
    assert [item.status for item in inbox.peek(opened(started))] == ["blocked"]
    started.flow("team", "gates", "resolve", "brief", "1", env={"FLOW_ROLE": "writer"}, exit=2)
    gates.resolve(Change.of(opened(started)), "brief", "1")
    prompt = started.json("next")["work"]["prompt"]
    assert "A: staff" in prompt
    assert "- Add no dependency" in prompt
    with pytest.raises(FlowError, match="cannot hold design"):
        gates.park(Change.of(opened(started)), "design", "Too early?", [], "")


def test_a_question_of_another_name_holds_nothing_and_an_approval_is_not_given_unseen(planned):
    gates.park(Change.of(opened(planned)), "launch", "When?", ["now", "later"], "")
    listed = planned.json("team", "gates")["gates"]
    assert [(each["name"], each["holds_work"]) for each in listed] == [("approval", True), ("launch", False)]
    assert gates.resolve(Change.of(opened(planned)), "launch", "2").answer == "later"
    with pytest.raises(FlowError, match="flow approve"):
        gates.resolve(Change.of(opened(planned)), "approval", "approve")
    assert [each.name for each in gates.gates(opened(planned))] == ["approval"]


def test_the_frontier_follows_the_branches_and_not_the_numbers(repository):
    for name, number in (("base", 9), ("middle", 8), ("top", 7)):
        repository.git("switch", "-qc", name)
        new_change(opened(repository), name, "Something", None)
        label(Change.of(opened(repository), name), Labels(branch=name, pull_request=number))
        repository.commit(name)
    repository.git("branch", "-f", "main", "base")
    found = repository.json("team", "frontier")
    assert [(each["pull_request"], each["state"]) for each in found["stack"]] == [
        (9, "merged"),
        (8, "open"),
        (7, "open"),
    ]
    assert found["first_open"] == 8
    label(Change.of(opened(repository), "middle"), Labels(pull_request_state="closed"))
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
        "decisions.jsonl:1": lambda: decisions.add(Change.of(project), "x", why="", evidence=[], result="", about=""),
        ".openspec.yaml:1": lambda: label(Change.of(project), Labels(track="a")),
        "is a link": lambda: notes.write(project, "link", b"x", "note", replace=True),
        "--replace": lambda: notes.write(project, "plan", b"Second.", "plan", replace=False),
        "cannot name a note": lambda: notes.write(project, "../x", b"x", "note", replace=False),
    }.items():
        with pytest.raises(FlowError, match=cause):
            write()
    assert started.contents() == before


def test_a_label_keeps_the_comment_beside_it_and_a_state_goes_with_its_pull_request(started):
    started.write(f"{CHANGE}/.openspec.yaml", "schema: spec-driven\ntrack: the old one  # Ask Sales\n")
    label(Change.of(opened(started)), Labels(track="new", pull_request=7, pull_request_state="closed"))
    assert "\ntrack: new  # Ask Sales\n" in started.read(f"{CHANGE}/.openspec.yaml")
    label(Change.of(opened(started)), Labels(pull_request=9))
    assert frontier.frontier(opened(started)).first_open == 9
    started.write(f"{CHANGE}/.openspec.yaml", "{schema: spec-driven}\n")
    with pytest.raises(FlowError, match="by hand"):
        label(Change.of(opened(started)), Labels(track="new"))
    with pytest.raises(FlowError, match="no unit"):
        label(Change.of(opened(started), "project"), Labels(track="new"))


def test_a_pull_request_is_only_as_verified_as_its_weakest_change(closed):
    new_change(opened(closed), "later", "More", None)
    for name in ("demo", "later"):
        label(Change.of(opened(closed), name), Labels(pull_request=7))
    closed.commit("Label")
    assert [entry.verified for entry in ledger.ledger(opened(closed), 7)] == [True, False]
    assert "flow check checks -c later" in closed.flow("team", "ledger", "check", "7", exit=1).stdout


def test_evidence_does_not_follow_an_amended_commit_and_may_outlive_its_own(closed):
    label(Change.of(opened(closed)), Labels(pull_request=7))
    closed.commit("Label")
    closed.git("config", "notes.rewriteRef", "refs/notes/*")
    seen = ledger.record(opened(closed), 7, "HEAD", "live-ui-verified", "Clicked through", "").commit
    closed.write("calc/one.sh", "echo 5\n")
    closed.git("commit", "-qa", "--amend", "--no-edit")
    assert not ledger.look_up(opened(closed), 7).verified
    closed.git("reflog", "expire", "--expire=now", "--all")
    closed.git("prune")
    assert [entry.commit for entry in ledger.ledger(opened(closed)) if entry.verified] == [seen]


def test_nothing_told_to_the_team_is_hidden_by_an_archived_or_unreadable_change(started):
    for name in ("broken", "gone"):
        new_change(opened(started), name, "More", None)
    for name in ("gone", "project"):
        inbox.push(opened(started), name, "blocked", "Staging is down")
    gates.park(Change.of(opened(started), "project"), "launch", "When?", [], "")
    assert [gate.name for gate in gates.gates(opened(started))] == ["launch"]
    shutil.rmtree(started.root / "openspec/changes/gone")
    started.write("openspec/changes/broken/flow.lock", "<<<<<<< ours\n")
    assert [(item.change, item.status) for item in inbox.drain(opened(started))] == [
        ("@project", "blocked"),
        ("broken", "failed"),
        ("gone", "blocked"),
    ]
    assert inbox.peek(opened(started)) == []
    assert [unit.state for unit in units.units(opened(started))] == ["unreadable", "exploring"]

    label(Change.of(opened(started), "demo"), Labels(pull_request=7))
    started.write("openspec/changes/broken/decisions.jsonl", "{\n")
    for listing, expected in {"gates": "When?", "decisions": "When?", "ledger": "#7", "frontier": "next"}.items():
        said = started.flow("team", listing, exit=1)
        assert expected in said.stdout
        assert "cannot be read: broken: " in said.stderr
    with pytest.raises(FlowError):
        ledger.look_up(opened(started), 7)


def test_a_note_that_a_person_typed_has_its_kind_and_all_its_text(folder):
    typed = "---\ntitle: Rollout\nKind: 'Plan'\n---\nFriday.\n"
    folder.write("openspec/notes/typed.md", b"\xef\xbb\xbf" + typed.replace("\n", "\r\n").encode())
    folder.write("openspec/notes/prose.md", "kind: report\n")
    folder.write("openspec/notes/own.md", "---\nkind: report\n---\nDone.\n")
    found = [notes.read(opened(folder), name) for name in ("typed", "prose", "own")]
    assert [(each.kind, each.text) for each in found] == [
        ("plan", typed),
        ("note", "kind: report\n"),
        ("report", "Done.\n"),
    ]


def test_no_secret_of_the_environment_is_written_down(started, monkeypatch):
    monkeypatch.setenv("API_TOKEN", secret := "s3cr3t-s3cr3t")
    decisions.add(Change.of(opened(started)), secret, why=secret, evidence=[secret], result="", about=secret)
    gates.park(Change.of(opened(started)), "key", secret, [secret], secret)
    gates.resolve(Change.of(opened(started)), "key", secret)
    standing.add(opened(started), secret)
    notes.write(opened(started), "log", secret.encode(), "note", replace=False)
    written = b"".join(started.contents().values())
    assert b"[redacted API_TOKEN]" in written
    assert secret.encode() not in written


@pytest.mark.slow
def test_a_change_that_a_run_parked_is_seen_as_it_stands_in_its_worktree(scenario):
    scenario.start().commit("Ask")
    scenario.flow("run", exit=3)
    (item,) = scenario.json("team", "inbox", "drain")["items"]
    assert (item["status"], "approve" in item["next"] + item["report"]) == ("blocked", True)
    assert inbox.peek(opened(scenario)) == []
    assert [(unit.state, unit.branch) for unit in units.units(opened(scenario))] == [("bridging", "flow/demo")]
    gates.park(Change.of(opened(scenario)), "launch", "When?", [], "")
    assert [gate.name for gate in gates.gates(opened(scenario))] == ["approval", "launch"]
    assert gates.resolve(Change.of(opened(scenario)), "launch", "Soon").answer == "Soon"
    assert "its work is in" in scenario.flow("team", "pickup").stdout
    assert scenario.git("status", "--porcelain") == ""
