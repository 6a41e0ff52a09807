import pytest

from dodo_flow.base.errors import errors_in
from dodo_flow.documents import prose

WHY = "People miss deadlines because the list cannot say when anything is due."
CHECKS = [prose.check_brief, prose.check_proposal, prose.check_design, prose.check_verification]


@pytest.mark.parametrize("check", CHECKS)
def test_what_people_wrote_has_no_errors(check):
    assert errors_in(check("a.md", "Some notes.\n", strict=False)) == []


@pytest.mark.parametrize(
    "text",
    [
        f"## Why\n{WHY}\n## What Changes\n- Dates",
        f"# Why not dates\n\n### 1. WHY\n\n{WHY}\n\n### 2. **What changes**\n\n#### CLI\n\nDates",
    ],
)
def test_a_reasonable_proposal_passes(text):
    assert prose.check_proposal("p.md", text, strict=True) == []


def test_a_generated_proposal_gets_all_its_faults_with_their_lines():
    findings = prose.check_proposal("p.md", "# T\n## Why\nShort.\n## What Changes\n\n## Impact\nx", strict=True)
    assert [(each.line, each.level) for each in findings] == [(2, "ERROR"), (4, "ERROR")]


def test_a_long_why_only_warns():
    (finding,) = prose.check_proposal("p.md", f"## Why\n{WHY * 20}\n## What Changes\nx", strict=True)
    assert finding.level == "WARNING"


@pytest.mark.parametrize(
    ("text", "errors"),
    [
        ("## Architecture\nx\n## Design Constraints\ny", 0),
        ("## Context\nx\n## Goals / Non-Goals\ny\n## Decisions\n### One\nz", 0),
        ("# 1. GOALS\nx\n### 2.1 Key decision\ny", 0),
        ("## Architecture\nx", 1),
        ("## Architecture\n## Constraints\n", 2),
        ("```\n## Architecture\nx\n## Constraints\ny\n```", 2),
    ],
)
def test_a_generated_design_may_have_either_shape(text, errors):
    assert len(errors_in(prose.check_design("d.md", text, strict=True))) == errors


def test_open_questions_are_the_unticked_items_of_their_section():
    text = """\
- Not here?
## 6. Open questions
* Which store,
  and why?
    - Postgres
+ [x] Answered?
  - Yes
1) [ ] None of the clients retry?

A closing note.
```
- In code?
```
## Next
- Nor here?
"""
    assert prose.open_questions(text) == [(3, "Which store, and why? - Postgres"), (8, "None of the clients retry?")]


@pytest.mark.parametrize("body", ["", "None.", "- None", "- _None._", "* N/A", "- (none yet)", "* * *", "- 无"])
def test_saying_that_there_are_no_questions_stops_nothing(body):
    assert prose.open_questions(f"## Open Questions\n\n{body}\n") == []


def test_a_question_outside_a_list_is_pointed_out():
    (finding,) = prose.check_brief("b.md", "## Open Questions\n\nWhich store?\n", strict=True)
    assert (finding.line, finding.level) == (3, "WARNING")


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("---\nstatus: passed\n---\n# V", "passed"),
        ("\n---\nscore: 1/2\nStatus: 'Gaps found'  # one\n---", "gaps_found"),
        ("---\nstatus: human_needed\n---\nstatus: passed", "human_needed"),
        ("---\nstatus: passed | gaps_found\n---\n", None),
        ("---\nstatus: gaps_found\nstatus: passed\n---\n", None),
        ("---\nstatus: [passed\n---\n", None),
        ("---\n- passed\n---\n", None),
        ("# V\n\nstatus: passed\n", None),
    ],
)
def test_the_status_comes_from_the_front_matter_alone(text, status):
    assert prose.verification_status(text) == status
    assert bool(errors_in(prose.check_verification("V.md", text, strict=True))) == (status is None)


def test_only_the_templates_own_placeholders_are_unfilled():
    text = "{{ name }} <div> [TODO] $(x) `FLOW-FILL(...)`\n\n- FLOW-FILL(a risk)\n"
    (finding,) = prose.unfilled("d.md", text)
    assert (finding.line, finding.level) == (3, "ERROR")
    assert "FLOW-FILL(a risk)" in finding.message
    assert prose.unfilled("PLAN.md", "- **Files**: `FLOW-FILL(source path)`\n")
