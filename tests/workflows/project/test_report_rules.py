import pytest

from dodo_flow.base.tree import Checkout
from dodo_flow.documents.citations import check_citations
from dodo_flow.documents.markdown.report import Report
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.graph.targets import targets_of
from dodo_flow.graph.validators import validate
from tests.workflows.project.reports import CITED, CODE, FILES, FIRST, TEMPLATES, report, skeleton

ACTIVE = ("Status: Draft", "Status: Active")
FAILED = ("status: passed", "status: gaps_found")
CRITICAL = ("| Minor |", "| Critical |")


def faults(project, target, text):
    """What flow would tell an agent that handed in `text`."""
    data = text if isinstance(text, bytes) else text.encode()
    change = Change.of(Project.open(project.root), "project").with_files({FILES[target]: data})
    return [finding.message for finding in validate(change, targets_of(change)[target], strict=True)]


@pytest.mark.parametrize("target", TEMPLATES)
def test_a_filled_template_passes_however_it_is_saved_and_an_unfilled_one_fails(project, target):
    text = report(target)
    assert faults(project, target, text) == []
    resaved = text.replace("\n- ", "\n* ").replace("|---", "| :-- ").replace("## Findings", "## 3. FINDINGS")
    assert faults(project, target, resaved.replace("\n", "\r\n").encode("utf-8-sig")) == []
    assert any("placeholder" in each for each in faults(project, target, skeleton(target)))


REFUSED = {
    "test": [
        ("skipped with no reason", ("Security | skipped | Some words", "Security | skipped | n/a")),
        ("ran no command for the security tier", ("Security | skipped", "Security | passed")),
        ("ran commands for the functional tier", ("Functional | passed", "Functional | skipped")),
        ("'observability' has no rows", ("| Observability", "| Other")),
        ("cannot be passed when a Critical finding stands", ("| Minor |", "| **critical** |")),
        ("'Severity' cannot be 'Blocker'", ("| Minor |", "| Blocker |")),
        ("outside the table", ("## Proposed", "- Critical: data is lost\n\n## Proposed")),
        ("no finding is Critical", FAILED),
    ],
    "audit": [
        ("code quality has a Critical finding", CRITICAL, FAILED),
        ("cannot be skipped, as the project has specs", ("compliance | passed", "compliance | skipped")),
        ("'calc' has no rows", ("| calc |", "| other |")),
        ("the gap in calc has no Critical finding", ("| met |", "| gap |")),
        ("cites no source", (f"quality | {CITED}", "quality | everywhere")),
    ],
    "health": [
        ("'Score' cannot be '6'", ("| 2 |", "| 6 |")),
        ("'Score' cannot be '2.5'", ("| 2 |", "| 2.5 |")),
        ("security scores 4, but has no finding", ("| 2 |", "| 4 |")),
        ("but has no earlier score", ("| - | new |", "| 3 | better |")),
        ("'mocking' has 2 rows", ("| Coverage |", "| Mocking |")),
    ],
    "intel": [
        (f"{CODE} has no line 3", (CITED, f"`{CODE}:1-3`")),
        ("calc/two.sh does not exist", (CITED, "`calc/two.sh:1`")),
        ("cites no source", (CITED, "trust me")),
        ("'Data' is missing or empty", ("## Data", "## Other")),
        ("PORT is given with a value", ("Variables\n\n- ", "Variables\n\n- `PORT=80` ")),
        ("API_KEY is given with a value", ("## Overview\n", "## Overview\n\n```\nAPI_KEY=abc make\n```\n")),
    ],
    "architecture": [
        ("nobody has confirmed the reason for ADR-1", ACTIVE),
        ("not in the archive", ("Change: none", "Change: invented")),
        ("'Cost' is empty", ("- Cost: Some words\n", "")),
        ("there is no src/", ("`calc/`", "`src/`")),
        ("no diagram", ("```mermaid\n", ""), ("```\n", "")),
    ],
    "takeaways": [
        (f"{FIRST} has no section", (FIRST, "other")),
        ("'other' is no archived change", (FIRST, "other")),
        ("has no kind", ("Decision:", "Note:")),
    ],
}


@pytest.mark.parametrize("target", REFUSED)
def test_each_rule_refuses_a_report_that_breaks_it(project, target):
    for message, *edits in REFUSED[target]:
        assert message in "\n".join(faults(project, target, report(target, *edits)))


def test_the_ui_round_is_skipped_only_where_there_is_no_interface(project):
    text = report("audit", ("UI | passed", "UI | skipped"))
    assert faults(project, "audit", text) == []
    project.write("web/App.vue", "<template/>\n")
    assert faults(project, "audit", text) == ["the UI round cannot be skipped, as the project has web/App.vue"]


def test_a_decision_is_active_only_if_a_person_stands_behind_it(project):
    for backing in (("Change: none", "Change: `one`"), ("Reason: Some words", f"Reason: See {CITED}")):
        assert faults(project, "architecture", report("architecture", ACTIVE, backing)) == []
    project.write(FILES["architecture"], report("architecture", ACTIVE))
    assert faults(project, "architecture", report("architecture", ACTIVE)) == []


def test_the_value_of_a_secret_is_refused_and_not_repeated(project, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "from-the-shell")
    project.write(".env", 'export DB_PASSWORD="from-the-file"\n')
    for value in ("from-the-shell", "from-the-file"):
        text = report("intel", ("Some words", f"Log in with {value}"))
        assert faults(project, "intel", text) == ["this line holds the value of a secret"]


def test_citations_are_told_from_what_only_looks_like_one(folder):
    for path in ("app/(shop)/[id]/page.tsx", "my notes.md", "Makefile", "bin/run", "pkg/__init__.py"):
        folder.write(path, "one\ntwo\n")

    def refused(text):
        found = Report("report.md", text)
        check_citations(found, Checkout(folder.root))
        return len(found.findings)

    forms = ["`app/(shop)/[id]/page.tsx:{}`", "`my notes.md:{}`", "(Makefile:1-{}).", "./bin/run:1,{}"]
    for form in (*forms, "**pkg/__init__.py:{}**", "|Makefile:{}|", "见：Makefile:{}。"):
        assert (refused(form.format(2)), refused(form.format(3))) == (0, 1), form
    for text in ("Dockerfile:1", "bin/gone:1", "Makefile:0", f"{folder.root}/Makefile:1", "../project/Makefile:1"):
        assert refused(text) == 1, text
    assert refused("http://a.test:80/x localhost:8080 db.example.com:5432 bitnami/redis:7 python:3.11 at 12:30") == 0


@pytest.mark.parametrize(
    ("findings", "cause"),
    [
        ("| Severity |\n|---|\n| Minor |\n\n| Critical |", None),
        ("| Severity |\n|\xa0---\xa0|\n| Minor |\n\n| Severity |\n|---|\n| Critical |", None),
        ("| Severity |\n| Critical |", "these rows are no table"),
        ("None.\n\n## Findings\n\n| Severity |\n|---|\n| Critical |", "'Findings' is repeated"),
        ("-\xa0Critical", "a finding is outside the table"),
    ],
)
def test_no_finding_escapes_the_rules_by_its_layout(findings, cause):
    written = Report("r.md", f"## Findings\n\n{findings}\n")
    severities = [row["Severity"] for row in written.findings_table()]
    assert [each.message for each in written.findings] == ([cause] if cause else [])
    assert severities == ([] if cause else ["Minor", "Critical"])
