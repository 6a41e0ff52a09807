"""What a build takes over from before its last commit must be what a first reading would give."""

import pytest

from dodo_flow.graph.change import Change
from dodo_flow.graph.latest_change import LatestChange
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.targets import targets_of
from dodo_flow.graph.validators import validate
from dodo_flow.store import lock
from dodo_flow.workflows import contract, core
from tests.support.sflow import CHANGE, CONTRACT, DESIGN, LOCK, SPEC, TASKS

MAIN = "openspec/specs/calc/spec.md"


def requirement(name):
    return f"### Requirement: {name}\n\nIt SHALL work.\n\n#### Scenario: Used\n\n- WHEN used\n- THEN it works\n\n"


def entry(name, covers):
    return f'  - {{id: "{name}", covers: ["{covers}"], writes: [src/{name}.sh], checks: [sh src/{name}.sh]}}\n'


FILES = {
    MAIN: f"# calc\n\n## Purpose\n\n{'It calculates. ' * 5}\n\n## Requirements\n\n{requirement('Old')}",
    SPEC: f"## ADDED Requirements\n\n{requirement('One')}## MODIFIED Requirements\n\n{requirement('Old')}",
    DESIGN: "## Storage\n\nIn files.\n",
    TASKS: "- [ ] 1.1 Build it\n- [ ] 1.2 Store it\n- [ ] 1.3 Mend it\n- [x] 1.4 Done before\n",
    CONTRACT: "## Task Batches\n\n```yaml\ntasks:\n"
    f"{entry('1.1', 'calc/One')}{entry('1.2', 'design.md#Storage')}{entry('1.3', 'calc/Old')}```\n",
    LOCK: lock.render({}).decode(),
}
FILES_AFTER_A_TASK = {
    TASKS: FILES[TASKS].replace("[ ] 1.1", "[x] 1.1"),
    LOCK: lock.render({"task:1.1": lock.Receipt()}).decode(),
}


def findings(change):
    return [str(each) for name in ("specs", "contract") for each in validate(change, targets_of(change)[name])]


@pytest.fixture
def latest(folder):
    """A build's reader, which has judged the plan once. A task has landed since."""
    for path, text in FILES.items():
        folder.write(path, text)
    latest = LatestChange(Project.at(folder.root), "demo")
    assert findings(latest.read()) == []
    for path, text in FILES_AFTER_A_TASK.items():
        folder.write(path, text)
    return latest


def test_a_tick_and_a_receipt_do_not_have_the_deltas_or_the_contract_judged_again(latest, monkeypatch):
    monkeypatch.setattr(core, "check_deltas", None)
    monkeypatch.setattr(contract, "check_tasks", None)
    change = latest.read()
    assert change.tasks[0].ticked
    assert findings(change) == []


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (SPEC, "#### Scenario: Used", "Used"),
        (SPEC, "Requirement: One", "Requirement: Another"),
        (MAIN, "Requirement: Old", "Requirement: Older"),
        (DESIGN, "## Storage", "## Memory"),
        (CONTRACT, "writes: [src/1.3.sh]", "writes: [flow.yaml]"),
        (TASKS, "- [ ] 1.3 Mend it\n", ""),
        (TASKS, "[x] 1.4", "[ ] 1.4"),
        (LOCK, "task:1.1", "task:1.4"),
        (f"{CHANGE}/specs/other/spec.md", "", f"## ADDED Requirements\n\n{requirement('Two')}"),
        (f"{CHANGE}/.openspec.yaml", "", "schema: spec-driven\nskip_specs: true\n"),
    ],
)
@pytest.mark.parametrize("is_after_reuse", [False, True])
def test_an_edit_in_mid_build_gives_the_findings_of_a_first_reading(folder, latest, path, old, new, is_after_reuse):
    if is_after_reuse:
        findings(latest.read())
    folder.write(path, (FILES | FILES_AFTER_A_TASK).get(path, "").replace(old, new))
    expected = findings(Change(Project.at(folder.root), "demo"))
    assert expected
    assert findings(latest.read()) == expected


@pytest.mark.parametrize(("path", "old", "new"), [(CONTRACT, "sh src/1.1.sh", "make"), (SPEC, "work.", "rest.")])
def test_an_edit_in_mid_build_changes_a_tasks_inputs(folder, latest, path, old, new):
    def key():
        now = Assessment(latest.read())
        return now.key(now.targets["task:1.1"])

    before = key()
    folder.write(path, FILES[path].replace(old, new))
    assert key() != before


@pytest.mark.slow
def test_a_build_stops_when_a_main_spec_that_only_reused_findings_read_is_edited(scenario):
    scenario.start(("one", "two", "three", "four")).plan().approve()
    scenario.script(
        f"""
        if os.environ["FLOW_TARGET"] == "task:1.3":
            (CHECKOUT / {MAIN!r}).parent.mkdir(parents=True, exist_ok=True)
            (CHECKOUT / {MAIN!r}).write_bytes(b"\\xff")
        """
    )
    scenario.flow("build", "-j", "1", exit=None)
    assert "task:1.3" in (calls := scenario.calls())
    assert "task:1.4" not in calls
