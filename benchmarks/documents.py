"""Commands on a design that is one long Markdown list, just after an edit to it, by processor time.

A list costs the parser more than any other shape. Past 1 MiB, flow compares a document's text and parses nothing.
"""

import os
import subprocess

from benchmarks.builders import new_project
from benchmarks.commands import FLOW, install_flow
from tests.support.sflow import DESIGN, Scenario

MEBIBYTES = (0.25, 0.99, 2, 15)
COMMANDS = ("status", "check", "why contract", "build -n")


def _list_of(size: int) -> str:
    item = "- Item {:07} keeps the `total` of an *order* right\n"
    return "".join(map(item.format, range(size // len(item.format(0)))))


def _processor_seconds(project: Scenario, command: str) -> float:
    child = subprocess.Popen([FLOW, *command.split()], cwd=project.root, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    # `check` exits 1, since the edit makes the contract stale.
    if child.returncode not in (0, 1):
        raise RuntimeError(f"flow {command} exited {child.returncode}")
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    install_flow()
    print("| An edited list of |", *(f"`flow {command}` |" for command in COMMANDS))
    print("|--:|" + "--:|" * len(COMMANDS))
    for size in MEBIBYTES:
        with new_project(["one", "two"]) as project:
            design = project.plan().read(DESIGN) + _list_of(int(size * 2**20))
            project.write(DESIGN, design.encode())
            project.plan()
            project.write(DESIGN, design.replace("Item 0000001", "Entry 0000001").encode())
            times = (f"{_processor_seconds(project, command):.2f} s |" for command in COMMANDS)
            print(f"| {size} MiB |", *times, flush=True)


if __name__ == "__main__":
    main()
