"""What flow spends on one task in `sdd`, in a short plan and in a long one: git processes, processor time and disk.

Usage: python -m benchmarks.tasks [NUMBER_OF_TASKS...]
"""

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.builders import new_project
from tests.support.project import FLOW
from tests.support.sflow import Scenario

SIZES = (20, 1000)

# It reads nothing, so its own time is small, and the same in a plan of any length.
_AGENT = """
if [ "$FLOW_ROLE" = code-reviewer ]; then echo '{"verdict": "pass", "findings": []}'; exit; fi
number=${FLOW_TARGET#task:1.}
mkdir -p calc tests
echo "echo $number" >"calc/f$number.sh"
echo "test \\"\\$(sh calc/f$number.sh)\\" = $number" >"tests/f$number.sh"
"""


class Spent(NamedTuple):
    git_processes: float
    seconds: float


@contextlib.contextmanager
def approved_plan(size: int) -> Iterator[Scenario]:
    with new_project([f"f{number}" for number in range(1, size + 1)]) as project:
        project.plan().approve()
        agents = {"default": {"use": "command", "run": ["sh", "-c", _AGENT]}}
        project.configure(agents=agents, limits={"calls": 10 * size})
        project.commit("Change the agent")
        yield project


def _processor_seconds(build: psutil.Process) -> float:
    """Of the build and of all that it has started, ended or not."""
    seconds = 0.0
    for process in (build, *build.children(recursive=True)):
        with contextlib.suppress(psutil.NoSuchProcess):
            seconds += sum(process.cpu_times()[:4])
    return seconds


def spent_on_a_task(project: Scenario, size: int) -> Spent:
    """The mean from the first task's commit to the last one's, which leaves out start-up and the first checkout."""
    trace = project.agent_home / "git-trace"
    argv = [FLOW, "build", "-j", "1", *(f"task:1.{number}" for number in range(1, size + 1))]
    marks = []
    env = os.environ | {"GIT_TRACE": str(trace)}
    with psutil.Popen(argv, cwd=project.root, env=env, stdout=subprocess.PIPE, text=True) as build:
        for line in build.stdout:
            if line.startswith("built"):
                marks.append((trace.stat().st_size, _processor_seconds(build)))
    if build.returncode or len(marks) != size:
        raise RuntimeError(f"The build exited {build.returncode} after {len(marks)} of {size} tasks")
    (start, first), (end, last) = marks[0], marks[-1]
    return Spent(trace.read_bytes()[start:end].count(b"trace: built-in: git") / (size - 1), (last - first) / (size - 1))


def _mebibytes(files: Iterator[Path]) -> float:
    return sum(file.stat().st_blocks for file in files) * 512 / 2**20


def main() -> None:
    print("| Tasks in the plan | git processes a task | CPU a task | Over the first row | Loose objects | Packs |")
    print("|--:|--:|--:|--:|--:|--:|")
    first = None
    for size in map(int, sys.argv[1:] or SIZES):
        with approved_plan(size) as project:
            spent, objects = spent_on_a_task(project, size), project.root / ".git/objects"
            first = first or spent.seconds
            time = f"{spent.seconds * 1000:.0f} ms | {spent.seconds / first:.2f}x"
            disk = f"{_mebibytes(objects.glob('??/*')):.1f} MiB | {_mebibytes(objects.glob('pack/*')):.1f} MiB"
            print(f"| {size:,} | {spent.git_processes:.0f} | {time} | {disk} |", flush=True)


if __name__ == "__main__":
    main()
