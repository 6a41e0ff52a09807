import http.client
import json
import signal
import stat
import subprocess
import sys
from contextlib import ExitStack

import pytest

from dodo_flow.ops.client.messages import RefusedError


def fetch(address, path, method="GET", body=None, **headers):
    connection = http.client.HTTPConnection(address.origin.removeprefix("http://"))
    connection.request(method, path, body, headers)
    with connection.getresponse() as response:
        response.document = json.loads(response.read())
    connection.close()
    return response


def test_tcp_needs_the_token_and_its_own_host_and_origin(fleet, owning, recorder):
    client = owning()
    client.subscribe(["one"], [recorder.program])
    with client.port() as address:
        bearer, page = {"Authorization": f"Bearer {address.token}"}, address.page.removeprefix(address.origin)
        mark = ("POST", json.dumps({"changes": ["one"]}))
        for path in ("/v1/state", "/v1/events", "/v1/openapi.json", "/", "/~wrong/v1/state", "/~%ff/"):
            refusal = fetch(address, path, Authorization="Bearer wrong")
            assert (refusal.status, refusal.document["outcome"]) == (401, "not_authorized")
        assert fetch(address, "/v1/mark", *mark).status == 401
        for header in ({"Host": "other.invalid"}, {"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}):
            assert fetch(address, "/v1/mark", *mark, **bearer, **header).status == 403
            assert fetch(address, f"{page}v1/state", **header).status == 403
        assert not client.state().change("one").marked

        assert fetch(address, f"{page}v1/mark", *mark, Origin=address.origin).document["outcome"] == "marked"
        state = fetch(address, "/v1/state", **bearer)
        assert state.document["changes"][0]["marked"]
        assert state.getheader("Referrer-Policy") == "same-origin"
        for body in ("", "{", "[]", '{"changes": []}', '{"changes": [1]}', b'{"changes": ["\xff"]}'):
            refusal = fetch(address, "/v1/mark", "POST", body, **bearer)
            assert (refusal.status, refusal.document["outcome"]) == (400, "usage_error"), body

        callback = json.dumps({"changes": ["two"], "argv": [recorder.program]})
        for request in (
            ("/v1/subscriptions", "PUT", callback),
            ("/v1/subscriptions?change=one", "DELETE"),
            ("/v1/port", "DELETE"),
        ):
            assert fetch(address, *request, **bearer).document["outcome"] == "transport_not_permitted"
        (found,) = fetch(address, "/v1/subscriptions?change=one", **bearer).document["subscriptions"]
        assert (found["subscribed"], found["argv"]) == (True, None)

        with client.port() as again:
            assert again.token == address.token
        assert fetch(address, "/v1/state", **bearer).status == 200
        with pytest.raises(RefusedError) as refused, client.port(1):
            pass
        assert refused.value.envelope.outcome == "failed"
    with client.port() as later:
        assert fetch(later, "/v1/state", **bearer).status == 401

    with ExitStack() as first:
        first.enter_context(client.port())
        with client.port() as second:
            first.close()
            assert fetch(second, f"{second.page.removeprefix(second.origin)}v1/state").status == 200
    with pytest.raises(ConnectionRefusedError):
        fetch(second, "/v1/state")


def test_flow_run_serves_curl_privately_and_clears_up(fleet, curl):
    socket, token = fleet.root / ".git/flow-api.sock", fleet.root / ".git/flow-api.token"
    with fleet.begin("--stay", "--port", "0") as owner:
        try:
            origin = owner.stdout.readline().split()[4].rstrip(",")
            assert {stat.S_IMODE(file.stat().st_mode) for file in (socket, token)} == {0o600}
            argv = [curl, "-sS", "--noproxy", "*"]
            by_socket = [*argv, "--unix-socket", ".git/flow-api.sock"]
            marked = subprocess.check_output([*by_socket, "-d", '{"changes": ["two"]}', "http://flow/v1/mark"])
            assert json.loads(marked)["outcome"] == "marked"
            document = json.loads(subprocess.check_output([*by_socket, "http://flow/v1/openapi.json"]))
            assert document == json.loads(fleet.flow("export", "openapi").stdout)
            assert document["components"]["schemas"]["State"]["properties"]["changes"]["items"]["$ref"].endswith("/Row")
            state = subprocess.check_output([*argv, "--oauth2-bearer", token.read_text(), f"{origin}/state"])
            assert [row["marked"] for row in json.loads(state)["changes"]] == [False, True]
        finally:
            owner.send_signal(signal.SIGTERM)
        assert owner.stdout.read() == "Nothing to run.\n"
    assert not socket.exists()
    assert not token.exists()


def test_extras_are_loaded_only_on_need_and_a_missing_one_is_named(fleet):
    script = """if True:
        import sys
        sys.modules.update(litestar=None, uvicorn=None, mcp=None)
        from dodo_flow.cli.main import run
        for sys.argv[1:] in (["--help"], ["client", "status"], ["mcp"], ["export", "openapi"], ["run", "--stay"]):
            print(run(), file=sys.stderr)
    """
    lines = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr.splitlines()
    assert [line for line in lines if line.isdecimal()] == ["0", "5", "2", "2", "2"]
    assert [line.partition("run: ")[2] for line in lines if " extra. " in line] == [
        f"pipx install --force '.[{extra}]'" for extra in ("mcp", "serve", "serve")
    ]
