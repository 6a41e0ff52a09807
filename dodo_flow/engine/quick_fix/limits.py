"""How large a fix may be: as large as a change that stays in the `hotfix` workflow."""

from dodo_flow.base.settings.workflow_language import Upgrade
from dodo_flow.documents.tasks.task import Task, is_test
from dodo_flow.engine.upgrades import excess
from dodo_flow.graph.change import Change
from dodo_flow.graph.definition.workflow import resolve
from dodo_flow.graph.project import Project
from dodo_flow.store.lock import Receipt


def hotfix_limits(project: Project) -> Upgrade | None:
    return resolve("hotfix", project.settings.workflows).upgrade


def excess_of(change: Change, task: Task, files: list[str]) -> str:
    """The limit that a patch of these files is past, if any."""
    landed = change.reread()
    landed.receipts = {task.id: Receipt(files=[path for path in files if not is_test(path, [task])])}
    limits = hotfix_limits(change.project)
    return excess(landed, limits) if limits else ""
