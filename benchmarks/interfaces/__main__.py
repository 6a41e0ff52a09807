"""Every command, route and MCP tool, on the smallest sample tree, the largest, and the largest times ten.

Usage: python -m benchmarks.interfaces [--cpu]. On a busy machine, CPU time says more than wall time.
"""

import re
import resource
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from benchmarks.commands import INSTALLED, SAMPLES, SOURCE, install_flow, trees
from benchmarks.interfaces import imports, main_specs, one_change, pull_requests, servers
from benchmarks.interfaces.session import Cost, Session

MOST_GROWTH = 10
MOST_MEGABYTES = 300
NOT_TIMED = {
    "it sends the web page's own files, which no project changes": ("GET /", "GET /assets/{file_path}"),
    "it is Litestar's answer to an unknown path": ("GET /v1", "GET /v1/{path}"),
    "its time is that of a download": ("flow install brand",),
    "a timed `flow client` command sends it": (
        *(f"POST /v1/{name}" for name in ("mark", "unmark", "start", "stop", "force-stop", "force-stop-change")),
        "PUT /v1/subscriptions",
        "DELETE /v1/subscriptions",
    ),
    "`flow web` sends it as it starts or ends": (
        "PUT /v1/port",
        "DELETE /v1/port",
        "POST /web/session",
        "DELETE /web/session",
    ),
    "it starts or stops the work of a timed command": tuple(
        f"POST /web/{name}" for name in ("approve", "answer", "accept", "build", "stop-build")
    ),
}
"""By reason. Whatever else exists must be timed."""

_NOISE_MILLISECONDS = 50
"""Below this, a ratio of single runs says nothing."""
_PARTS = (
    one_change.set_up,
    one_change.read_the_samples_own,
    one_change.plan,
    one_change.build,
    one_change.read,
    one_change.combine,
    imports.import_plans,
    servers.watch,
    servers.draw,
    one_change.coordinate,
    servers.serve,
    one_change.archive,
    main_specs.find_proofs,
    main_specs.keep_proofs,
    main_specs.adopt_code,
    one_change.fix,
    servers.merge,
    pull_requests.ship,
    one_change.install_hooks,
)
"""In order, since each starts from what the others have left."""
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

app = create_app(None, None, None)
routes = (f"{method} {route.path_format}" for route in app.routes for method in route.methods - {"HEAD", "OPTIONS"})
tools = (f"MCP {tool.name}" for tool in asyncio.run(create_server().list_tools()))
print(*leaves(flow, "flow"), *routes, *tools, sep="\\n")
"""


def costs_in(tree: Path) -> dict[str, Cost]:
    session = Session(tree, tree.with_name(f"home of {tree.name}"))
    for part in _PARTS:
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
