"""A requirement is known by the name that a reader sees, and an old name leads to the new one."""

import pytest

from tests.support.specs import MAIN, delta, issues, refusal, removal, rename, requirement, spec, write_change

NAME = "Caf\u00e9 limit"
ALIKE = ["Cafe\u0301 limit", "Caf\u00e9\u200b limit", "Caf\u00e9\u00a0limit", "Caf\u00e9 li\u00admit\ufe0f"]


@pytest.fixture
def library(folder):
    folder.write(MAIN, spec(requirement(NAME), requirement("Returns")))
    return folder


def archive(project, name, **sections):
    write_change(project, name, delta(**sections))
    project.flow("archive", name, "--yes")


@pytest.mark.parametrize("alike", ALIKE, ids=ascii)
def test_a_name_that_looks_the_same_cannot_be_added(library, alike):
    write_change(library, "twin", delta(added=requirement(alike, "A grower SHALL take nothing.")))
    assert "already in the main spec" in refusal(library, "twin")["message"]


def test_a_name_that_looks_the_same_modifies_renames_and_removes(library):
    changed = requirement(NAME).replace("handle", "enforce").replace(f"Requirement: {NAME}", f"Requirement: {ALIKE[0]}")
    archive(library, "edit", modified=changed)
    assert (library.read(MAIN).count("### Requirement"), "enforce" in library.read(MAIN)) == (2, True)
    archive(library, "move", renamed=rename(ALIKE[1], "Th\u00e9 limit"))
    archive(library, "drop", removed=removal("The\u0301 limit"))
    assert library.read(MAIN) == spec(requirement("Returns"))


def test_two_names_that_look_the_same_are_a_fault_in_one_file(library):
    write_change(library, "twice", delta(added=requirement("Th\u00e9"), removed=removal("The\u0301")))
    assert "under both ADDED and REMOVED" in str(issues(library, "twice", exit=1))
    library.write(MAIN, spec(requirement(NAME), requirement(ALIKE[0])))
    assert "is also the name" in str(issues(library, "seeds", exit=1))


def test_removing_what_was_renamed_is_refused_and_points_to_the_rename(library):
    write_change(library, "drop", delta(removed=removal("Returns")))
    archive(library, "second", renamed=rename("Returns", "Bringing back"))
    archive(library, "first", renamed=rename("Bringing back", "Giving back"))
    for flags in ([], ["--no-validate"]):
        message = refusal(library, "drop", *flags)["message"]
        assert "-second/specs/seeds/spec.md:3, and is now 'Giving back'" in message

    archive(library, "drop-it", removed=removal("Giving back"))
    assert "nothing is removed" in library.flow("archive", "drop", "--yes").output
