import subprocess
import sys
from datetime import date

import pytest

from tests.support.specs import MAIN, PURPOSE, delta, limit, refusal, removal, rename, requirement, spec, write_change

RETURNS, SWAPS, GIFTS = requirement("Returns"), requirement("Swaps"), requirement("Gifts")
FOOTER = "---\n\n> The committee agreed to all of this."
EXAMPLE = f"{SWAPS}\n\n````markdown\n## REMOVED Requirements\n\n\n```\n### Requirement: Limit\n```\n````"
RETITLED = limit().replace("Scenario: Over the limit", "Scenario: Too many")
UNPREFIXED = SWAPS.replace("Requirement: ", "R-2 ")

# The main spec's blocks, a delta, and the blocks that must result.
MERGES = {
    "all four operations": (
        [limit(), RETURNS, GIFTS],
        delta(
            modified=limit(5).replace("Limit", "Quota"),
            added=SWAPS,
            removed=removal("Gifts"),
            renamed=rename("Limit", "Quota"),
        ),
        [limit(5).replace("Limit", "Quota"), RETURNS, SWAPS],
    ),
    "a removal in a comment": (
        [limit(), RETURNS, GIFTS],
        delta(removed=f"{removal('Gifts')} <!-- Next year:\n{removal('Returns')}\n-->"),
        [limit(), RETURNS],
    ),
    "an addition in a comment": ([limit()], delta(added=f"{SWAPS}\n\n<!--\n{GIFTS}\n-->"), [limit(), SWAPS]),
    "headings in a fence": ([limit()], delta(added=EXAMPLE), [limit(), EXAMPLE]),
    "inline code that looks like a fence": (
        [limit(), RETURNS],
        delta(added=f"{SWAPS}\n```swap``` is the command.", removed=removal("Returns")),
        [limit(), f"{SWAPS}\n```swap``` is the command."],
    ),
    "a divider": ([limit()], delta(added=f"{SWAPS}\n\n### Giving\n\n{GIFTS}"), [limit(), SWAPS, GIFTS]),
    "a footer after a removal": ([limit(), RETURNS, FOOTER], delta(removed=removal("Returns")), [limit(), FOOTER]),
    "a footer after an edit": ([limit(), FOOTER], delta(modified=limit(5)), [limit(5), FOOTER]),
    "a footer that the edit repeats": (
        [limit(), FOOTER],
        delta(modified=f"{limit(5)}\n\n{FOOTER}"),
        [limit(5), FOOTER],
    ),
    "a plain note": (
        [limit(), "Ask the librarian.", RETURNS],
        delta(modified=limit(5)),
        [limit(5), "Ask the librarian.", RETURNS],
    ),
    "a note that the edit rewrites": (
        [limit(), "A packet holds 20 seeds."],
        delta(modified=f"{limit()}\n\nA packet holds 30 seeds."),
        [limit(), "A packet holds 30 seeds."],
    ),
    "an unprefixed neighbour": ([limit(), UNPREFIXED], delta(modified=limit(5)), [limit(5), UNPREFIXED]),
    "a retitled scenario": ([limit()], delta(modified=RETITLED), [RETITLED]),
    "an extra section": (
        [limit()],
        f"{delta(added=SWAPS)}\n## Terms\nA packet.\n",
        [limit(), SWAPS, "## Terms\nA packet."],
    ),
    "what was merged already": (
        [limit(5), SWAPS],
        delta(added=SWAPS, modified=limit(5), removed=removal("Gifts")),
        [limit(5), SWAPS],
    ),
}


@pytest.mark.parametrize(("before", "text", "after"), MERGES.values(), ids=MERGES)
def test_a_delta_changes_what_it_names_and_nothing_else(folder, before, text, after):
    folder.write(MAIN, spec(*before))
    write_change(folder, "edit", text)

    folder.flow("archive", "edit", "--yes")

    assert folder.read(MAIN) == spec(*after)
    assert folder.read(f"openspec/changes/archive/{date.today()}-edit/specs/seeds/spec.md") == text
    assert not folder.exists("openspec/changes/edit")


def test_untouched_bytes_stay_as_they_were_saved(folder):
    def saved(*blocks):
        text = spec(*blocks).replace("\n", "\r\n").replace("back.\r\n", "back.  \n\r\n\r\n")
        return text.encode("utf-8-sig")

    folder.write(MAIN, saved(RETURNS, "", limit()))
    write_change(folder, "edit", delta(modified=limit(5), added=SWAPS))

    folder.flow("archive", "edit", "--yes")

    assert folder.contents()[MAIN] == saved(RETURNS, "", limit(5), SWAPS)


def test_a_new_nested_capability_takes_the_deltas_purpose(folder):
    write_change(folder, "edit", f"## Purpose\n{PURPOSE}\n\n{delta(added=SWAPS)}".encode("utf-8-sig"), "garden/seeds")

    done = folder.json("archive", "edit", "--yes")["archive"]

    assert folder.read("openspec/specs/garden/seeds/spec.md") == spec(SWAPS).replace("# seeds", "# garden/seeds")
    assert (done["specsUpdated"], done["totals"]) == (True, {"added": 1, "modified": 0, "removed": 0, "renamed": 0})


def test_a_capability_is_retired_only_when_asked_and_when_nothing_else_is_in_it(folder):
    folder.write(MAIN, spec(RETURNS, FOOTER))
    write_change(folder, "edit", delta(removed=removal("Returns")))
    assert "retire_capabilities" in refusal(folder, "edit")["message"]

    folder.write("openspec/changes/edit/.openspec.yaml", "schema: spec-driven\nretire_capabilities: true\n")
    assert "The committee" in refusal(folder, "edit")["message"]

    folder.write(MAIN, spec(RETURNS))
    folder.flow("archive", "edit", "--yes")
    assert not folder.exists("openspec/specs/seeds")


@pytest.fixture
def pending(folder):
    folder.write(MAIN, spec(limit()))
    write_change(folder, "edit", delta(modified=limit(5)))
    return folder


def test_the_diff_comes_first_and_nothing_is_written_without_consent(pending):
    before = pending.contents()

    for run in (
        pending.flow("archive", "edit", "-n"),
        pending.flow("archive", "edit", stdin="n\n", exit=1),
        pending.flow("archive", "edit", exit=1),
    ):
        assert "+A grower SHALL take at most 5 packets." in run.stdout
    assert pending.json("archive", "edit", exit=1)["status"][0]["code"] == "archive_confirmation_required"
    assert pending.contents() == before

    pending.flow("archive", "edit", stdin="y\n")
    assert pending.read(MAIN) == spec(limit(5))


def test_open_tasks_need_consent_but_examples_of_tasks_do_not(pending):
    pending.write("openspec/changes/edit/tasks.md", "- [x] Sow\n\n> - [ ] Water\n")
    assert pending.json("archive", "edit", "--skip-specs", exit=1)["status"][0]["code"] == "archive_tasks_incomplete"

    pending.write("openspec/changes/edit/tasks.md", "- [x] Sow\n\n```\n- [ ] Water\n```\n")
    assert pending.json("archive", "edit", "--skip-specs")["archive"]["specsUpdated"] is False
    assert pending.read(MAIN) == spec(limit())


def test_one_capability_that_cannot_merge_stops_them_all(pending):
    write_change(pending, "edit", delta(modified=SWAPS), "tools")

    assert refusal(pending, "edit")["code"] == "archive_spec_update_failed"


def test_an_old_fault_in_the_main_spec_stops_the_archive_unless_waived(pending):
    pending.write(MAIN, spec(limit(), "### Requirement: Bare\nIt SHALL be."))

    assert refusal(pending, "edit")["code"] == "archive_spec_validation_failed"
    pending.flow("archive", "edit", "--yes", "--no-validate")


@pytest.mark.parametrize(
    ("name", "code"), [("../specs", "change_name_invalid"), ("edti", "change_not_found"), ("edit", "target_exists")]
)
def test_bad_names_have_openspecs_codes(pending, name, code):
    pending.write(f"openspec/changes/archive/{date.today()}-edit/proposal.md", "An earlier one.\n")

    assert refusal(pending, name)["code"] == f"archive_{code}"


def test_a_spec_that_links_out_of_the_project_is_not_written(pending, tmp_path):
    (pending.root / MAIN).rename(tmp_path / "outside.md")
    (pending.root / MAIN).symlink_to(tmp_path / "outside.md")

    assert refusal(pending, "edit")["code"] == "archive_path_outside_root"


def test_a_change_with_a_contract_must_be_complete_unless_forced(pending):
    pending.write("openspec/changes/edit/execution-contract.md", "## Intent Lock\n")

    assert refusal(pending, "edit")["code"] == "archive_change_incomplete"
    pending.flow("archive", "edit", "--yes", "--force")


KILLED_AT_A_RENAME = """
import os, signal, sys
from dodo_flow.__main__ import main
left = int(sys.argv.pop(1))
def die(event, arguments):
    global left
    if event == "os.rename" and "openspec" in str(arguments[1]) and (left := left - 1) < 0:
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(die)
main()
"""


@pytest.mark.parametrize("renames", range(3))
def test_an_archive_that_is_killed_is_finished_by_the_next(pending, renames):
    write_change(pending, "edit", delta(added=SWAPS), "tools")
    argv = [sys.executable, "-c", KILLED_AT_A_RENAME, str(renames), "archive", "edit", "--yes"]
    assert subprocess.run(argv, cwd=pending.root, capture_output=True).returncode == -9

    pending.flow("archive", "edit", "--yes")

    assert pending.read(MAIN) == spec(limit(5))
    assert pending.read("openspec/specs/tools/spec.md").count(SWAPS) == 1
    assert len(pending.contents()) == 5
    assert not pending.exists("openspec/changes/edit")
