"""Small plans in each format, for the scripted agent's calculator."""

import json

GSD = """\
---
phase: 02-constants
plan: 01
type: execute
depends_on: []
files_modified: [calc/one.sh, tests/one.sh, calc/two.sh, tests/two.sh]
---

<objective>
Add two constants. one() SHALL return 1. two() SHALL return 2.
</objective>

<tasks>
<task type="auto" tdd="true">
  <name>Task 1: Build one</name>
  <files>calc/one.sh (new), tests/one.sh</files>
  <action>
    Print 1 when a < b && c. Mind:
    - [ ] this box is no task
  </action>
  <verify><automated>cd /Users/someone/calculator &amp;&amp; sh tests/one.sh</automated></verify>
</task>

<task type="auto">
  <name>Task 2: Build two</name>
  <files>
    calc/two.sh
    tests/two.sh
  </files>
  <action>Print 2.</action>
  <verify><automated>sh tests/two.sh | tail -1</automated></verify>
</task>
</tasks>
"""

SPEC_KIT = """\
# Tasks: Constants

- [P] = can run in parallel

## Phase 1: Setup

- [x] T001 Create calc/

## Phase 2: User Story 1

- [ ] T002 [P] [US1] Create one.sh in calc/
- [ ] T003 [P] [US1] Build two in `calc/two.sh`
  - [ ] with its test
- [ ] T003A Document them in docs/calc.md (depends on T001-T002)

## Checklist

- [ ] Every story has a test
"""


def node(name, command="true", **more):
    return {"id": name, "goal": f"Do {name}.", "acceptance": [{"command": command, "expect": {"exitCode": 0}}]} | more


def workflow(*nodes, edges=(), **more):
    links = [{"from": source, "to": to} for source, to in edges]
    return json.dumps({"version": "1", "name": "Smoke test", "nodes": nodes, "edges": links} | more, indent=2)


def conflux(*titles, **more):
    tasks = [
        {"id": title.split()[1], "title": title, "status": "pending", "section": "implementation", "owner": {"a": 1.50}}
        for title in titles
    ]
    return json.dumps({"schema_version": 1, "tasks": tasks} | more, indent="\t") + "\n"
