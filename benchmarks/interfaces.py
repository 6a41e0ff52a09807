"""Every command, HTTP read and MCP tool, on the smallest sample tree, the largest, and the largest times ten.

Usage: python -m benchmarks.interfaces [--cpu]. On a busy machine, CPU time says more than wall time.
"""

import json
import re
import resource
import subprocess
import sys
import tempfile
import tomllib
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

from benchmarks.commands import INSTALLED, SAMPLES, SOURCE, install_flow, trees
from benchmarks.session import AGENT, Cost, Server, Session
from dodo_flow.ops.client.connection import Client

MOST_GROWTH = 10
MOST_MEGABYTES = 300
NOT_TIMED = {
    "it sends the web page's own files, which no project changes": ("GET /", "GET /assets/{file_path}"),
    "it is Litestar's answer to an unknown path": ("GET /v1", "GET /v1/{path}"),
    "its time is that of a download": ("flow install brand",),
}
"""By reason. Whatever else exists must be timed."""

_NOISE_MILLISECONDS = 50
"""Below this, a ratio of single runs says nothing."""
_DEMO = "openspec/changes/demo"
_FAULTS_ALLOWED = (0, 1)
"""Some changes in the samples are invalid."""
_WAITING = (3,)
_PLAN = SOURCE.parent / "shared/samples/speckit/21-DOT-DEV-subtree/004-add-command"
_LIST_INTERFACES = """
import asyncio
import click
from dodo_flow.cli.main import flow
from dodo_flow.serve.app import create_app
from dodo_flow.serve.mcp_server import create_server

def leaves(command, path):
    if not isinstance(command, click.Group):
        return [path]
    context = click.Context(command)
    names = command.list_commands(context)
    return [leaf for name in names for leaf in leaves(command.get_command(context, name), f"{path} {name}")]

reads = (f"GET {route.path_format}" for route in create_app(None, None, None).routes if "GET" in route.methods)
tools = (f"MCP {tool.name}" for tool in asyncio.run(create_server().list_tools()))
print(*leaves(flow, "flow"), *reads, *tools, sep="\\n")
"""


def _largest(folders: list[Path]) -> str:
    return max(sorted(folders), key=lambda folder: sum(file.stat().st_size for file in folder.rglob("*.md"))).name


def _set_up(session: Session) -> None:
    session.run("git init -q -b main")
    session.time("init --yes")
    settings = {"agents": {"default": {"use": "command", "run": AGENT}}, "execution": {"mode": "sdd"}}
    (session.root / "flow.yaml").write_text(json.dumps(settings))
    session.run("git add -A && git commit -qm Start")
    session.time("doctor")
    session.time("config")


def _read_the_samples_own(session: Session) -> None:
    changes = [each.parent for each in session.root.glob("openspec/changes/*/specs")]
    names = {"CHANGE": _largest(changes), "SPEC": _largest(list(session.root.glob("openspec/specs/*/")) or changes)}
    for line in ("list", "list --specs", "show CHANGE --diff", "show SPEC --json", "status -c CHANGE"):
        session.time(line, **names)
    for line in ("validate CHANGE", "validate --all", "archive CHANGE -n"):
        session.time(line, exits=_FAULTS_ALLOWED, **names)


def _plan(session: Session) -> None:
    request = "one() SHALL return 1.\ntwo() SHALL return 2.\nthree() SHALL return 3.\n"
    session.time("new demo REQUEST --workflow sflow", REQUEST=request)
    work = json.loads(session.time("next -c demo --json"))["work"]
    Path(work["workspace"], _DEMO, "brief.md").write_text(f"# Brief\n\n{request}")
    session.time("submit -c demo")
    session.time("build -c demo -n")
    session.time("build -c demo", "five documents", exits=_WAITING)
    session.time("revise design NOTE -c demo", NOTE="Use POSIX sh")
    session.time("why design -c demo")
    session.time("team gates park design Which? -c demo")
    session.time("answer design This -c demo")
    session.run("flow build design -c demo")
    session.time("undo design -c demo")
    session.time("accept design -c demo")
    session.run("flow build contract -c demo")


def _build(session: Session) -> None:
    session.time("approve -c demo --yes")
    session.time("build -c demo", "three tasks, reviewed and verified")
    session.time("build -c demo", "with nothing to do")


def _read(session: Session) -> None:
    for line in ("check", "check --staged", "check --since HEAD~3", "check closing -c demo"):
        session.time(line)
    for line in ("status", "status --json", "graph -c demo", "cost", "log", "repair -c demo", "gc"):
        session.time(line)
    for form in ("report", "markdown -c demo", "workflow -c demo"):
        session.time(f"export {form} -o FILE", FILE=session.home / form.split()[0])
    for line in ("export claude -c demo", "export matrix", "export openapi", "run -n"):
        session.time(line)
    session.time("import PLAN", PLAN=_PLAN)
    session.time("abandon REASON -c ID", REASON="Not needed", ID=_only_untracked_change(session))
    session.time("install skills claude")
    session.run("git clean -fdq")


def _watch(session: Session) -> None:
    session.time_until("watch --status", "demo", "to its first report")
    session.time_until("tui", "idle", "to its first row")
    session.time_until("web --no-browser", "Open http", "to its address")


def _only_untracked_change(session: Session) -> str:
    return Path(session.run("git ls-files --others --directory openspec/changes").strip()).name


def _coordinate(session: Session) -> None:
    for line in (
        "units set demo --pr 1",
        "units list",
        "ledger record 1 HEAD live-ui-verified Seen",
        "ledger check 1",
        "ledger list",
        "frontier",
        "gates park launch When? -c demo",
        "gates list",
        "gates resolve launch Monday -c demo",
        "inbox push demo done",
        "inbox peek",
        "inbox drain",
        "standing add Test",
        "standing list",
        "notes write plan Ship",
        "notes read plan",
        "notes list",
        "decisions append UTC -c demo",
        "decisions list",
        "pickup",
    ):
        session.time(f"team {line}")
    session.run("git add -A && git commit -qm Coordinate")


def _serve(session: Session) -> None:
    session.run("flow new queued 'four() SHALL return 4.' --workflow sflow && git add -A && git commit -qm Queue")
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
    script, called = session.home / "script.py", session.home / "called"
    script.write_text("import time\n(HOME / 'called').touch()\ntime.sleep(600)\n")
    session.run("flow client mark queued")
    session.time("client start")
    owner.wait_for(called.exists)
    session.time("client force-stop-change queued", "in a call")
    script.unlink()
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


def _fix(session: Session) -> None:
    script = session.home / "script.py"
    script.write_text("build('zero', 0)\ndone = True\n")
    session.time("fix TEXT --check COMMAND", TEXT="zero() should return 0", COMMAND="sh tests/zero.sh")
    script.unlink()


def _combine(session: Session) -> None:
    """git's part of a merge in which each side has unticked another task."""
    path = f"{_DEMO}/tasks.md"
    text = (session.root / path).read_text()
    versions = {"BASE": text, "OURS": text.replace("[x] 1.1", "[ ] 1.1"), "THEIRS": text.replace("[x] 1.2", "[ ] 1.2")}
    for name, version in versions.items():
        (session.home / name).write_text(version)
    session.time("combine PATH BASE OURS THEIRS", PATH=path, **{name: session.home / name for name in versions})


def _finish(session: Session) -> None:
    session.time("archive demo --yes")
    session.run("git add -A && git commit -qm Archive")
    session.time("reopen demo")
    session.run("flow archive demo --yes && git add -A && git commit -q --allow-empty -m Again")
    for line in ("check proof", "status -c project", "why calc/one.sh"):
        session.time(line)
    session.time("run queued --afk", "from a request to its merge")
    session.time("install hooks")


def costs_in(tree: Path) -> dict[str, Cost]:
    session = Session(tree, tree.with_name(f"home of {tree.name}"))
    parts = (_set_up, _read_the_samples_own, _plan, _build, _read, _combine, _watch, _coordinate, _serve, _finish, _fix)
    for part in parts:
        part(session)
    return session.costs


def untimed(titles: list[str]) -> list[str]:
    """Asked of the installed flow, which also keeps its servers out of this process's memory."""
    listed = subprocess.check_output([INSTALLED / "bin/python", "-I", "-c", _LIST_INTERFACES], text=True)
    names = set(listed.splitlines()).difference(*NOT_TIMED.values())
    return sorted(name for name in names if not any(re.match(f"`{re.escape(name)}[` ]", each) for each in titles))


def _print_table(columns: dict[str, dict[str, Cost]], clock: str) -> None:
    print(f"| What | {' | '.join(columns)} | Growth | Peak |\n|---|{'--:|' * (len(columns) + 2)}")
    misses = []
    for title in next(iter(columns.values())):
        costs = [column[title] for column in columns.values()]
        milliseconds = [max(getattr(cost, clock) * 1000, 1) for cost in costs]
        growth, peak = milliseconds[-1] / milliseconds[-2], max(cost.megabytes for cost in costs)
        is_noise = milliseconds[-1] < _NOISE_MILLISECONDS
        cells = [*(f"{each:.0f} ms" for each in milliseconds), "" if is_noise else f"{growth:.1f}x", f"{peak} MB"]
        print(f"| {title} | {' | '.join(cells)} |")
        if (growth > MOST_GROWTH and not is_noise) or peak > MOST_MEGABYTES:
            misses.append(title)
    print(f"\nOver {MOST_GROWTH}x or {MOST_MEGABYTES} MB: {'; '.join(misses) or 'nothing'}.")
    own = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(f"A child's peak starts at its parent's, so those up to {own} MB may be less.")
    for reason, names in NOT_TIMED.items():
        print(f"Not timed, since {reason}: {', '.join(f'`{name}`' for name in names)}.")


def _install_extras() -> None:
    extras = tomllib.loads((SOURCE / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    pip = [INSTALLED / "bin/pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, *extras["mcp"], *extras["tui"]], check=True)


def main() -> None:
    if not SAMPLES.is_dir():
        print("Skipped: ../shared/samples/openspec is absent.")
        return
    install_flow(with_page=True)
    _install_extras()
    with tempfile.TemporaryDirectory() as scratch:
        small, *_, largest, tenfold = sorted(trees(Path(scratch)), key=lambda tree: len(list(tree.rglob("*.md"))))
        columns = {small.name: costs_in(small)}
        alone = Session(Path(scratch), Path(scratch, "home"))
        alone.time("demo")
        if missing := untimed([*columns[small.name], *alone.costs]):
            raise SystemExit(f"Time these, or give the reason in NOT_TIMED: {', '.join(missing)}")
        columns |= {tree.name: costs_in(tree) for tree in (largest, tenfold)}
    clock = "cpu" if "--cpu" in sys.argv else "wall"
    _print_table(columns, clock)
    for title, cost in alone.costs.items():
        print(f"{title} has a project of its own, and takes {getattr(cost, clock):.1f} s and {cost.megabytes} MB.")


if __name__ == "__main__":
    main()
