"""The owner's API with 100 changes and 20 clients, beside `flow status --json`, which reads the same from disk."""

import contextlib
import itertools
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from benchmarks.hook import Scratch
from dodo_flow.ops.client.connection import Client

CHANGES = 100
CLIENTS = 20
REQUESTS = 50
PAUSE_SECONDS = 0.1
RUNS = 5
PROPOSAL = "## Why\n\nPeople need {name}, and have asked for it more than once.\n\n## What Changes\n\n- Add it\n"
REQUIREMENT = (
    "### Requirement: Part {}\n\nIt SHALL work.\n\n#### Scenario: Use\n\n- **WHEN** used\n- **THEN** it works\n\n"
)


def _tasks(scratch: Scratch, number: int, total: int) -> None:
    lines = "".join(f"- [ ] 1.{each} Build part {each}\n" for each in range(1, total + 1))
    (scratch.root / f"openspec/changes/change-{number}/tasks.md").write_text(f"## 1. Work\n\n{lines}")


def _plan(scratch: Scratch) -> None:
    for number in range(CHANGES):
        name = f"change-{number}"
        folder = scratch.root / "openspec/changes" / name
        (folder / "specs" / name).mkdir(parents=True)
        (folder / "proposal.md").write_text(PROPOSAL.format(name=name))
        requirements = "".join(map(REQUIREMENT.format, range(5)))
        (folder / "specs" / name / "spec.md").write_text(f"## ADDED Requirements\n\n{requirements}")
        _tasks(scratch, number, 10)
    scratch.commit()


def _timed(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def _crowd(client: Client, pause: float) -> list[float]:
    def ask(number: int) -> list[float]:
        time.sleep(pause * number / CLIENTS)
        return [time.sleep(pause) or _timed(client.state) for _ in range(REQUESTS)]

    with ThreadPoolExecutor(CLIENTS) as pool:
        return list(itertools.chain(*pool.map(ask, range(CLIENTS))))


def _crowd_while_editing(scratch: Scratch, client: Client) -> list[float]:
    with ThreadPoolExecutor(1) as pool:
        crowd, saves = pool.submit(_crowd, client, PAUSE_SECONDS), 0
        while not wait([crowd], PAUSE_SECONDS).done:
            _tasks(scratch, saves % CHANGES, 11 + saves // CHANGES % 2)
            saves += 1
        return crowd.result()


def _edit_to_event(scratch: Scratch, client: Client) -> list[float]:
    with client.updates() as stream:
        totals = (update.change.tasks_total for update in stream if update.change)

        def edit(total: int) -> None:
            _tasks(scratch, 0, total)
            next(each for each in totals if each == total)

        return [time.sleep(PAUSE_SECONDS) or _timed(lambda total=total: edit(total)) for total in range(20, 40)]


def _measure(scratch: Scratch, client: Client) -> dict[str, list[float]]:
    times = {"The first request, while the server is still loading": [_timed(client.state)]}
    while not all(row.state for row in client.state().changes):
        time.sleep(PAUSE_SECONDS)
    times[f"{CLIENTS} clients, each asking ten times a second"] = _crowd(client, PAUSE_SECONDS)
    with contextlib.ExitStack() as stack:
        for _ in range(CLIENTS):
            stack.enter_context(client.updates())
        times[f"The same, with ten saves a second and {CLIENTS} unread streams"] = _crowd_while_editing(scratch, client)
    times[f"{CLIENTS} clients, asking without pause"] = _crowd(client, 0)
    times["From a save to its event"] = _edit_to_event(scratch, client)
    for command in ("flow client status --json", "flow status --json"):
        times[f"`{command}`"] = [_timed(lambda command=command: scratch.run(*command.split())) for _ in range(RUNS)]
    return times


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        scratch = Scratch(Path(home))
        _plan(scratch)
        client = Client.of(scratch.root)
        argv = ["flow", "run", "--stay"]
        with subprocess.Popen(argv, cwd=scratch.root, env=scratch.env, stdout=subprocess.DEVNULL) as owner:
            try:
                while not client.file.exists() and owner.poll() is None:
                    time.sleep(PAUSE_SECONDS)
                times = _measure(scratch, client)
            finally:
                owner.terminate()
    peer = statistics.median(times["`flow status --json`"])
    print(f"| State of {CHANGES} changes | Median | 99th percentile | Median, to `flow status` |\n|---|--:|--:|--:|")
    for name, each in times.items():
        median, high = statistics.median(each), sorted(each)[len(each) * 99 // 100]
        print(f"| {name} | {median * 1000:.0f} ms | {high * 1000:.0f} ms | {median / peer:.3f} |")


if __name__ == "__main__":
    main()
