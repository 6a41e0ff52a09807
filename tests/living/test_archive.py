import pytest

from dodo_flow.ops.archive.kept_proofs import inherited
from tests.support.living import read, statuses

LOCK = "openspec/specs/calc/flow.lock"
HEADER = "### Requirement:"
SCENARIO = "#### Scenario: Called\n\n- **WHEN** one is called\n- **THEN** it answers\n"


def archive_by_hand(project, delta):
    project.write("openspec/changes/later/specs/calc/spec.md", delta)
    project.flow("archive", "later", "--yes")


@pytest.fixture
def archived(closed):
    closed.flow("archive", "demo", "--yes")
    closed.commit("Archive")
    return closed


def test_archiving_keeps_each_proof(archived):
    proof = read(archived).named("spec:calc/one").proof
    assert statuses(archived) == {"one": "fresh", "two": "fresh"}
    assert (proof.how, proof.files, list(proof.tests)) == ("red, then green", ["calc/one.sh"], ["tests/one.sh"])
    assert [check.run for check in proof.checks] == ["sh tests/one.sh"]
    archived.replace("calc/one.sh", "1", "7")
    archived.replace("tests/one.sh", "= 1", "= 7")
    assert statuses(archived) == {"one": "stale", "two": "fresh"}


@pytest.mark.slow
def test_a_rename_carries_the_proof_and_a_removal_drops_it(archived):
    renamed = f"## RENAMED Requirements\n\n- FROM: `{HEADER} one`\n- TO: `{HEADER} first`\n\n"
    archive_by_hand(archived, f"{renamed}## REMOVED Requirements\n\n{HEADER} two\n")
    assert list(read(archived).proofs("calc")) == ["first"]
    assert statuses(archived) == {"first": "fresh"}


@pytest.mark.slow
def test_a_text_that_nothing_built_has_no_proof(archived):
    archive_by_hand(archived, f"## MODIFIED Requirements\n\n{HEADER} one\n\n`one()` SHALL return 9.\n\n{SCENARIO}")
    assert statuses(archived) == {"one": "missing", "two": "fresh"}
    assert not inherited(read(archived))


@pytest.mark.slow
def test_a_forced_archive_proves_only_what_was_built_for_its_text(closed):
    closed.replace("openspec/changes/demo/specs/calc/spec.md", "return 1", "return 9")
    closed.flow("archive", "demo", "--yes", "--force")
    assert statuses(closed) == {"one": "missing", "two": "fresh"}


@pytest.mark.slow
def test_an_earlier_archive_gives_its_proofs_as_they_were_then(archived):
    kept = read(archived).proofs("calc")
    archived.git("rm", "-q", LOCK)
    archived.write("tests/one.sh", "true\n")
    archived.commit("Gut a test")
    found = inherited(read(archived))
    assert {name: proof.support for (_, name), proof in found.items()} == {name: kept[name].support for name in kept}


@pytest.mark.slow
def test_a_later_change_gives_a_modified_requirement_its_new_proof(archived):
    archived.flow("new", "more", "one() SHALL return 5.")
    archived.script(
        """
        if target == "specs":
            write(CHANGE / "specs/calc/spec.md", "## MODIFIED Requirements\\n\\n" + requirement("one", 5))
            done = True
        elif target.startswith("task:") and role != "code-reviewer":
            build("one", 5)
            done = True
        """
    )
    archived.plan().approve().finish()
    archived.flow("archive", "more", "--yes")
    assert statuses(archived) == {"one": "fresh", "two": "fresh"}
    assert [name[11:] for name in read(archived).named("spec:calc/one").proof.changes] == ["demo", "more"]
