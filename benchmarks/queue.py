"""`flow run -j 8` with agents that sleep, beside the least that any schedule could take, and beside waves."""

import json
import os
import random
import resource
import sys
import tempfile
import time
from graphlib import TopologicalSorter
from pathlib import Path
from unittest.mock import patch

from tests.support.fleet import Fleet
from tests.support.project import isolated_environment

JOBS = 8
CHANGES = 16
BUILD_SECONDS = (5, 30)
ACCEPT_SECONDS = 3

Needs = dict[str, list[str]]


def graph(seed: int) -> tuple[Needs, dict[str, float]]:
    chance = random.Random(seed)
    needs: Needs = {}
    for number in range(CHANGES):
        needs[f"step-{number:02}"] = chance.sample(list(needs), min(number, chance.choice([0, 1, 1, 2])))
    return needs, {name: chance.uniform(*BUILD_SECONDS) for name in needs}


def bound(needs: Needs, seconds: dict[str, float]) -> float:
    """The longest chain, or all the work spread evenly, whichever is longer."""
    ends: dict[str, float] = {}
    for name in TopologicalSorter(needs).static_order():
        ends[name] = max((ends[other] for other in needs[name]), default=0) + seconds[name]
    return max(*ends.values(), sum(seconds.values()) / JOBS)


def by_waves(needs: Needs, seconds: dict[str, float]) -> float:
    """Each wave waits for the last. This is worked out, so it is charged nothing for git or checks."""
    sorter, total = TopologicalSorter(needs), 0.0
    sorter.prepare()
    while wave := sorter.get_ready():
        slots = [0.0] * JOBS
        for name in sorted(wave, key=lambda name: -seconds[name]):
            slots[slots.index(min(slots))] += seconds[name]
        total += max(slots)
        sorter.done(*wave)
    return total


def measured(needs: Needs, building: dict[str, float]) -> tuple[float, float]:
    """Wall time, and the CPU time of flow and all that it started."""
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, isolated_environment(Path(folder)), True):
        fleet = Fleet(Path(folder, "project"))
        for name, after in needs.items():
            fleet.plan(name, after=after)
        fleet.script(f"time.sleep({ACCEPT_SECONDS} if target == 'acceptance' else {json.dumps(building)}[change])")
        started, cpu = time.monotonic(), _cpu_of_children()
        with fleet.begin("-j", str(JOBS)) as owner:
            output = owner.communicate()[0]
        taken = time.monotonic() - started, _cpu_of_children() - cpu
        if len(fleet.merges()) != len(needs):
            raise RuntimeError(output)
        return taken


def _cpu_of_children() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main() -> None:
    """Usage: python -m benchmarks.queue [SEED...]"""
    print("| Graph | Bound | `flow run -j 8` | Over the bound | Waves, with no overhead | CPU per change |")
    print("|---|---|---|---|---|---|")
    for seed in map(int, sys.argv[1:] or ["1"]):
        needs, building = graph(seed)
        seconds = {name: each + ACCEPT_SECONDS for name, each in building.items()}
        least, waves, (wall, cpu) = bound(needs, seconds), by_waves(needs, seconds), measured(needs, building)
        figures = f"{least:.1f} s | {wall:.1f} s | {wall / least - 1:+.0%} | {waves:.1f} s ({waves / least - 1:+.0%})"
        print(f"| {CHANGES} changes, seed {seed} | {figures} | {cpu / CHANGES:.1f} s |", flush=True)


if __name__ == "__main__":
    main()
