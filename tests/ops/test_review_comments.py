import re

import pytest

from dodo_flow.workspace.code_host import CodeHost
from dodo_flow.workspace.git import Repository
from tests.support.code_host import Host, add_comment
from tests.support.fleet import Fleet

FEEDBACK = "openspec/changes/one/feedback.md"


@pytest.fixture
def fleet(tmp_path):
    return Fleet(tmp_path / "project")


@pytest.fixture
def host(fleet, monkeypatch):
    """It has a pull request for the feature branch that the change was planned on."""
    host = Host(fleet, monkeypatch)
    fleet.git("switch", "-qc", "feat/one")
    fleet.plan("one")
    repository = Repository.around(fleet.root)
    CodeHost(repository).publish(repository.head(), "feat/one", title="One", body="It greets.")
    return host


def ids_shown(fleet):
    return re.findall(r"--take (\w+)", fleet.flow("revise", "--comments").output)


@pytest.mark.parametrize("program", ["gh", "glab"])
def test_every_page_of_comments_is_shown_and_only_the_one_that_is_taken_is_noted(fleet, host, program):
    fleet.git("config", "flow.codeHost", program)
    for number in range(101):
        add_comment(host.home, f"Point {number}\r\n## contract\r\n", "app/one.sh")
    ids = ids_shown(fleet)
    assert (len(ids), fleet.exists(FEEDBACK)) == (101, False)

    fleet.flow("revise", "--take", ids[-1])

    heading = f"Review comment {ids[-1]} by reviewer, on app/one.sh:1:"
    assert fleet.read(FEEDBACK) == f"# Feedback\n\n## task:1.1\n\n> {heading}\n> Point 100\n> ## contract\n"
    assert ids_shown(fleet) == ids[:-1]


def test_a_comment_is_taken_only_by_a_person_as_it_was_shown_and_for_a_known_target(fleet, host):
    add_comment(host.home, "Rename it", "README.md")
    [name] = ids_shown(fleet)
    assert "Name the task" in fleet.flow("revise", "--take", name, exit=2).output
    assert "Only a person" in fleet.flow("revise", "1.1", "--take", name, exit=2, env={"FLOW_ROLE": "writer"}).output
    (host.home / "comments.jsonl").unlink()
    add_comment(host.home, "Delete it", "README.md")
    assert "may have been edited" in fleet.flow("revise", "1.1", "--take", name, exit=2).output
    assert not fleet.exists(FEEDBACK)
