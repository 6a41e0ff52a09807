"""Running flow under a cap on memory and CPU time, and the large inputs to try there."""

import os
import resource
import subprocess

from tests.support.project import FLOW
from tests.support.sflow import CONTRACT, TASKS


def capped(project, *arguments, seconds=10, megabytes=1024):
    """A signal or a traceback means that flow hit the cap or crashed. `.output` has both streams."""

    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20, megabytes << 20))

    before = os.times()
    done = subprocess.run(
        [FLOW, *arguments], cwd=project.root, input="", capture_output=True, text=True, preexec_fn=cap, timeout=600
    )
    done.seconds = sum(os.times()[2:4]) - sum(before[2:4])
    done.output = done.stdout + done.stderr
    assert done.returncode >= 0, f"flow {' '.join(arguments)} was ended by signal {-done.returncode}"
    assert "Traceback (most recent call last)" not in done.stderr, done.stderr[-2000:]
    return done


def write_tasks(scenario, count, entry):
    """Replace the plan's tasks with `count` of them. `entry` gives the YAML keys of each, by its number."""
    numbers = range(1, count + 1)
    scenario.write(TASKS, "## 1. All\n\n" + "".join(f"- [ ] 1.{n} Build part{n}\n" for n in numbers))
    entries = "".join(f'  - {{id: "1.{n}", checks: [test -f f{n}], {entry(n)}}}\n' for n in numbers)
    scenario.write(CONTRACT, f"{scenario.read(CONTRACT).partition('```yaml')[0]}```yaml\ntasks:\n{entries}```\n")


SHAPES = {
    "apart": lambda n: f"writes: [src/f{n}.py, tests/f{n}.py]",
    "globs": lambda n: f"writes: ['src/f{n}/*.py']",
    "one file": lambda n: "writes: [src/all.py]",
    "chain": lambda n: f"writes: [f{n}], after: [{f'1.{n - 1}' if n > 1 else ''}]",
    "all wrong": lambda n: f"writes: [f{n}], after: [2.{n}], covers: [calc/nothing{n}]",
    "cycles": lambda n: f"writes: [f{n}], after: [1.{n + 1 if n % 2 else n - 1}]",
}
