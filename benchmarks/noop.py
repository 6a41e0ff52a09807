"""With nothing to do: `flow build` and `flow check`, beside DVC on the same chain."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from benchmarks.builders import Builder, Dvc, Flow, new_project
from benchmarks.commands import FLOW, install_flow
from benchmarks.tools import DVC, install

RUNS = 7
# With --quiet, `dvc status` exits 1 if anything is stale, as `flow check` does.
PAIRS = {
    "build": "repro",
    "build tasks": "repro tasks",
    "check": "status --quiet",
    "check tasks": "status --quiet --with-deps tasks",
    "check closing": "status --quiet --with-deps VERIFICATION",
}


@contextmanager
def _built_by(kind: type[Builder]) -> Iterator[Callable[..., float]]:
    """Gives what runs a command in that project, and answers with its milliseconds."""
    with new_project() as project:
        kind(project).build()
        project.git("add", "-A")
        project.git("commit", "-q", "--allow-empty", "-m", "Build")
        env, calls = dict(os.environ), project.agent_home / "calls.jsonl"
        made = calls.read_bytes()

        def milliseconds(*argv: str) -> float:
            started = time.perf_counter()
            subprocess.run(argv, cwd=project.root, env=env, capture_output=True, check=True)
            return (time.perf_counter() - started) * 1000

        yield milliseconds
        if calls.read_bytes() != made:
            raise RuntimeError(f"{kind.__name__} called the agent, so it had something to do")


def main() -> None:
    install_flow()
    install(DVC)
    print("| flow | Its time | DVC | DVC's time, over flow's |\n|---|--:|---|--:|")
    with _built_by(Flow) as beside_flow, _built_by(Dvc) as beside_dvc:
        for ours, theirs in PAIRS.items():
            _warm_up, *turns = [
                (beside_flow(FLOW, *ours.split()), beside_dvc(DVC, *theirs.split())) for _ in range(RUNS + 1)
            ]
            flow, dvc = map(statistics.median, zip(*turns, strict=True))
            print(f"| `{ours}` | {flow:.0f} ms | `{theirs}` | **{dvc / flow:.1f}x** |", flush=True)


if __name__ == "__main__":
    main()
