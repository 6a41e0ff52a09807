"""What flow adds to its agents' time: in a parallel build, and for each task in a large repository."""

import os
import random
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from unittest import mock

import yaml

from tests.support.project import Project, isolated_environment

TASKS, JOBS = 40, 8
SECONDS_PER_CALL = (4, 12)
FILES, LANDINGS = 50_000, 5

# The agent sleeps for as long as its output is named, so that all other time is flow's.
_AGENT = 'sleep "${FLOW_OUTPUTS##*-}" && mkdir -p out && echo done >"$FLOW_OUTPUTS"'


@contextmanager
def _repository() -> Iterator[Project]:
    with tempfile.TemporaryDirectory() as name, mock.patch.dict(os.environ, isolated_environment(Path(name)), True):
        project = Project(Path(name, "project"))
        project.git("init", "-q", "-b", "main")
        project.git("config", "gc.auto", "0")
        yield project


def _plan(project: Project, seconds: list[int], after: list[list[int]]) -> None:
    outputs = [f"out/{number}-{each}" for number, each in enumerate(seconds)]
    tasks = [
        {
            "id": str(number),
            "text": f"Write {output}",
            "after": list(map(str, after[number])),
            "writes": [output],
            "checks": [f"test -s {output}"],
        }
        for number, output in enumerate(outputs)
    ]
    settings = {
        "workflow": "bench",
        "agents": {"default": {"use": "command", "run": ["sh", "-c", _AGENT]}},
        "workflows": {"bench": {"targets": {"code": {"type": "tasks", "tasks": tasks}}}},
    }
    project.write("flow.yaml", yaml.safe_dump(settings))
    project.flow("new", "bench", "Write the files.")
    project.commit("Plan")


def _timed(action: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - began


def parallel_build() -> tuple[float, float]:
    """Its wall time, and the time that no schedule can beat: the critical path, or all work shared evenly."""
    chance = random.Random(1)
    seconds = [chance.randint(*SECONDS_PER_CALL) for _ in range(TASKS)]
    after = [chance.sample(range(number), min(number, chance.randint(0, 2))) for number in range(TASKS)]
    ends: list[int] = []
    for own, earlier in zip(seconds, after, strict=True):
        ends.append(own + max((ends[each] for each in earlier), default=0))
    with _repository() as project:
        _plan(project, seconds, after)
        return _timed(project.flow, "build", "-j", str(JOBS)), max(*ends, sum(seconds) / JOBS)


def _worktree_and_commit(project: Project, number: int) -> None:
    folder = project.root.with_name(f"worktree-{number}")
    project.git("worktree", "add", "-q", "--detach", str(folder))
    worktree = Project(folder)
    worktree.write(f"out/by-hand-{number}", "done\n")
    worktree.commit("One task")


def landings() -> tuple[float, float, float]:
    """The first task, which fills a workspace; the median of later ones; and that of a worktree and a commit."""
    with _repository() as project:
        for number in range(FILES):
            project.write(f"src/{number // 100}/{number}.txt", f"File {number}.\n")
        _plan(project, [0] * (LANDINGS + 1), [[]] * (LANDINGS + 1))
        first, *later = (_timed(project.flow, "build", f"task:{number}") for number in range(LANDINGS + 1))
        return first, median(later), median(_timed(_worktree_and_commit, project, number) for number in range(3))


def main() -> None:
    wall, bound = parallel_build()
    first, later, by_git = landings()
    print("| What | flow | Beside | Its time | flow's, over that |\n|---|--:|---|--:|--:|")
    for what, ours, peer, theirs in (
        (f"{TASKS} tasks at `-j {JOBS}`", wall, "the critical-path bound", bound),
        (f"The first task among {FILES:,} files", first, "`git worktree add` and a commit", by_git),
        ("Each later task, start-up included", later, "`git worktree add` and a commit", by_git),
    ):
        print(f"| {what} | {ours:.2f} s | {peer} | {theirs:.2f} s | {ours / theirs:.2f} |")


if __name__ == "__main__":
    main()
