import re
import signal
import stat
from urllib.parse import urlsplit

import pytest

from dodo_flow.ops.client.address import NoSocketError, listening, socket_file
from dodo_flow.ops.client.messages import Address
from dodo_flow.serve import web_page
from dodo_flow.workspace.git import Repository
from tests.serve.test_http import fetch
from tests.support.project import Project

TOKEN = "0123456789abcdef-token"


def test_a_moved_socket_is_private_found_by_clients_and_one_for_each_project(fleet, owning, ask, tmp_path, monkeypatch):
    monkeypatch.setenv("FLOW_SOCKET_DIR", str(sockets := tmp_path / "sockets"))
    client = owning()
    ask("marked", "mark", "one")
    assert [client.file] == list(sockets.iterdir())
    assert stat.S_IMODE(sockets.stat().st_mode) == 0o700
    assert not list(fleet.root.glob(".git/*.sock"))
    (other := Project(tmp_path / "other")).git("init", "-q")
    assert socket_file(Repository.around(other.root)) != client.file


def test_a_folder_that_is_relative_or_open_to_others_is_refused(fleet, tmp_path):
    (shared := tmp_path / "shared").mkdir()
    shared.chmod(0o777)
    for folder, cause in ((shared, "other users"), ("sockets", "absolute")):
        assert cause in fleet.flow("run", "--stay", env={"FLOW_SOCKET_DIR": str(folder)}, exit=2).stderr


def test_a_place_that_takes_no_socket_names_the_way_out(tmp_path):
    with pytest.raises(NoSocketError, match="FLOW_SOCKET_DIR"), listening(tmp_path / "absent/flow-api.sock"):
        pass


@pytest.mark.slow
def test_with_the_socket_off_a_run_makes_none_and_what_needs_one_says_so(fleet):
    off = {"FLOW_SOCKET_DIR": "off"}
    assert "is off" in fleet.flow("run", "--stay", env=off, exit=2).stderr
    fleet.plan("three", also=f"ls {fleet.root}/.git > {fleet.home}/listing")
    assert "Merged 1" in fleet.flow("run", "three", "--afk", env=off).output
    assert ".sock" not in (fleet.home / "listing").read_text()


@pytest.mark.slow
def test_a_given_token_opens_the_port_and_reaches_no_file_output_or_agent(fleet, monkeypatch):
    monkeypatch.setenv("MY_PASS", TOKEN)
    fleet.plan("three", also=f"env > {fleet.home}/environment")
    with fleet.begin("--stay", "--afk", "--port", "0", "--token-env", "MY_PASS") as owner:
        try:
            said = owner.stdout.readline()
            origin = re.search(r"http://127\.0\.0\.1:\d+", said)
            assert origin, said
            address = Address(origin[0], "", 0)
            assert fetch(address, "/v1/state", Authorization="Bearer wrong").status == 401
            assert fetch(address, "/v1/state", Authorization=f"Bearer {TOKEN}").status == 200
            assert not list(fleet.root.glob(".git/*.token"))
            for verb in (("mark", "three"), ("start",), ("wait", "three")):
                fleet.flow("client", *verb)
        finally:
            owner.send_signal(signal.SIGTERM)
        assert TOKEN not in said + owner.stdout.read() + (fleet.home / "environment").read_text()


def test_the_pages_address_does_not_show_a_given_token(owning):
    client = owning()
    with client.port(token=TOKEN) as given, web_page.session(client, 0) as shown:
        assert TOKEN not in shown
        assert fetch(given, f"{urlsplit(shown).path}v1/state").status == 200
        assert fetch(given, "/v1/state", Authorization=f"Bearer {TOKEN}").status == 200


def test_a_token_that_is_absent_weak_or_has_no_port_is_refused_unprinted(fleet):
    for variable, cause in ((TOKEN, "is not set"), ("WEAK", "16 or more"), ("GOOD", "Add --port")):
        refusal = fleet.flow("run", "--token-env", variable, env={"WEAK": "abc", "GOOD": TOKEN}, exit=2)
        assert cause in refusal.stderr
        assert TOKEN not in refusal.output
