"""Real OpenSpec trees and known-hard cases, against what OpenSpec 1.13.2 was recorded doing."""

import csv
from hashlib import sha256

import pytest

from dodo_flow.graph.project import Project
from dodo_flow.ops.archive.planning import ArchiveOptions, plan_archive
from dodo_flow.ops.openspec.items import OpenSpecError
from dodo_flow.ops.openspec.validate import validate_named
from tests.support.project import shared

# It retitles a scenario, which OpenSpec takes for dropping one.
VALID_ONLY_HERE = {"expand-ttft-output-events"}

MERGED = [
    "chinese-keywords",
    "commented-out-removal",
    "crlf-bom",
    "divider-heading",
    "footer-note-deleted",
    "headings-in-fence",
    "parallel-edit-reverted",
    "parallel-new-scenarios",
    "rename-and-modify",
    "retire-capability",
    "scenario-renamed",
    "tasks-in-fence",
]
REFUSED = {
    "fullwidth-colon": "ASCII colon",
    "legacy-encoding": "not UTF-8",
    "misplaced-full-spec": "holds.md",
    "modified-target-missing": "'Loan period'",
    "plain-remove-and-rename": "FROM: Renewal",
    "unclosed-fence": "fence",
    "unprefixed-modified-dropped": "R-2 Deposit",
}


def outcome(project, change):
    try:
        edits = plan_archive(project, change, ArchiveOptions()).spec_edits
    except OpenSpecError as error:
        return error.code, set()
    return "", {f"{edit.path.removeprefix('openspec/')}={sha256(edit.after).hexdigest()}" for edit in edits}


@pytest.mark.slow
def test_every_sample_change_gets_openspecs_verdict_and_bytes():
    samples = shared("samples/openspec")
    rows = list(csv.DictReader((samples / "ARCHIVE_RESULTS.tsv").read_text().splitlines(), delimiter="\t"))
    projects = {tree: Project.open(samples / tree) for tree in {row["tree"] for row in rows}}

    for row in rows:
        project, change = projects[row["tree"]], row["change"]
        project.repository = None
        is_valid = row["validate"] == "pass" or change in VALID_ONLY_HERE
        assert validate_named(project.tree, change, "change", strict=False)[0].valid == is_valid, change
        assert outcome(project, change) == (row["refusal_code"], set(row["changed_specs_sha256"].split())), change


@pytest.mark.parametrize("case", MERGED)
def test_hard_cases_merge_as_expected(folder, case):
    folder.copy_from(shared(f"cases/{case}"))

    for change in sorted((folder.root / "openspec/changes").iterdir()):
        folder.flow("validate", change.name, "--strict")
        folder.flow("archive", change.name, "--yes")

    files = folder.contents()
    expected = {path.removeprefix("expected/"): files[path] for path in files if path.startswith("expected/")}
    assert {path: files[path] for path in files if path.startswith("openspec/specs/")} == expected


@pytest.mark.parametrize(("case", "cause"), REFUSED.items())
def test_hard_cases_are_refused_with_their_cause(folder, case, cause):
    folder.copy_from(shared(f"cases/{case}"))
    before = folder.contents()

    assert cause in folder.flow("validate", "edit", exit=1).stdout
    assert cause in folder.flow("archive", "edit", "--yes", exit=1).stderr
    assert folder.contents() == before
