"""A full disk stops a build with the cause. Once there is room, the next run finishes it."""

import subprocess

import pytest

from tests.promises.conftest import LEGS
from tests.promises.effort import LONG, sample
from tests.support.sflow import Scenario

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("leg", LEGS if LONG else ["writing documents"])
@pytest.mark.parametrize("fault", ["refuse", "refuse-all"])
def test_a_write_that_fails_for_want_of_space_loses_nothing(trial_of, leg, fault):
    trial = trial_of(leg)
    for point in sample(trial.points("write"), 2):
        print(f"No space at step {point} of {len(trial.steps)}: {trial.steps[point]}")
        trial.rewind()
        status, output = trial.run(fault, point)
        assert (status, "No space left on device" in output) == (1, True), output
        trial.assert_the_next_run_finishes()


@pytest.fixture
def disk(tmp_path):
    if not LONG:
        pytest.skip("mounts a small disk, so it runs only with FLOW_TEST_LONG=1")
    folder = tmp_path / "disk"
    folder.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", folder], capture_output=True).returncode:
        pytest.skip("a tmpfs cannot be mounted here")
    yield folder
    subprocess.run(["umount", folder], check=True)


@pytest.mark.parametrize("place", ["repository", "XDG_CACHE_HOME", "TMPDIR"])
def test_a_disk_that_really_fills_loses_nothing(trial_of, scenario, disk, place, monkeypatch):
    """git and SQLite run out of space too, and the repository may have room when the workspaces have none."""
    if place != "repository":
        monkeypatch.setenv(place, str(disk))
    trial = trial_of("landing code", Scenario(disk / "project") if place == "repository" else scenario)
    for point in trial.points("git", "call", "run", "database"):
        print(f"Full at step {point} of {len(trial.steps)}: {trial.steps[point]}")
        trial.rewind()
        print(trial.run(f"fill:{disk}", point)[1])
        (disk / "ballast").unlink()
        trial.assert_the_next_run_finishes()
