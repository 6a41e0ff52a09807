"""Each page's commands run from top to bottom, as they are written, and print any output that it shows."""

import json

import pytest

from tests.manual import situations as given
from tests.manual import team_week
from tests.manual.shown import PAGES, block_with, commands_on
from tests.manual.steps import DEFAULTS, INTERRUPTED, WAITS, YES, Step, in_turn, is_run

# A page starts with one complete change, and each command exits 0, unless a step says otherwise.
STEPS = {
    "README.md": [
        Step("flow init", given.without_flow, types=DEFAULTS, makes="flow.yaml"),
        Step("flow fix *", given.with_a_bug, says="Committed"),
        Step("flow new *", given.without_flow),
        Step("flow build*", exit=WAITS),
        Step("flow approve", types=YES),
        Step("flow build*", makes=f"{given.CHANGE}/VERIFICATION.md"),
    ],
    "docs/tutorial.md": [
        Step("flow init", given.todo_without_flow, types=DEFAULTS, makes="flow.yaml"),
        Step("flow build closing", exit=WAITS, makes=f"{given.CHANGE}/execution-contract.md"),
        Step("flow build closing", exit=WAITS),
        Step("flow approve", types=YES),
        Step("flow build closing", makes=f"{given.CHANGE}/VERIFICATION.md"),
        Step("flow status", first=given.widen_due_soon),
        Step("flow build closing", exit=WAITS),
        Step("flow approve", types=YES, says="within 7 days"),
        Step("flow archive *", types=YES, makes="openspec/specs/due-dates/spec.md"),
        Step("flow check proof", first=given.narrow_the_window_in("todo/urgency.py"), exit=1),
        Step("flow check proof", first=given.narrow_the_window_in("tests/test_urgency.py"), exit=1),
    ],
    "docs/switching.md": [
        Step("flow import specs/*", given.with_other_tools_plans, says="Spec Kit"),
        Step("flow build*", exit=WAITS, says="Spent 1 call"),
        Step("flow import .planning/*", given.with_other_tools_plans, says="GSD"),
        Step("flow build*", exit=WAITS, says="Spent 0 calls"),
    ],
    "docs/agents.md": [
        Step("flow init --agent *", given.without_flow, types=DEFAULTS, makes="flow.yaml"),
        Step("flow build --agent *", given.complete, says="Spent 0 calls"),
    ],
    "docs/api.md": [
        Step("flow run --stay", given.complete, stays=True, makes=".git/flow-api.sock"),
        Step("flow client wait *", says="due-dates"),
        Step("flow client subscribe set *", given.two_approved, first=given.start_an_owner),
        Step("curl --unix-socket */v1/state", says='"id":"tags"'),
        Step("curl --unix-socket */v1/mark *", says='"outcome":"marked"'),
        Step("curl --unix-socket */v1/events *", until='"kind":"state"', exit=INTERRUPTED),
        Step("curl --oauth2-bearer * http://127.0.0.1:8080/*", says='"marked":true'),
    ],
    "docs/ci.md": [
        Step("flow install hooks", makes=".git/hooks/pre-commit"),
    ],
    "docs/cost.md": [Step("flow log task:1.2 --last", says="SHALL return 2")],
    "docs/editor.md": [Step("flow install skills", makes=".claude/skills/flow/SKILL.md")],
    "docs/existing-code.md": [
        Step("flow new *", given.with_old_code),
        Step("flow build", exit=WAITS),
        Step("flow approve", types=YES),
        Step("flow archive *", types=YES, makes="openspec/specs/calc/flow.lock"),
        Step("flow build proof", says="2 proven"),
    ],
    "docs/fix.md": [Step("flow fix *", given.with_a_bug, says="Committed")],
    "docs/iflow.md": [
        Step("flow new *", given.wordcount),
        Step("flow build", exit=WAITS),
        Step("flow approve", types=YES),
        Step("flow build", makes="openspec/changes/search/UAT.md"),
        Step("flow build ship", says="/pull/1"),
        Step("flow build next-cycle", exit=WAITS, makes="openspec/changes/search/cycles/1"),
    ],
    "docs/import-export.md": [
        Step("flow import .planning/*", given.with_other_tools_plans),
        Step("flow import * --id add-command", makes="openspec/changes/add-command/tasks.md"),
        Step("flow build -f *", exit=WAITS),
    ],
    "docs/openspec.md": [
        Step("flow archive due-dates -n", says="+### Requirement: one", makes=given.CHANGE),
        Step("flow archive due-dates", types=YES, makes="openspec/specs/calc/spec.md"),
        Step("flow archive * --overwrite *", given.clashing, types=YES, says="+It SHALL warn late."),
        Step("flow archive * --propose", given.clashing, exit=WAITS, says="+It SHALL warn twice."),
        Step("flow archive * --accept-proposal", types=YES, makes="openspec/changes/archive"),
    ],
    "docs/playbooks.md": [
        Step("flow new * --workflow feature", given.explorable),
        Step("flow build", exit=WAITS, says="flow approve"),
        Step("flow approve", given.split, types=YES),
        Step("flow build create", makes="openspec/changes/search-notes/request.md"),
    ],
    "docs/project-targets.md": [
        Step("flow revise intel *", given.surveyed),
        Step("flow build evolve", exit=WAITS, makes="openspec/reports/takeaways.md"),
        Step("$EDITOR *"),
        Step("flow approve *", types=YES),
        Step("flow build evolve", says="Spent 0 calls", makes="openspec/EVOLUTION.md"),
    ],
    "docs/run.md": [
        Step("git add *", given.two_uncommitted),
        Step("flow run -j *", exit=WAITS, says="not approved"),
        Step("flow run * --afk", says="Merged 2"),
    ],
    "docs/scaling.md": [Step("flow run --job *", given.hosted), Step("flow run --fetch", says="Merged 1")],
    "docs/team.md": [
        Step("git push *", given.with_a_pull_request),
        Step("flow team gates park *", given.designing),
        Step("flow team gates resolve *", says="Postgres"),
    ],
    "docs/teams.md": team_week.STEPS,
    "docs/tui.md": [Step("flow tui", until="due-dates")],
    "docs/ui-design.md": [
        Step("flow answer ui-design *", given.shown_a_draft),
        Step("flow new * --workflow restyle", given.a_frontend),
        Step("flow build*", exit=WAITS, says="flow approve"),
    ],
    "docs/watch.md": [
        Step(
            "flow watch",
            given.todo_planned,
            meanwhile=("watching", given.widen_due_soon),
            until="of quiet",
            exit=INTERRUPTED,
        )
    ],
    "docs/web.md": [
        Step("flow web", given.with_the_web_page, until="Ctrl-C closes"),
        Step("flow web --port *", until="Ctrl-C closes"),
        Step("flow export report", makes="flow-report.html"),
        Step("flow export report * -o report.md", makes="report.md"),
        Step("flow export report -o -", says="```mermaid"),
    ],
}
WITH_COMMANDS = [page for page in PAGES if page in STEPS or any(map(is_run, commands_on(page)))]


def test_each_shown_command_is_run_or_has_a_reason_and_each_step_has_its_command():
    for page in {*WITH_COMMANDS, *STEPS}:
        _, unused = in_turn(commands_on(page), STEPS.get(page, []))
        assert not unused, f"{page} no longer shows {[step.pattern for step in unused]}. Update its steps."


@pytest.mark.slow
@pytest.mark.parametrize("page", WITH_COMMANDS)
def test_a_reader_can_follow_the_page(reader, page):
    for shown, step in in_turn(commands_on(page), STEPS.get(page, []))[0]:
        if step.given or not reader.project:
            reader.begin(step.given or given.complete)
        reader.follow(shown, step)


@pytest.mark.slow
def test_the_matrix_is_as_shown(reader):
    reader.begin(given.two_approved)
    printed = reader.project.flow("export", "matrix").stdout
    assert json.loads(printed) == json.loads(block_with("docs/scaling.md", '"include"'))


@pytest.mark.slow
def test_the_envelope_is_as_shown(reader):
    reader.begin(given.owned)
    shown = json.loads(block_with("docs/api.md", '"outcome"'))
    assert reader.project.json("client", "mark", "due-dates") | {"instance": shown["instance"]} == shown
