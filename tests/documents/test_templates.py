import re

import pytest

from dodo_flow.base.errors import errors_in
from dodo_flow.base.files import bundled
from dodo_flow.base.settings.workflow_language import as_list
from dodo_flow.documents import prose
from dodo_flow.graph.change import Change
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
    "capability/requirement; leave this key out if the change has no specs": "todo/Due dates",
    "source path": "todo/dates.py",
    "test path": "tests/test_dates.py",
    "command that runs those tests": "pytest -q tests/test_dates.py",
    "passed, gaps_found or human_needed": "passed",
    "path:line": "`app.py:1`",
    "what is so, and its path:line": "It starts in `app.py:1`",
    "id": "parse-dates",
    "its file's name, without .md": "smallest",
    "0, 1, 2 or 3": "1",
    "HIGH, MEDIUM or LOW": "HIGH",
    "VERIFIED, FAILED or NEEDS A PERSON": "VERIFIED",
    "BLOCKER or WARNING": "WARNING",
    "1 to 5": "2",
    "Critical, Scheduled or Monitored": "Monitored",
    "Critical, Major or Minor": "Minor",
    "dimension": "Security",
    "tier": "Security",
    "round": "Code quality",
    "passed or failed": "passed",
    "passed, failed or skipped": "passed",
    "passed, failed or reviewed": "reviewed",
    "passed, failed, reviewed or skipped": "reviewed",
    "file or folder": "app.py",
    "Active, Draft, Superseded or Deprecated": "Draft",
    "archived change, or none": "none",
    "archived change": "2026-01-02-tags",
    "Abstraction, Decision, Contract, Dependency or Prohibition": "Decision",
    **dict.fromkeys(("page colour", "panel colour", "colour of text on the accent"), "oklch(0.98 0.01 90)"),
    **dict.fromkeys(("text colour", "quiet text colour", "accent colour"), "oklch(0.3 0.05 250)"),
    "colour of a control's edge": "oklch(0.5 0.02 250)",
    "typeface, then its fallbacks, with no quotes": "Source Serif 4, Georgia, serif",
    "length": "16px",
    "number": "400",
}


def skeleton(target):
    return (TEMPLATES / "documents" / FILES[target].rpartition("/")[2]).read_text()


def fill(text):
    return re.sub(r"FLOW-FILL\((.*?)\)", lambda match: VALUES.get(match[1], SENTENCE), text)


def filled(target):
    return fill(skeleton(target))


def strict_findings(folder, target, text):
    for each, path in FILES.items():
        folder.write(f"{CHANGE}/{path}", text if each == target else filled(each))
    change = Change.of(Project.open(folder.root))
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


@pytest.mark.parametrize("workflow", ["iflow", "architect", "orchestrate", "restyle", "project"])
def test_the_other_workflows_filled_templates_pass_their_validators(folder, workflow):
    folder.write("app.py", "print()\n")
    folder.write("openspec/changes/archive/2026-01-02-tags/design.md", "# Design\n")
    folder.write(f"{CHANGE}/.openspec.yaml", f"workflow: {workflow}\n")
    change = Change.of(Project.open(folder.root), "project" if workflow == "project" else None)
    # A restyle's plan has sflow's templates, which its role's prompt adapts.
    own = [each for each in targets_of(change).values() if each.spec.template and len(each.outputs) == 1]
    for target in own:
        names = as_list(target.spec.template)
        text = fill("\n".join((TEMPLATES / "documents" / name).read_text() for name in names))
        if target.id == "judgement":
            text = re.sub(r"\| smallest( .*\n)", r"\g<0>| lasting\1| contrary\1", text)
        if target.id == "test":  # With no command to run, its guide asks for this status.
            text = text.replace("status: passed", "status: human_needed")
        folder.write(target.outputs[0], text)
    change = change.reread()
    assert own
    assert {each.id: errors_in(validate(change, each, strict=True)) for each in own} == {each.id: [] for each in own}


def test_the_briefs_template_stops_no_build():
    assert prose.open_questions(filled("brief")) == []


def test_every_template_has_a_guide():
    documents, guides = ({file.name for file in (TEMPLATES / kind).iterdir()} for kind in ("documents", "guides"))
    assert documents == guides
