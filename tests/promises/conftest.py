import shutil

import pytest

from tests.promises.trial import Trial, begin_own_work
from tests.support.sflow import DESIGN, SPEC


def _requested(project):
    project.start(["one"])
    begin_own_work(project)


def _edited(project):
    project.finish().write(DESIGN, f"{project.read(DESIGN)}\nWe stay on POSIX sh.\n")
    project.replace(SPEC, "return 1", "return 10")


def _taken_back(project):
    project.plan().approve().finish().replace(SPEC, "return 10", "return 1")
    project.replace(DESIGN, "\nWe stay on POSIX sh.\n", "")


# Each leg of one change's life: how it follows from the leg before, and the command that is put to the test.
LEGS = {
    "writing documents": (_requested, ["build", "proposal"]),
    "approving": (lambda project: project.plan(), ["approve", "--yes"]),
    "landing code": (lambda project: project.approve(), ["build", "-j", "1"]),
    "revising an edited document": (_edited, ["build", "design"]),
    "taking an edit back": (_taken_back, ["build", "-j", "1"]),
}


@pytest.fixture(autouse=True)
def own_temporary_folder(isolated, tmp_path_factory, monkeypatch):
    """A killed flow cannot clear up its temporary files."""
    monkeypatch.setenv("TMPDIR", str(tmp_path_factory.mktemp("tmp")))


@pytest.fixture
def trial_of(scenario, tmp_path_factory):
    """The `Trial` of one leg. The way there is built once, and copied afterwards."""

    def reach(leg, project):
        saved = tmp_path_factory.getbasetemp() / f"leg-{leg}"
        if saved.exists():
            shutil.copytree(saved, project.root, dirs_exist_ok=True)
            return
        if position := list(LEGS).index(leg):
            reach(list(LEGS)[position - 1], project)
        LEGS[leg][0](project)
        shutil.copytree(project.root, saved)

    def trial(leg, project=scenario):
        reach(leg, project)
        return Trial(project, *LEGS[leg][1])

    return trial
