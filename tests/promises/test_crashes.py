"""After a `kill -9` at any instant, the next run finishes the work and repeats only calls that were in flight."""

import contextlib
import random
import signal
import subprocess

import pytest

from tests.promises.conftest import LEGS
from tests.promises.effort import LONG, SEED, sample
from tests.promises.trial import Trial, begin_own_work, eventually

KILLS = 200 if LONG else 3
KILLS_IN_A_ROW = 5
OTHER_LEGS = [leg for leg in LEGS if leg != "landing code"] if LONG else ["writing documents", "approving"]


@pytest.mark.parametrize("leg", ["landing code", *(pytest.param(leg, marks=pytest.mark.slow) for leg in OTHER_LEGS)])
def test_a_kill_at_any_step_is_finished_by_the_next_run(trial_of, leg):
    trial = trial_of(leg)
    for point in dict.fromkeys([*sample(trial.landing_points(), 2), *sample(trial.points(), 1)]):
        print(f"Killed before step {point} of {len(trial.steps)}: {trial.steps[point]}")
        trial.rewind()
        assert trial.run("kill", point)[0] == -signal.SIGKILL
        trial.assert_the_next_run_finishes()


@pytest.mark.slow
def test_kills_at_random_instants_of_a_parallel_build_are_finished_by_the_next_run(scenario):
    """Kills come several in a row, so that some strike the recovery from the one before."""
    scenario.start([f"f{number}" for number in range(4 if LONG else 2)]).plan().approve()
    begin_own_work(scenario)
    trial, chance, kills = Trial(scenario, "build", "-j", "3"), random.Random(SEED), 0
    while kills < KILLS:
        trial.rewind()
        for _ in range(min(KILLS_IN_A_ROW, KILLS - kills)):
            flow, delay = trial.launch(), chance.uniform(0, trial.seconds / 2)
            # On a busy machine, kills would otherwise be spent on Python's start-up.
            assert eventually(trial.traced)
            with contextlib.suppress(subprocess.TimeoutExpired):
                flow.wait(delay)
            flow.kill()
            if trial.wait_for(flow)[0] != -signal.SIGKILL:
                assert flow.returncode == 0
                break
            kills += 1
            print(f"Kill {kills} after {delay:.3f} s, at {trial.traced()[-1:]}")
            trial.assert_nothing_is_harmed()
        trial.assert_the_next_run_finishes()
