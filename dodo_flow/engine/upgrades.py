"""Moving a change to a fuller workflow when it outgrows a preset. Its documents, commits and receipts are kept."""

from collections.abc import Iterable

from dodo_flow.base import patterns
from dodo_flow.base.layout import METADATA
from dodo_flow.base.settings.workflow_language import Upgrade, as_list
from dodo_flow.documents.openspec.yaml_files import BUILT_IN_SCHEMA, Metadata
from dodo_flow.documents.tasks.task import is_test
from dodo_flow.engine.actions.new_changes import with_keys
from dodo_flow.engine.landing import receipts
from dodo_flow.engine.landing.checkout import rewrite_files
from dodo_flow.graph.change import Change
from dodo_flow.graph.definition.workflow import Workflow
from dodo_flow.graph.inputs import changed_inputs
from dodo_flow.graph.status.change_graph import ChangeGraph
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.store.lock import Receipt

_SOURCE_ROOTS = ("src", "lib", "packages", "apps", "crates", "internal")


def upgrade_if_outgrown(change: Change) -> str | None:
    """Move a change that has passed its workflow's limits to the fuller workflow, and return a sentence saying so."""
    limits = change.workflow.upgrade
    if limits is None or not (how := excess(change, limits)):
        return None
    workflow = change.project.workflow_for(Metadata(workflow=limits.to))
    said = f"{change.workflow.name} is upgraded to {limits.to}: {how}"
    rewrites = receipts.in_lock(change, _receipts_for(change, workflow))
    rewrites |= receipts.append_decision(change, "flow", "upgraded", None, answer=said)

    def rewrite(data: bytes | None) -> bytes:
        return with_keys(data or f"schema: {BUILT_IN_SCHEMA}".encode(), {"workflow": limits.to, "skip_specs": False})

    rewrite_files(change.project, rewrites | {change.path(METADATA): rewrite})
    return said


def excess(change: Change, limits: Upgrade) -> str:
    """A phrase for the limit that the change has passed, or "". Tests do not count, so no limit discourages them."""
    touched = set(change.landed_files)
    named = touched | _to_be_written(change)
    code = sorted(path for path in named if not is_test(path, change.tasks))
    # A folder or a pattern is at least one file, unless it may be one that is named as well.
    files = [path for path in code if path in touched or not any(patterns.matches(p, [path]) for p in named - {path})]
    modules = {module for module in map(_module, files) if module and not patterns.is_glob(module)}
    for noun, found, limit in (
        ("tasks", sum(task.kind == "code" for task in change.tasks), limits.tasks),
        ("files", len(files), limits.files),
        ("modules", len(modules), limits.modules),
    ):
        if limit is not None and found > limit:
            return f"it has {found} {noun}, and the limit is {limit}"
    return next((f"it changes {path}" for path in code if patterns.matches(path.casefold(), limits.paths)), "")


def _to_be_written(change: Change) -> set[str]:
    """The `writes` of the tasks that are still to land. For a landed task, the receipt's files are more exact."""
    assessment = Assessment(change)
    return {
        path
        for target in assessment.targets.values()
        if target.task and target.task.kind == "code"
        if not (receipt := assessment.receipt(target)) or changed_inputs(receipt.inputs, assessment.inputs(target))
        for path in target.task.writes
    }


def _module(path: str) -> str:
    folders = path.split("/")[:-1]
    return "/".join(folders[: 2 if folders and folders[0] in _SOURCE_ROOTS else 1])


def _receipts_for(change: Change, workflow: Workflow) -> dict[str, Receipt | None]:
    """The lock's entries for a move to `workflow`. A receipt with no inputs makes its document stale, or missing."""
    recorded = ChangeGraph(change).receipts
    dropped = {name for name in change.workflow.targets if name not in workflow.targets}
    earlier = [recorded[key] for key in dropped if key in recorded]
    entries: dict[str, Receipt | None] = dict.fromkeys(dropped)
    for name, spec in workflow.targets.items():
        own = as_list(spec.outputs)
        outputs = _of_outputs(own, (each.outputs for each in earlier))
        if spec.type == "document" and name not in recorded and (outputs or (spec.optional and not spec.when)):
            entries[name] = Receipt(
                outputs=outputs,
                hand=_of_outputs(own, (each.hand for each in earlier)),
                struck=_of_outputs(own, (each.struck for each in earlier)),
            )
    return entries


def _of_outputs(outputs: list[str], fields: Iterable[dict[str, str]]) -> dict[str, str]:
    return {name: value for field in fields for name, value in field.items() if patterns.matches(name, outputs)}
