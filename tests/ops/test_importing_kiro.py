"""Kiro's requirements become a delta, and its tasks cover what they cite."""

import pytest

from dodo_flow.documents.openspec.change_rules import check_deltas
from dodo_flow.graph.project import Project
from dodo_flow.ops.import_plan import import_plan

SPEC = ".kiro/specs/login"
REQUIREMENTS = """\
# Requirements Document

## Introduction

People sign in to the shop, so that their basket follows them from one device to the next.

## Glossary

- **Shop**: the web site

## Requirements

### Requirement 1

**User Story:** As a shopper, I want to sign in, so that I keep my basket.

#### Acceptance Criteria

1. WHEN a person signs in THEN the shop SHALL greet them
2. IF the password is wrong, THE Shop SHALL refuse,
   and say so

---

### Requirement 2: Sign-out

#### Acceptance Criteria

1. THE Shop SHALL forget the session
"""
TASKS = """\
# Implementation Plan

- [ ] 1. Accounts
  - [ ] 1.1 Greet on sign-in
    - _Requirements: 1.1, 1.2_
  - [ ]* 1.2 Write a property test
    - **Validates: Requirements 1.1-2.1**
- [ ] 2. Sign out
  - _Requirements: 2.1, 7.1_
- [ ] 3. Checkpoint - Ensure all tests pass, ask the user if questions arise.
"""


def write(folder, requirements=REQUIREMENTS):
    for name, text in {"requirements": requirements, "design": "# Design\n", "tasks": TASKS}.items():
        folder.write(f"{SPEC}/{name}.md", text.encode())


def imported(folder, path=SPEC):
    return import_plan(Project.open(folder.root), folder.root / path)


@pytest.mark.parametrize("path", [SPEC, f"{SPEC}/requirements.md"])
def test_requirements_become_a_valid_delta_that_the_tasks_cover(folder, path):
    write(folder)
    result = imported(folder, path)
    change = result.change
    assert check_deltas(change.tree, change.dir, strict=True) == []
    assert [(task.id, task.kind, task.covers) for task in result.plan.tasks] == [
        ("1.1", "code", ("login/Sign in",)),
        ("1.2", "deferred", ("login/Sign in", "login/Sign-out")),
        ("2", "code", ("login/Sign-out",)),
        ("3", "check", ()),
    ]
    assert "Task 2 cites requirement 7, which requirements.md does not have." in result.plan.notes
    assert (
        "#### Scenario: 1.2\n\n- **WHEN** if the password is wrong\n- **THEN** THE Shop SHALL refuse, and say so"
        in change.claims["login/sign in"].source.text
    )
    assert "- Covers: login/Sign-out" in change.items[2].text
    assert all(each in folder.read(f"{change.dir}/request.md") for each in (f"{SPEC}/design.md", "the web site"))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("#### Acceptance Criteria", "**Acceptance Criteria:**"),
        ("#### Acceptance Criteria\n", ""),
        ("\n1. ", "\n1.1 "),
        ("\n1. ", "\n- "),
        ("### Requirement", "## REQUIREMENT"),
        ("### Requirement ", "### "),
    ],
)
def test_each_criterion_is_a_scenario_however_it_is_typed(folder, old, new):
    write(folder, REQUIREMENTS.replace(old, new))
    (_, delta), *_ = imported(folder).change.deltas.values()
    assert [len(each.scenarios) for each in delta.added] == [2, 1]


@pytest.mark.slow
def test_an_edited_requirement_revises_its_task_alone_and_reaches_the_main_specs(scenario):
    scenario.git("init", "-q", "-b", "main")
    scenario.configure()
    write(scenario)
    scenario.commit("Start")
    scenario.script("""
        if target == "contract":
            entry = "- {{id: '{0}', covers: login/{1}, writes: t*.txt, checks: [test -f t{0}.txt]}}\\n".format
            rest = "- {id: '1.2', kind: deferred}\\n- {id: '3', kind: check, checks: [test -f t2.txt]}\\n"
            block = entry("1.1", "Sign in") + entry("2", "Sign-out") + rest
            write(CHANGE / "execution-contract.md", f"## Task Batches\\n```yaml\\ntasks:\\n{block}```\\n")
            done = True
        if target.startswith("task:") and '"verdict"' not in prompt:
            write(f"t{target[5:]}.txt", str("at once" in prompt)); done = True
    """)
    scenario.flow("build", "-f", SPEC, "--afk")
    assert scenario.calls() == ["contract", "task:1.1", "task:2", "review"]
    assert "greet them" in scenario.last_prompt("review")

    scenario.replace(f"{SPEC}/requirements.md", "forget the session", "forget the session at once")
    scenario.flow("build", "-f", SPEC, exit=3)
    scenario.flow("approve", "--yes")
    scenario.flow("build")
    assert scenario.calls() == ["task:2", "task:2/review", "review"]
    scenario.flow("archive", "login", "--yes")
    assert "forget the session at once" in scenario.read("openspec/specs/login/spec.md")
