"""The execution contract as a source of tasks."""

from msgspec.structs import replace

from dodo_flow.base.errors import Finding
from dodo_flow.documents.tasks.checklist import Item
from dodo_flow.documents.tasks.contract import check_tasks, read_contract, with_wider_writes
from dodo_flow.documents.tasks.task import Task
from dodo_flow.graph.change import Change, TaskReader
from dodo_flow.graph.inputs import contract_items


def _read(change: Change, path: str) -> list[Task]:
    return read_contract(path, change.tree.text(path) or "").tasks


def _check(change: Change, path: str) -> list[Finding]:
    # A tick matters only on a task that has no entry. Without the others, the list stays the same as tasks land.
    entered = set(read_contract(path, change.tree.text(path) or "").ids)
    items = [replace(item, done=False) if item.id in entered else item for item in contract_items(change)]
    return change.derived(_findings, (path, items))


def _findings(change: Change, given: tuple[str, list[Item]]) -> list[Finding]:
    path, items = given
    spec = change.workflow.task_spec
    claims = (claim for claim in change.claims.values() if claim.needs_task)
    return check_tasks(
        read_contract(path, change.tree.text(path) or ""),
        checklist=(change.name(change.checklist_path), items) if spec and spec.checklist else None,
        requirements={claim.name: (change.name(claim.source.path or ""), claim.line) for claim in claims},
        resolves=lambda name: change.covered(name) is not None,
        prefix=change.tree.prefix,
    )


TASK_READERS = {"tasks": TaskReader(_read, _check, with_wider_writes)}
