"""`flow status` beside OpenSpec's on changes that flow has built, whose checks hold only for the code as it is."""

import shutil
from pathlib import Path

from benchmarks.builders import new_project
from benchmarks.commands import FLOW, cell, install_flow, medians, nothing
from benchmarks.tools import install_openspec
from tests.support.sflow import Scenario

CHANGES, TASKS, FILES = 5, 4, 10_000


def _build(project: Scenario, change: str) -> None:
    if project.flow("build", "-c", change, exit=None).returncode:
        project.flow("approve", "-c", change, "--yes")
        project.flow("build", "-c", change)


def _row(title: str, project: Scenario, peer: str, home: Path) -> None:
    if not all(change["complete"] for change in project.json("status")["changes"]):
        raise RuntimeError("A change is not complete")
    ours = [FLOW, "status"]
    turns = [
        (nothing, [peer, "status", "--all"]),
        (lambda: shutil.rmtree(home / ".cache", True), ours),
        (nothing, ours),
    ]
    print(f"| {title} | {cell(*medians(turns, project.root, home))} |", flush=True)


def main() -> None:
    install_flow()
    peer = install_openspec()
    print("| Built by flow | `status`: nothing kept, run again |\n|---|--:|")
    with new_project([f"f{number}" for number in range(TASKS)]) as project:
        home, changes = project.root.with_name("reader"), ["demo", *(f"more-{each}" for each in range(1, CHANGES))]
        _build(project, "demo")
        _row(f"1 change of {TASKS} tasks", project, peer, home)
        for index, change in enumerate(changes[1:]):
            request = "".join(f"g{index}x{number}() SHALL return {number}.\n" for number in range(TASKS))
            project.flow("new", change, request)
            _build(project, change)
        for number in range(FILES):
            project.write(f"src/{number // 100}/{number}.txt", f"File {number}.\n")
        project.commit("Add files")
        for change in changes:
            _build(project, change)
        _row(f"{CHANGES} such changes, among {FILES:,} files", project, peer, home)


if __name__ == "__main__":
    main()
