"""Public plans, read in this process. The expected values were taken from the files."""

import re

import pytest

from dodo_flow.base.errors import FlowError, errors_in
from dodo_flow.documents.plans.formats import read_plan
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.ops.import_plan import import_plan
from tests.support.project import shared

# Each task's id, kind, number of files, and how its first command starts.
GSD = {
    "04-01-PLAN.md": [("1", "code", 2, "npx vitest run tests/lsp-protocol.test.ts -x")],
    "01-03-PLAN.md": [("1", "code", 3, "test ! -f packages/webview-ui/src/lib/utils/screnshot.ts && test")],
    "03-01-PLAN.md": [("1", "code", 2, 'grep -n "PENDING_WRITE_KEY\\|FLUSH_ALARM_NAME" src/shared/constants.ts &&')],
    "05-07-PLAN.md": [("1", "code", 1, "cd packages/web && pnpm test"), ("2", "manual", 0, None)],
    "06-01-PLAN.md": [("1", "code", 1, "test -f .planning/phases/06-"), ("2", "manual", 0, None)],
    "15-03-PLAN.md": [("1", "code", 1, "cd go-xci && go build"), ("2", "code", 1, "cd go-xci && go test ./cmd/...")],
    "05-02-PLAN.md": [(name, "code", 3, None) for name in "1234"],
    "22-03-PLAN.md": [(name, "code", files, None) for name, files in zip("1234", (4, 1, 1, 4), strict=True)],
    "260529-k3m-PLAN.md": [(f"T{n}", "code", files, None) for n, files in enumerate((1, 1, 0, 0, 0), 1)],
}


def imported(folder, path):
    """The plan as read, once it is shown that the change holds the same tasks and is valid."""
    result = import_plan(Project.open(folder.root), path)
    change, assessment = result.change, Assessment(result.change)
    assert [(each.id, each.done) for each in change.items] == [(each.id, each.ticked) for each in result.plan.tasks]
    for item, task in zip(change.items, result.plan.tasks, strict=True):
        assert set(task.text.split()) <= set(item.text.split())
    assert errors_in(finding for name in ("tasks", "contract") for finding in assessment[name].findings) == []
    return result


@pytest.mark.parametrize("name", GSD)
def test_a_gsd_plan_keeps_its_tasks_order_files_and_commands(folder, name):
    (path,) = shared("samples/gsd").glob(f"*/{name}")
    result = imported(folder, path)
    tasks = result.plan.tasks
    assert [(task.id, task.kind, len(task.writes)) for task in tasks] == [each[:3] for each in GSD[name]]
    assert [task.after[-1] for task in tasks[1:]] == [task.id for task in tasks[:-1]]
    for task, (*_, command) in zip(tasks, GSD[name], strict=True):
        assert [check.run[: len(command or "")] for check in task.checks] == ([command] if command else [])
        assert not any("/Users/" in check.run for check in task.checks)
    is_bound = GSD[name][0][3] is not None
    bounds = [(task.after, task.writes, task.checks) for task in tasks] if is_bound else []
    assert [(task.after, task.writes, task.checks) for task in result.change.tasks] == bounds


def test_every_other_gsd_sample_is_refused_as_no_plan():
    others = [path for path in shared("samples/gsd").glob("*/*.md") if path.name not in GSD]
    assert others
    for path in others:
        for name in (path.name, "renamed.md") if path.read_text().startswith("---\nphase") else (path.name,):
            with pytest.raises(FlowError, match="VERIFICATION document, and no plan"):
                read_plan(name, path.read_text())


@pytest.mark.parametrize(
    ("feature", "task", "after", "file"),
    [
        ("004-add-command", "T001", [], "Sources/SubtreeLib/Utilities/URLParser.swift"),
        ("009-multi-pattern-extraction", "T007b", ["T002"], "Tests/SubtreeLibTests/ExtractionMappingTests.swift"),
        ("001-web-x-twitter", "T023", ["T003", "T004", "T005"], "backend/tests/contract/logs-share.test.ts"),
        ("001-core-architecture", "T018", ["T017"], "src/Modulus.UI.Abstractions/"),
    ],
)
def test_a_spec_kit_list_keeps_its_tasks_order_and_files(folder, feature, task, after, file):
    (path,) = shared("samples/speckit").glob(f"*/{feature}/tasks.md")
    result = imported(folder, path)
    tasks = {each.id: each for each in result.plan.tasks}
    assert result.change.id == feature
    assert list(tasks) == re.findall(r"(?m)^- \[.\] (T\d+\w?) ", path.read_text())
    assert (list(tasks[task].after), tasks[task].writes) == (after, (file,))
