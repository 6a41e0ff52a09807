"""How soon the dashboard and the web page can be used on the largest sample, and how smoothly 500 boxes move.

Chromium draws in software here, as it must on a machine with no display.
"""

import contextlib
import os
import pty
import shutil
import statistics
import subprocess
import tempfile
import termios
import time
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from random import Random
from typing import Any

import psutil
import yaml

from benchmarks.hook import Scratch, largest_sample
from dodo_flow.ops.client.connection import Client
from dodo_flow.serve.web_page import FOLDER

RUNS = 3
TASKS = 500
FRAMES = 120
SETTLING_SECONDS = 3
# Each frame gets one step of a gesture, and takes as long as the browser needs before the next.
GESTURE = """async ([frames, kind]) => {
    const pane = document.querySelector(".react-flow__pane"), box = pane.getBoundingClientRect();
    const at = (x) => ({ clientX: box.x + box.width / 2 + x, clientY: box.y + 9, bubbles: true, view: window });
    const frame = () => new Promise((done) => requestAnimationFrame(() => done(performance.now())));
    const times = [await frame()];
    if (kind === "pan") pane.dispatchEvent(new MouseEvent("mousedown", at(0)));
    for (let step = 0; step < frames; step++) {
        const outwards = step < frames / 2;
        if (kind === "pan") pane.dispatchEvent(new MouseEvent("mousemove", at(5 * (outwards ? step : frames - step))));
        else pane.dispatchEvent(new WheelEvent("wheel", { ...at(0), deltaY: outwards ? 33 : -33 }));
        times.push(await frame());
    }
    pane.dispatchEvent(new MouseEvent("mouseup", at(0)));
    return times.slice(1).map((time, number) => time - times[number]);
}"""

Times = tuple[float, float, float]
"""Seconds until it lists changes, and until each has its state; and the CPU seconds of flow's process by then."""


@contextlib.contextmanager
def _started(scratch: Scratch, *arguments: str, **streams: Any) -> Iterator[subprocess.Popen[bytes]]:
    env = scratch.env | {"TERM": "xterm-256color"}
    with subprocess.Popen(["flow", *arguments], cwd=scratch.root, env=env, **streams) as process:
        try:
            yield process
        finally:
            process.terminate()


def _cpu(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])


def _await_states(client: Client) -> None:
    while not all(row.state for row in client.state().changes):
        time.sleep(0.02)


def _dashboard(scratch: Scratch) -> Times:
    client, shown = Client.of(scratch.root), b""
    first = min(each.name for each in scratch.root.glob("openspec/changes/*/") if each.name != "archive")
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (40, 120))
    started = time.perf_counter()
    with _started(scratch, "tui", stdin=terminal, stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        while first[:12].encode() not in shown:
            shown += os.read(screen, 1 << 16)
        listed = time.perf_counter() - started
        _await_states(client)
        times = listed, time.perf_counter() - started, _cpu(psutil.Process(process.pid))
    os.close(screen)
    return times


@contextlib.contextmanager
def _visit(scratch: Scratch, page: Any, place: str = "") -> Iterator[psutil.Process]:
    with _started(scratch, "web", "--no-browser", stdout=subprocess.PIPE) as process:
        assert process.stdout
        page.goto(f"{process.stdout.readline().split()[1].decode()}#{place}", wait_until="commit")
        yield psutil.Process(process.pid)


def _board(scratch: Scratch, browser: Any) -> Times:
    with browser.new_page() as page:
        started = time.perf_counter()
        with _visit(scratch, page) as process:
            page.wait_for_function("() => document.querySelector('.card')")
            listed = time.perf_counter() - started
            page.wait_for_function("() => !document.querySelector('.card .pending')")
            return listed, time.perf_counter() - started, _cpu(process)


def _opening(scratch: Scratch, browser: Any) -> None:
    def row(name: str, measure: Callable[[], Times]) -> None:
        listed, read, cpu = map(statistics.median, zip(*(measure() for _ in range(RUNS)), strict=True))
        print(f"| {name} | {listed:.2f} s | {read:.2f} s | {cpu:.2f} s | {read / peer:.1f} |", flush=True)

    started = time.perf_counter()
    scratch.run("flow", "status", "--json")
    peer = time.perf_counter() - started
    views = {"`flow tui`": lambda: _dashboard(scratch)}
    views |= {"`flow web`, in an open browser": lambda: _board(scratch, browser)} if browser else {}
    print("| View | Lists changes | Has read all | flow's CPU | To a first `flow status` |\n|---|--:|--:|--:|--:|")
    for name, measure in views.items():
        row(f"{name}, as the owner", measure)
    with _started(scratch, "run", "--stay", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
        time.sleep(SETTLING_SECONDS)
        started = time.perf_counter()
        Client.of(scratch.root).state()
        first = time.perf_counter() - started
        for name, measure in views.items():
            row(f"{name}, attached", measure)
    print(f"| The first request to an idle `flow run --stay` | | {first:.3f} s | | {first / peer:.2f} |")


def _plan_a_large_change(scratch: Scratch) -> None:
    """Each task comes after one or two of the forty before it."""
    chance, ids = Random(1), [f"1.{number}" for number in range(1, TASKS + 1)]
    tasks = [
        {"id": each, "writes": [f"src/{each}.py"], "checks": [f"test -s src/{each}.py"]}
        | {"after": chance.sample(ids[max(number - 40, 0) : number], min(number, chance.choice([1, 1, 2])))}
        for number, each in enumerate(ids)
    ]
    folder = scratch.root / "openspec/changes/large"
    folder.mkdir(parents=True)
    (folder / "tasks.md").write_text("## 1. Work\n\n" + "".join(f"- [ ] {each} Build part {each}\n" for each in ids))
    (folder / "execution-contract.md").write_text(
        f"## Task Batches\n\n```yaml\n{yaml.safe_dump({'tasks': tasks})}```\n"
    )
    scratch.commit()


def _moving(scratch: Scratch, browser: Any) -> None:
    def browser_cpu() -> float:
        return sum(each["cpuTime"] for each in devtools.send("SystemInfo.getProcessInfo")["processInfo"])

    _plan_a_large_change(scratch)
    devtools = browser.new_browser_cdp_session()
    print(
        f"\n| A graph of {TASKS} tasks | Median frame | 95th percentile | Chromium's CPU a frame |\n|---|--:|--:|--:|"
    )
    with (
        browser.new_page(viewport={"width": 1280, "height": 860}) as page,
        _visit(scratch, page, f"change=large&target=task:1.{TASKS // 2}"),
    ):
        page.locator(".selected").wait_for()
        for name, kind in (("Panning", "pan"), ("Zooming all the way out, and in again", "zoom")):
            page.wait_for_timeout(500)
            before = browser_cpu()
            frames = sorted(page.evaluate(GESTURE, [FRAMES, kind]))
            cpu = (browser_cpu() - before) * 1000 / FRAMES
            print(f"| {name} | {frames[FRAMES // 2]:.0f} ms | {frames[FRAMES * 95 // 100]:.0f} ms | {cpu:.0f} ms |")


@contextlib.contextmanager
def _browser() -> Iterator[Any]:
    if not (program := shutil.which("chromium")) or not find_spec("playwright") or not FOLDER.is_dir():
        print("The web page is skipped. `make test-web` builds it, and installs Chromium and Playwright.\n")
        yield None
        return
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])


def main() -> None:
    with _browser() as browser:
        if sample := largest_sample():
            with tempfile.TemporaryDirectory() as home:
                scratch = Scratch(Path(home))
                scratch.copy(sample)
                scratch.commit()
                _opening(scratch, browser)
        else:
            print("Opening the views is skipped: ../shared/samples/openspec is absent.")
        if browser:
            with tempfile.TemporaryDirectory() as home:
                _moving(Scratch(Path(home)), browser)


if __name__ == "__main__":
    main()
