"""A goal, split into changes: one `###` heading for each, with its dependencies, its workflow and its request."""

import re
from collections.abc import Collection

from msgspec import Struct

from dodo_flow.base.dag import cycles
from dodo_flow.base.errors import Finding, suggest
from dodo_flow.base.layout import can_name_a_change
from dodo_flow.documents.markdown.labelled import Block, blocks, listed
from dodo_flow.documents.openspec.dependencies import change_folders, read_parent
from dodo_flow.graph.change import Change
from dodo_flow.graph.definition.workflow import resolve, workflow_names

MAX_CHANGES = 50

_TITLE = re.compile(r"(?i)[*_]*change[*_]*\s*:(.*)")
_LABELS = ("depends on", "workflow", "request")


class PlannedChange(Struct, frozen=True):
    id: str
    line: int
    dependencies: list[str]
    workflow: str | None
    request: str


def read_changes(text: str) -> list[PlannedChange]:
    return [_planned(block) for block in blocks(text, _TITLE, _LABELS)]


def validate(change: Change, paths: list[str], strict: bool = False) -> list[Finding]:
    """The faults of the plans at `paths`, given the project's workflows and its other changes."""
    tree, own = change.tree, change.project.settings.workflows
    folders, findings = change_folders(tree), []
    for path in paths:
        planned = read_changes(tree.text(path) or "")
        ours = {each.id for each in planned if each.id in folders and read_parent(tree, folders[each.id]) == change.id}
        named = {each.workflow for each in planned}
        workflows = [name for name in workflow_names(own) if name not in named or resolve(name, own).scope == "change"]
        findings += check_changes(path, planned, workflows=workflows, others=folders.keys() - ours)
    return findings


def check_changes(
    path: str, planned: list[PlannedChange], *, workflows: Collection[str], others: Collection[str]
) -> list[Finding]:
    """The faults of a plan's changes. `others` are the ids of changes, active or archived, that it did not create."""
    if not 1 <= len(planned) <= MAX_CHANGES:
        remedy = f"Give from 1 to {MAX_CHANGES}, each under a heading such as '### Change: add-login'."
        return [Finding(path, 1, f"it plans {len(planned)} changes", remedy)]
    findings, lines = [], {each.id: each.line for each in reversed(planned)}

    def fault(change: PlannedChange, message: str, remedy: str) -> None:
        findings.append(Finding(path, change.line, message, remedy))

    for each in planned:
        if not can_name_a_change(each.id):
            fault(each, f"'{each.id}' cannot name a change", "Use other lower-case words, joined by hyphens.")
        elif each.id in others or lines[each.id] != each.line:
            fault(each, f"there is another change '{each.id}'", "Give it another name.")
        if not each.request:
            fault(each, f"'{each.id}' has no request", "Add '- **Request**:', with all that its planner must know.")
        if each.workflow and each.workflow not in workflows:
            fault(each, f"there is no workflow '{each.workflow}'", suggest(each.workflow, workflows))
        for name in each.dependencies:
            if name not in lines and name not in others:
                fault(each, f"there is no change '{name}'", suggest(name, [*lines, *others]))
    for cycle in cycles({each.id: list(each.dependencies) for each in planned}):
        message = f"changes wait for each other: {' -> '.join(cycle)}"
        findings.append(Finding(path, lines[cycle[0]], message, "Remove one of these dependencies."))
    return findings


def _planned(block: Block) -> PlannedChange:
    workflow = next(iter(listed(block["workflow"])), None)
    request = f"{block['request']}\n\n{block.prose(without=_LABELS)}".strip()
    return PlannedChange(block.title[1].strip("*_` \t"), block.line, listed(block["depends on"]), workflow, request)
