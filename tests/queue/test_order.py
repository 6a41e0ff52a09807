import pytest

from dodo_flow.graph.project import Project
from dodo_flow.queue.merging.trial_merge import try_merge
from tests.support.fleet import requirement


def waves(fleet):
    return fleet.json("run", "-n")["waves"]


def test_priority_passes_to_dependencies_and_then_the_longest_chain_goes_first(fleet):
    fleet.plan("a-low", priority="low")
    fleet.plan("b-plain")
    fleet.plan("c-chain")
    fleet.plan("d-needed", priority="low")
    fleet.plan("e-urgent", priority="High", after=["d-needed"])
    fleet.plan("f-end", after=["c-chain"])

    assert waves(fleet) == [["d-needed", "c-chain", "b-plain", "a-low"], ["e-urgent", "f-end"]]


def test_changes_that_share_a_file_or_a_requirement_take_turns(fleet):
    fleet.plan("alters")
    fleet.write(
        "openspec/changes/alters/specs/brings/spec.md", f"## MODIFIED Requirements\n\n{requirement('Greets', 'hi')}"
    )
    fleet.plan("brings")
    fleet.plan("docs-1", writes=["docs/**"])
    fleet.plan("docs-2", writes=["docs/index.md"])

    assert waves(fleet) == [["brings", "docs-1"], ["alters", "docs-2"]]


def test_a_cycle_and_an_unknown_dependency_are_parked_by_name(fleet):
    fleet.plan("hen", after=["egg"])
    fleet.plan("egg", after=["hen"])
    fleet.plan("typo", after=["hne"])

    reasons = {name: row["reason"] for name, row in fleet.run(exit=3).items()}

    assert reasons["hen"] == "It depends on egg, which leads back to it"
    assert reasons["typo"] == "It depends on hne, which is no change"
    assert "Did you mean 'hen'" in fleet.flow("run", "hne", exit=2).stderr


def test_a_change_that_was_finished_by_hand_is_left_alone(fleet):
    fleet.plan("by-hand")
    fleet.replace("openspec/changes/by-hand/tasks.md", "[ ]", "[x]")

    assert waves(fleet) == []
    assert fleet.flow("run", "-n").stdout == "Nothing to run.\n"
    assert fleet.json("run", "-n", "by-hand")["uncommitted"] == ["by-hand"]


@pytest.mark.slow
def test_a_change_that_is_only_on_its_own_branch_is_found(fleet):
    fleet.configure(git={"branch": "change/{change}"})
    fleet.plan("one", commit=False)
    fleet.flow("approve", "--yes")
    fleet.git("switch", "-q", "main")

    fleet.flow("run")

    assert fleet.merges() == ["one"]


def test_lessons_from_both_sides_are_kept_and_numbered_on(fleet):
    def learn(branch, text):
        fleet.git("switch", "-q", "-c", branch, "main")
        fleet.write("openspec/lessons.md", f"# Lessons\n\n### L-001 · {text}\n\n- **Status:** active\n")
        fleet.commit(text)

    learn("theirs", "Close files")
    learn("ours", "Quote paths")

    trial = try_merge(Project.open(fleet.root).repository, fleet.git("rev-parse", "theirs"))

    assert trial.conflicts == []
    assert fleet.git("show", f"{trial.tree}:openspec/lessons.md").split("\n\n") == [
        "# Lessons",
        "### L-001 · Close files",
        "- **Status:** active",
        "### L-002 · Quote paths",
        "- **Status:** active",
    ]
