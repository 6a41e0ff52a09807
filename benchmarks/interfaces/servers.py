"""The part of the session that uses commands which stay: the views, the API, the page's canvas and MCP."""

import json
from functools import partial
from itertools import pairwise
from urllib.parse import parse_qs, urlencode, urlsplit
from urllib.request import ProxyHandler, Request, build_opener

from benchmarks.interfaces.session import Server, Session
from dodo_flow.ops.client.connection import Client
from tests.support import plans

_NODES = 50


def watch(session: Session) -> None:
    session.time_until("watch --status", "demo", "to its first report")
    session.time_until("tui", "idle", "to its first row")
    session.time_until("web --no-browser", "Open http", "to its address")


def serve(session: Session) -> None:
    session.run("flow new queued 'four() SHALL return 4.' --workflow sflow")
    session.commit("Queue")
    client = Client.of(session.root)
    with session.server("run --stay --afk") as owner:
        owner.wait_for(client.file.exists)
        client.state()
        owner.time_so_far("to its first answer")
        owner.wait_for(lambda: all(row.state for row in client.state().changes), pause=0.1)
        owner.time_so_far("until it has read each change")
        _read_by_http(owner, client)
        _steer(session, owner)
        _use_mcp(session)


def draw(session: Session) -> None:
    """What the canvas asks of `flow web`, with the key that the page finds in its address."""
    names = [f"step-{number}" for number in range(_NODES)]
    text = plans.workflow(*map(plans.node, names), edges=pairwise(names))
    with session.server("web --no-browser") as web:
        address = urlsplit(web.next_line().split()[1])
        origin = f"http://{address.netloc}"
        headers = {"Origin": origin, "Flow-Session": parse_qs(address.query)["session"][0]}

        def post(name: str, path: str) -> None:
            url = f"{origin}{address.path}web/canvas/{name}?path={path}"
            body = json.dumps({"text": text, "path": path}).encode()
            with build_opener(ProxyHandler({})).open(Request(url, body, headers)) as answer:
                answer.read()

        web.wait_for(lambda: all(row.state for row in Client.of(session.root).state().changes), pause=0.1)
        for name in ("faults", "save", "files", "open", "markdown", "claude", "import"):
            web.time(f"POST /web/canvas/{name}", partial(post, name, "workflow.json"), f"{_NODES} nodes")
        web.time("POST /web/canvas/save-new", partial(post, "save-new", "other.json"), f"{_NODES} nodes")
    session.run("git clean -fdq")


def merge(session: Session) -> None:
    session.time("run queued --afk", "from a request to its merge")


def _read_by_http(owner: Server, client: Client) -> None:
    def first_event() -> object:
        with client.updates() as updates:
            return next(iter(updates))

    owner.time("GET /v1/events", first_event, "to the first")
    query = urlencode({"change": "demo", "target": "task:1.1", "name": "design.md"})
    for path in ("state", "subscriptions", "openapi.json"):
        owner.time(f"GET /v1/{path}", partial(client.request, "GET", f"/v1/{path}?{query}", returns=object))
    for path in ("change", "target", "trace", "approval", "specs", "files", "file"):
        owner.time(f"GET /web/{path}", partial(client.request, "GET", f"/web/{path}?{query}", returns=object))


def _steer(session: Session, owner: Server) -> None:
    for line in ("status", "subscribe set queued -- /usr/bin/true", "subscribe get queued", "subscribe clear queued"):
        session.time(f"client {line}")
    for line in ("mark queued", "unmark queued", "stop", "force-stop"):
        session.time(f"client {line}")
    session.run("flow client mark queued")
    with session.scripted("import time\n(HOME / 'called').touch()\ntime.sleep(600)\n"):
        session.time("client start")
        owner.wait_for((session.home / "called").exists)
        session.time("client force-stop-change queued", "in a call")
    session.time("client wait queued", "once stopped", exits=(27,))


def _use_mcp(session: Session) -> None:
    with session.server("mcp") as mcp:
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
        mcp.call("initialize", **hello)
        mcp.time_so_far("to its first answer")
        mcp.notify("notifications/initialized")
        for tool, arguments in {
            "flow_status": {},
            "flow_why": {"change": "demo", "target": "design"},
            "flow_next": {"change": "demo"},
            "flow_control": {"action": "unmark", "changes": ["queued"]},
            "flow_subscribe": {"action": "get", "changes": ["queued"]},
        }.items():
            mcp.time(f"MCP {tool}", partial(mcp.call, "tools/call", name=tool, arguments=arguments))
