"""What `status` and `check` keep of a change that flow has built, which also rests on the code and on local notes."""

import os
import random
import shutil

import pytest

from dodo_flow.graph.project import Project
from dodo_flow.graph.status.activity import Activity
from dodo_flow.ops.check.project import check_project
from dodo_flow.ops.check.results import CheckRequest
from dodo_flow.ops.views import overview as overview_module
from dodo_flow.ops.views.overview import overview
from tests.support.sflow import SPEC
from tests.support.specs import delta, requirement, write_change

pytestmark = pytest.mark.slow


@pytest.fixture
def assessed(monkeypatch):
    """Gives the ids of the changes that one `status` has to assess."""
    names, status_of = [], overview_module.status_of
    monkeypatch.setattr(overview_module, "status_of", lambda each: names.append(each.change.id) or status_of(each))

    def run(project):
        names.clear()
        overview(project.root, None, fold=True)
        return list(names)

    return run


def test_a_built_change_is_assessed_again_only_when_what_it_rests_on_changes(closed, assessed):
    write_change(closed, "other", delta(added=requirement("Quota")))
    closed.write("openspec/changes/other/tasks.md", "- [ ] 1.1 Sow\n")
    assert assessed(closed) == ["other", "demo"]
    assert assessed(closed) == []
    closed.write("openspec/changes/other/tasks.md", "- [ ] 1.1 Reap\n")
    assert assessed(closed) == ["other"]
    landed = closed.root / "calc/one.sh"
    landed.write_text(landed.read_text() + "\n")
    assert assessed(closed) == ["demo"]
    assert assessed(closed) == []


def test_a_build_under_way_is_never_kept(closed):
    def standing():
        return overview(closed.root, None, fold=True).changes[0].standing

    assert standing() == "complete"
    project = Project.at(closed.root)
    with Activity(project, "demo") as activity, activity.on(["checks"]):
        assert standing() == "building"
        shutil.copytree(project.local.notes_folder, closed.root.with_name("notes"))
    # A kill leaves the very same notes, and only frees the lock.
    shutil.copytree(closed.root.with_name("notes"), project.local.notes_folder, dirs_exist_ok=True)
    assert standing() == "complete"


@pytest.mark.parametrize("seed", [0, 1])
def test_after_any_event_the_answers_are_those_of_a_first_run(scenario, monkeypatch, seed):
    project = scenario
    project.write(".gitignore", "given.txt\n")
    project.write("given.txt", "good")
    project.start(checks=["grep -q good given.txt && test ! -e broken"], workspace={"copy": ["given.txt"]})
    project.plan().approve().finish()
    chance = random.Random(seed)
    landed, spec = project.root / "calc/one.sh", project.root / SPEC
    versions = {path: [path.read_text(), path.read_text() + "\n# More\n"] for path in (landed, spec)}

    def toggle(path):
        path.unlink() if path.exists() else path.touch()

    events = [
        lambda: landed.write_text(chance.choice(versions[landed])),
        lambda: spec.write_text(chance.choice([versions[spec][0]] * 3 + versions[spec][1:])),
        lambda: toggle(project.root / "broken"),
        lambda: project.write("given.txt", chance.choice(["good", "evil"])),
        lambda: shutil.rmtree(project.root / ".git/flow/notes-v1", ignore_errors=True),
        *[lambda: project.flow("check", "checks", exit=None)] * 3,
    ]

    def said():
        named = overview(project.root, "demo", fold=True)
        return overview(project.root, None, fold=True), named, check_project(project.root, CheckRequest())

    seen = set()
    for number, event in enumerate(chance.sample(events * 4, len(events) * 4)):
        remembering = said()
        with monkeypatch.context() as patch:
            patch.setenv("XDG_CACHE_HOME", os.devnull)
            assert remembering == said(), number
        seen.add(remembering[0].changes[0].standing)
        event()
    assert len(seen) >= 3
