import pytest

from dodo_flow.engine.shipping.branches import shipping_branch
from dodo_flow.engine.shipping.description import description_of
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.ops.team.frontier import frontier
from dodo_flow.store import lock
from tests.support.code_host import Host

FOLDER = "openspec/changes/due-dates"


@pytest.mark.parametrize(
    ("current", "begun_by", "is_pushed", "shipped"),
    [
        ("main", "test", False, "flow/due-dates"),
        ("develop", "test", True, "flow/due-dates"),
        ("feat/dates", "test", False, "feat/dates"),
        ("feat/dates", "test", True, "feat/dates"),
        ("version-2", "colleague", True, "flow/due-dates"),
    ],
)
def test_a_feature_branch_is_shipped_and_a_shared_one_is_not(
    repository, monkeypatch, current, begun_by, is_pushed, shipped
):
    Host(repository, monkeypatch)
    repository.git("switch", "-qC", current)
    repository.write(f"{FOLDER}/request.md", "Add due dates\n")
    repository.git("add", "-A")
    repository.git("commit", "-qm", "Begin", f"--author={begun_by} <{begun_by}@example.invalid>")
    if is_pushed:
        repository.git("push", "-q", "origin", current)
    assert shipping_branch(Change(Project.at(repository.root), "due-dates")) == shipped


@pytest.mark.parametrize(
    ("files", "title"),
    [
        ({"request.md": "\ufeff\r\n# Add due dates\r\n\r\nSoon.\r\n"}, "Add due dates"),
        ({"proposal.md": "## Why\n\nTo plan.\n\n## What Changes\n\n* **Warn** when late.\n"}, "Warn when late"),
        ({"proposal.md": "## Why\n\nTo plan.\n"}, "Due dates"),
        (
            {"request.md": "Add them\n\nSoon.", "../../../flow.yaml": "git: {message: '{type}: {summary}'}"},
            "feat: add them",
        ),
    ],
)
def test_the_title_says_what_the_change_does(repository, files, title):
    for name, text in files.items():
        repository.write(f"{FOLDER}/{name}", text)
    found, body = description_of(Project.at(repository.root), FOLDER)
    assert found == title
    assert "Soon." in body or "To plan." in body


def test_the_frontier_keeps_the_pull_request_of_each_cycle(repository):
    for number, (folder, branch) in enumerate((("cycles/1/", "flow/due-dates"), ("", "flow/due-dates-cycle-2")), 1):
        receipt = lock.Receipt(answer=f"https://example.invalid/team/project/pull/{number}")
        repository.git("switch", "-qc", branch)
        repository.write(f"{FOLDER}/{folder}flow.lock", lock.render({"ship": receipt}))
        repository.commit(branch)
    found = frontier(Project.at(repository.root))
    assert [(each.pull_request, each.branch, each.state) for each in found.stack] == [
        (1, "flow/due-dates", "open"),
        (2, "flow/due-dates-cycle-2", "open"),
    ]
