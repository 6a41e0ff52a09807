"""An approval commits what it listed and flow's own files, and nothing else."""

import pytest

from tests.support.sflow import CHANGE, CONTRACT, DESIGN

STRAY = ["notes.txt", "dump/customers.csv", ".env", "specs/calc/.draft.md", "specs/calc/spec.md.orig"]


def test_stray_files_stay_out_and_a_clone_is_approved(planned):
    for name in STRAY:
        planned.write(f"{CHANGE}/{name}", "Private.\n")
    planned.write(f"{CHANGE}/sketch.txt", "For the builder.\n")
    planned.replace(CONTRACT, 'covers: ["calc/two"]', f'covers: ["calc/two"]\n    reads: [{CHANGE}/sketch.txt]')
    assert f"{CHANGE}/sketch.txt" in planned.flow("approve", "--yes").stdout
    left = planned.git("status", "--short", "--untracked-files=all").splitlines()
    assert sorted(left) == sorted(f"?? {CHANGE}/{name}" for name in STRAY)
    assert planned.clone().statuses()["approval"] == "fresh"


@pytest.mark.slow
def test_stray_files_stay_out_of_every_later_commit(approved):
    for name in STRAY:
        approved.write(f"{CHANGE}/{name}", "Private.\n")
    approved.flow("build", "closing")
    left = approved.git("status", "--short", "--untracked-files=all").splitlines()
    assert sorted(left) == sorted(f"?? {CHANGE}/{name}" for name in STRAY)


@pytest.mark.slow
def test_a_document_that_was_dropped_is_committed_as_gone(approved):
    (approved.root / DESIGN).unlink()
    approved.flow("accept", "design")
    approved.plan().approve()
    assert approved.git("status", "--short") == ""
