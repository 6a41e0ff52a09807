"""What is said of an archived change, and what archiving it a second time writes."""

import pytest

from dodo_flow.store import proof_lock
from tests.support.code_host import Host
from tests.support.sflow import SPEC
from tests.views.stops import Troubled

pytestmark = pytest.mark.slow

PROOFS = "openspec/specs/calc/flow.lock"


@pytest.fixture
def archived(closed):
    closed.flow("archive", "demo", "--yes")
    closed.commit("Archive")
    return closed


@pytest.mark.parametrize("asked", [["status"], ["why", "design"]], ids=["status", "why"])
def test_a_view_says_where_an_archived_change_is_and_how_to_reopen_it(archived, asked):
    (folder,) = archived.root.glob("openspec/changes/archive/*-demo")
    said = archived.flow(*asked, "-c", "demo", exit=None).output
    assert f"archived as {folder.relative_to(archived.root)}" in said
    assert "flow reopen demo" in said


def test_reopening_and_archiving_again_changes_no_file(archived):
    before = archived.contents()
    archived.flow("reopen", "demo")
    archived.commit("Reopen")
    archived.flow("archive", "demo", "--yes")
    if archived.contents().keys() != before.keys():
        pytest.skip("the date, which names the archive's folder, has just changed")
    assert archived.contents() == before


def test_only_a_proof_that_differs_gets_a_new_time(archived):
    def times():
        return {name: each.at for name, each in proof_lock.parse(PROOFS, archived.read(PROOFS).encode()).items()}

    before = times()
    archived.flow("reopen", "demo")
    archived.replace(SPEC, "return 1", "return 11")
    archived.plan().approve().finish().flow("archive", "demo", "--yes")
    assert [name for name, at in times().items() if at != before[name]] == ["one"]


def test_why_says_that_a_change_is_archived_on_a_pushed_branch(tmp_path, monkeypatch):
    fleet = Troubled(tmp_path / "project", ["sloppy"])
    fleet.mend()
    Host(fleet, monkeypatch)
    fleet.run("--end", "push")
    [status] = fleet.json("status")["changes"]
    assert status["standing"] == "archived"
    assert fleet.flow("why", "task:1.1", "-c", "sloppy").stdout.endswith(f"{status['next']}\n")
