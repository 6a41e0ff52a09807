"""The files of a change that is made from a plan."""

from collections.abc import Sequence
from datetime import date

from dodo_flow.base import yaml_file
from dodo_flow.base.layout import CONTRACT, IMPORTED, LOCK, METADATA, REQUEST
from dodo_flow.documents.openspec.yaml_files import BUILT_IN_SCHEMA
from dodo_flow.documents.plans import change_files, conflux, kiro
from dodo_flow.documents.plans.plan import Plan
from dodo_flow.documents.tasks import task_list
from dodo_flow.graph.project import Project
from dodo_flow.ops.importing.earlier import ORIGIN_KEY
from dodo_flow.ops.importing.plan_file import PlanFile
from dodo_flow.store import lock

_WORKFLOW = "imported"
_COMPANIONS = (
    "spec.md",
    "plan.md",
    "research.md",
    "data-model.md",
    "contracts",
    "proposal.md",
    "bugfix.md",
    *kiro.FILES,
)


def files_for(project: Project, source: PlanFile, plan: Plan, dependencies: Sequence[str]) -> dict[str, bytes]:
    """The change's files, by name. `dependencies` are the changes that come first."""
    metadata = {
        "schema": project.config.schema or BUILT_IN_SCHEMA,
        "created": date.today().isoformat(),
        "workflow": _WORKFLOW,
        **({} if plan.deltas else {"skip_specs": True}),
        ORIGIN_KEY: source.origin,
        **({"review": plan.review} if plan.review else {}),
        **({"dependencies": list(dependencies)} if dependencies else {}),
    }
    beside = (source.file.with_name(name) for name in _COMPANIONS if source.is_inside and source.file.stem == "tasks")
    companions = [each.relative_to(project.root).as_posix() for each in beside if each.exists()]
    companions += [] if source.is_inside else [f"{IMPORTED}/{name}" for name in source.beside]
    texts = {METADATA: yaml_file.dump(metadata), REQUEST: change_files.request(plan, source.origin, companions)}
    texts |= {f"specs/{capability}/spec.md": delta for capability, delta in plan.deltas.items()}
    files = {f"{IMPORTED}/{name}": data for name, data in (source.beside | {source.file.name: source.data}).items()}
    if plan.format == conflux.FORMAT:
        files[task_list.JSON] = source.data
    else:
        texts[task_list.MARKDOWN] = change_files.checklist(plan)
    if not change_files.unbound(plan):
        texts[CONTRACT] = change_files.contract(plan)
    if not all(task.ticked for task in plan.tasks):
        files[LOCK] = lock.render({})  # A change with no lock is unmanaged, and flow asks nothing of it.
    return files | {name: text.encode() for name, text in texts.items()}


def left_for_later(plan: Plan) -> list[str]:
    """Notes on what `files_for` leaves out."""
    if all(task.ticked for task in plan.tasks):
        return ["Every task is ticked, so there is nothing to build. Those ticks are claimed, not proven."]
    if not (ids := [task.id for task in change_files.unbound(plan)]):
        return []
    some = f"task {', '.join(ids[:8])}{' and more' if len(ids) > 8 else ''}"
    return [
        f"The plan does not give both files and a command for {'its tasks' if len(ids) == len(plan.tasks) else some}. "
        "An agent will write the contract, starting from what the plan does give."
    ]
