import re

import pytest

from dodo_flow.base.files import bundled
from dodo_flow.documents import prose
from dodo_flow.graph.project import Project
from dodo_flow.graph.targets import targets_of
from dodo_flow.graph.validators import validate

TEMPLATES = bundled("templates")
CHANGE = "openspec/changes/due-dates"
FILES = {
    "brief": "brief.md",
    "proposal": "proposal.md",
    "specs": "specs/todo/spec.md",
    "design": "design.md",
    "tasks": "tasks.md",
    "contract": "execution-contract.md",
    "verification": "VERIFICATION.md",
}
SENTENCE = "People miss deadlines because the list cannot say when anything is due"
VALUES = {
    "requirement name": "Due dates",
    "task id": "1.1",
    "capability/requirement": "todo/Due dates",
    "source path": "todo/dates.py",
    "test path": "tests/test_dates.py",
    "command that runs those tests": "pytest -q tests/test_dates.py",
    "passed, gaps_found or human_needed": "passed",
}


def skeleton(target):
    return (TEMPLATES / "documents" / FILES[target].rpartition("/")[2]).read_text()


def filled(target):
    return re.sub(r"FLOW-FILL\((.*?)\)", lambda match: VALUES.get(match[1], SENTENCE), skeleton(target))


def strict_findings(folder, target, text):
    for each, path in FILES.items():
        folder.write(f"{CHANGE}/{path}", text if each == target else filled(each))
    change = Project.open(folder.root).change()
    return validate(change, targets_of(change)[target], strict=True)


@pytest.mark.parametrize("target", FILES)
def test_a_filled_template_passes_its_own_validator_without_a_warning(folder, target):
    assert strict_findings(folder, target, filled(target)) == []


@pytest.mark.parametrize("target", FILES)
def test_a_template_handed_back_as_it_is_fails(folder, target):
    findings = strict_findings(folder, target, skeleton(target))
    reported = {finding.line for finding in findings if "placeholder FLOW-FILL" in finding.message}
    assert reported == {n for n, line in enumerate(skeleton(target).split("\n"), 1) if "FLOW-FILL" in line}
    assert reported


def test_the_briefs_template_stops_no_build():
    assert prose.open_questions(filled("brief")) == []


def test_every_template_has_a_guide():
    documents, guides = ({file.name for file in (TEMPLATES / kind).iterdir()} for kind in ("documents", "guides"))
    assert documents == guides
