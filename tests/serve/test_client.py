import json
import socket
import threading
from pathlib import Path

import pytest

from dodo_flow.graph.project import Project
from dodo_flow.ops.client.address import listening
from dodo_flow.ops.client.connection import Client
from dodo_flow.ops.client.messages import REFUSALS, RefusedError
from dodo_flow.ops.client.waiting import wait
from dodo_flow.queue.outcomes import RunOutcome, record
from tests.support.fleet import eventually
from tests.support.project import SOURCE


def marks(envelope):
    return {row["id"]: (row["marked"], row["phase"]) for row in envelope["state"]["changes"]}


def test_each_refusal_has_its_own_documented_exit_status():
    assert len(set(REFUSALS.values())) == len(REFUSALS)
    manual = (SOURCE / "docs/api.md").read_text()
    assert [name for name, status in REFUSALS.items() if f"| `{name}` | {status} |" not in manual] == []


def test_a_mark_only_selects_and_a_refusal_changes_nothing(fleet, owning, ask):
    owning()
    ask("target_ineligible", "start")
    assert ask("marked", "mark", "one")["changes"] == ["one"]
    ask("unchanged", "mark", "one")
    assert "Did you mean 'two'?" in ask("change_not_found", "mark", "two", "twoo")["message"]
    ask("owner_restarted", "mark", "two", "--instance-id", "an-earlier-one")
    ask("target_ineligible", "force-stop-change", "one")
    ask("unchanged", "stop")
    ask("usage_error", "mark")
    ask("usage_error", "mark", "\udcff")
    ask("owner_restarted", "mark", "two", "--instance-id", "a\nb")
    ask("usage_error", "wait", "one", "--timeout", "soon")
    ask("change_not_found", "wait", "three")
    ask("timeout", "wait", "one", "--timeout", "1s")
    status = ask("observed", "status")
    assert marks(status) == {"one": (True, "idle"), "two": (False, "idle")}
    assert "[x] one  idle        approval    0/1\n" in fleet.flow("client", "status").stdout
    ask("unmarked", "unmark", "one", "--instance-id", status["instance"])
    assert not fleet.calls()


@pytest.mark.slow
def test_one_change_is_killed_and_the_other_completes_with_proof(fleet, owning, ask, recorder):
    fleet.script("if change == 'two': wait_for('never')")
    owning(afk=1)
    ask("subscribed", "subscribe", "set", "one", "two", argv=[recorder.program, "$HOME; x", "--json"])
    ask("marked", "mark", "one", "two")
    ask("accepted", "start")
    completed = ask("completed", "wait", "one")
    assert completed["commit"] == fleet.git("rev-parse", "HEAD")
    assert completed["change"]["state"] == "archived"
    assert completed["change"]["calls"] == 2
    eventually(lambda: fleet.calls()["two task:1.1"])
    ask("stopped", "force-stop-change", "two")
    assert ask("change_requires_action", "wait", "two")["change"]["phase"] == "stopped"

    owning.close()
    first, second = sorted(recorder.calls(), key=lambda call: call["event"]["change"]["id"])
    assert first["argv"] == ["$HOME; x", "--json"]
    assert (first["event"]["event"], first["event"]["commit"]) == ("completed", completed["commit"])
    assert second["event"]["event"] == "stopped"
    ask("completed", "wait", "one")
    ask("change_requires_action", "wait", "two")


def test_without_an_owner_wait_answers_from_git(fleet, ask):
    assert fleet.json("client", "status", exit=5)["outcome"] == "owner_not_running"
    ask("owner_not_running", "wait", "one")
    ask("change_not_found", "wait", "three")
    fleet.git("branch", "flow/one")
    repository = Project.open().repository
    record(repository, "one", repository.head(), RunOutcome("rejected", "It greets nobody"))
    assert "It greets nobody" in ask("change_rejected", "wait", "one")["message"]


def test_a_pushed_change_is_complete_only_if_the_remote_has_it(fleet, ask, tmp_path):
    fleet.git("init", "-q", "--bare", str(tmp_path / "remote"))
    fleet.git("remote", "add", "origin", str(tmp_path / "remote"))
    fleet.git("switch", "-q", "-c", "flow/one")
    (fleet.root / "openspec/changes/archive").mkdir()
    fleet.git("mv", "openspec/changes/one", "openspec/changes/archive/2026-01-01-one")
    fleet.commit("Archive")
    tip = fleet.git("rev-parse", "HEAD")
    fleet.git("switch", "-q", "main")
    record(Project.open().repository, "one", tip, RunOutcome("pushed"))
    ask("evidence_error", "wait", "one")
    fleet.git("push", "-q", "origin", "flow/one")
    assert ask("completed", "wait", "one")["commit"] == tip


def test_a_wait_is_released_when_its_owner_ends(fleet, owning):
    client, found = owning(), []
    client.state()
    thread = threading.Thread(target=lambda: found.append(wait(Project.open(), client, "one")))
    thread.start()
    thread.join(0.3)
    assert not found
    owning.close()
    thread.join()
    assert found[0].outcome == "owner_not_running"


def test_broken_settings_fail_a_wait_and_not_a_stop(fleet, owning, ask):
    owning()
    fleet.write("flow.yaml", "limits: [")
    ask("unchanged", "force-stop")
    assert "flow.yaml" in ask("usage_error", "wait", "one")["message"]


def test_a_silent_or_foreign_owner_is_named_as_such(fleet, ask):
    file = Client.of(Path.cwd()).file
    with listening(file) as listener:

        def answer():
            with listener.accept()[0] as peer:
                peer.recv(65536)
                body = json.dumps({"changes": "of another version"})
                peer.sendall(f"HTTP/1.1 200 OK\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())

        threading.Thread(target=answer, daemon=True).start()
        ask("unsupported_owner", "status")
        with pytest.raises(RefusedError) as refusal:
            Client(file, patience=0.05).state()
        assert refusal.value.envelope.outcome == "owner_not_answering"


def test_the_socket_of_a_killed_owner_is_no_owner_and_is_replaced(fleet, owning, ask):
    with socket.socket(socket.AF_UNIX) as left_behind:
        left_behind.bind(".git/flow-api.sock")
    ask("owner_not_running", "status")
    owning()
    ask("observed", "status")
