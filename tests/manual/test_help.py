"""Each example in a `--help` runs as it is written, in a project of its own."""

import pytest

from tests.manual import situations as given
from tests.manual.shown import help_examples
from tests.manual.steps import DEFAULTS, INTERRUPTED, WAITS, YES, Step, is_run, step_for

END_OF_INPUT = "\x04"

# The first that matches applies. With none, an example runs beside one complete change, and exits 0.
STEPS = [
    Step("flow abandon *", makes=f"{given.CHANGE}/ABANDONED.md"),
    Step("flow accept task:3.1", given.with_a_manual_task),
    Step("flow accept design", given.designing),
    Step("flow accept design --candidate", given.with_a_candidate),
    Step("flow accept --all", given.reworded, types=YES, says="Accepted in your name"),
    Step("flow answer", given.asked, types="1\n", says="Which store?"),
    Step("flow answer design *", given.asked),
    Step("flow answer checks rethink", given.past_mending),
    Step("flow approve proof", says="No proof waits"),
    Step("flow approve*", given.planned, types=YES, says="Approved"),
    Step("flow archive * --propose", given.clashing, exit=WAITS),
    Step("flow archive * -n", makes=given.CHANGE),
    Step("flow archive *", makes="openspec/specs/calc/spec.md"),
    Step("flow build closing", says="is complete"),
    Step("flow build closing --afk", given.planned, says="is complete"),
    Step("flow build specifying", given.requested, makes=f"{given.CHANGE}/tasks.md"),
    Step("flow build task:1.2 -B", says="task:1.2"),
    Step("flow build proof", given.with_old_code, says="0 without proof"),
    Step("flow build -f *", given.with_other_tools_plans, exit=WAITS),
    Step("flow check * origin/main*", given.hosted),
    Step("flow client wait *", given.under_way, says='"completed"'),
    Step("flow client *", given.owned),
    Step("flow combine *", given.with_three_task_lists),
    Step("flow config --schema > *", makes="flow.schema.json"),
    Step("flow export claude -f *", given.with_other_tools_plans, makes=".claude/commands"),
    Step("flow export workflow -f *", given.with_other_tools_plans, says='"nodes"'),
    Step("flow export matrix", given.two_approved, says='"tags"'),
    Step('echo "matrix=*', given.in_a_job, makes="step-output"),
    Step("flow fix *", given.with_a_bug, says="Committed"),
    Step("flow import *", given.with_other_tools_plans, says="Imported"),
    Step("flow init --user *", given.without_flow, says=".config/dodo-flow/flow.yaml"),
    Step("flow init*", given.without_flow, types=DEFAULTS, makes="flow.yaml"),
    Step("flow -C services/api *", given.without_flow, makes=".git/hooks/pre-commit"),
    Step("flow log --call 17*", given.much_built),
    Step("flow -C ~/work/shop mcp", given.at_home, types=END_OF_INPUT),
    Step("flow new due-dates *", given.set_up, makes=f"{given.CHANGE}/request.md"),
    Step("flow new * --from-*", given.with_old_code, says="the workflow existing"),
    Step("flow next*", given.approved),
    Step("flow reopen * -n", given.archived, says="Would reopen"),
    Step("flow reopen *", given.archived, makes=f"{given.CHANGE}/flow.lock"),
    Step("flow repair*", given.with_a_damaged_lock, says="flow.lock"),
    Step("flow run due-dates tags*", given.two_approved, says="Merged 2"),
    Step("flow run --end pull-request", given.hosted, says="/pull/1"),
    Step("flow run -j *", says="Merged 1"),
    Step("flow submit review *", given.with_a_review_out, says="the work passes"),
    Step("flow submit*", given.with_work_out, says="code-reviewer"),
    Step("flow team gates park *", given.designing),
    Step("flow team gates*", given.asked, says="Postgres"),
    Step("flow team notes write *", makes="openspec/notes/rollout.md"),
    Step("flow team notes read *", given.with_a_note, says="Staging first"),
    Step("flow team frontier*", given.with_a_pull_request, says="42"),
    Step("flow team ledger*", given.with_a_pull_request, says="-verified"),
    Step("flow tui*", until="due-dates"),
    Step("flow undo design", given.revised),
    Step("flow undo design --redo", given.undone),
    Step("flow watch*", until="watching", exit=INTERRUPTED),
    Step("flow web*", given.with_the_web_page, until="Ctrl-C closes"),
    Step("flow why *", given.edited, says="+`two()` SHALL return 3"),
]
EXAMPLES = list(filter(is_run, help_examples()))


def test_each_example_is_run_or_has_a_reason_and_each_step_has_its_example():
    used = [step_for(shown, STEPS) for shown in EXAMPLES]
    assert not [step.pattern for step in STEPS if step not in used], "No example needs these steps any more."


@pytest.mark.slow
@pytest.mark.parametrize("shown", EXAMPLES, ids=lambda shown: shown.command)
def test_the_example_runs(reader, shown):
    step = step_for(shown, STEPS)
    reader.begin(step.given or given.complete)
    reader.follow(shown, step)
