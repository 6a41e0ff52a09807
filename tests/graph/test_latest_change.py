"""A build reuses what it has read of a change only while the files say the same."""

import pytest

from dodo_flow.graph.latest_change import LatestChange
from dodo_flow.graph.project import Project

CHANGE = "openspec/changes/demo"
DELTA = "## ADDED Requirements\n\n### Requirement: One\n\nIt SHALL work.\n"


@pytest.fixture
def latest(folder):
    folder.write(f"{CHANGE}/tasks.md", "- [ ] 1.1 Build it\n")
    return LatestChange(Project.at(folder.root), "demo")


def test_an_edit_to_a_file_that_was_read_late_is_seen(folder, latest):
    first = latest.read()
    assert first.ticks() == (0, 1)
    folder.write("unread.txt", "No matter.\n")
    assert latest.read() is first
    folder.write(f"{CHANGE}/tasks.md", "- [x] 1.1 Build it\n")
    assert latest.read().ticks() == (1, 1)


def test_a_new_file_and_a_file_outside_the_project_are_seen(folder, latest, tmp_path):
    assert not latest.read().deltas
    folder.write(f"{CHANGE}/specs/calc/spec.md", DELTA)
    assert list(latest.read().deltas) == ["calc"]
    own = tmp_path / "role.md"
    for text in ("Before.", "After."):
        own.write_text(text)
        assert latest.read().tree.outside().text(str(own)) == text
