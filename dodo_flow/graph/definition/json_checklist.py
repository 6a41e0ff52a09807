"""Any workflow, for a change that keeps its tasks in `tasks.json`."""

import copy

from msgspec.structs import replace

from dodo_flow.base.settings.workflow_language import OneOrMore, as_list
from dodo_flow.documents.tasks.task_list import JSON, MARKDOWN
from dodo_flow.graph.definition.workflow import Workflow


def with_json_checklist(workflow: Workflow) -> Workflow:
    changed = copy.copy(workflow)
    changed.targets = {
        name: replace(
            spec,
            inputs=_renamed(spec.inputs),
            outputs=_renamed(spec.outputs),
            context=_renamed(spec.context),
            template=_renamed(spec.template),
            checklist=JSON if spec.checklist == MARKDOWN else spec.checklist,
        )
        for name, spec in workflow.targets.items()
    }
    return changed


def _renamed(paths: OneOrMore) -> list[str]:
    return [JSON if path == MARKDOWN else path for path in as_list(paths)]
