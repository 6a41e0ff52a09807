"""A custom OpenSpec schema as a workflow: its artifacts, then the default workflow from the contract on."""

from msgspec.structs import replace

from dodo_flow.base import patterns
from dodo_flow.base.settings.workflow_language import TargetSpec, as_list
from dodo_flow.documents.openspec.yaml_files import Artifact, Schema
from dodo_flow.graph.definition import templates
from dodo_flow.graph.definition.workflow import Workflow


def schema_workflow(schema: Schema, default: Workflow) -> Workflow:
    planning = {artifact.id: _target(artifact, schema) for artifact in schema.artifacts}
    tracked = schema.tracks or next((each.generates for each in schema.artifacts if each.id == "tasks"), None)
    if tracked is None or patterns.is_glob(tracked) or default.task_group is None:
        return Workflow(schema.name, planning)

    # An artifact that follows the work, such as a retrospective, is nothing that the contract is made from.
    plan = Workflow(schema.name, planning)
    required = {*schema.apply_requires, *(each for name in schema.apply_requires for each in plan.ancestors(name))}
    before = {name: spec for name, spec in planning.items() if name in required or spec.outputs == tracked}
    source = default.targets[default.task_group].source
    names = list(default.targets)
    start = next(index for index, name in enumerate(names) if source in as_list(default.targets[name].outputs))
    kept = {name: f"flow-{name}" if name in planning else name for name in names[start:]}
    targets = {name: spec if name in before else replace(spec, optional=True) for name, spec in planning.items()}
    for name, new_name in kept.items():
        spec = default.targets[name]
        needs = [each for need in as_list(spec.needs) for each in ([kept[need]] if need in kept else before)]
        targets[new_name] = replace(spec, needs=list(dict.fromkeys(needs)), checklist=spec.checklist and tracked)
    return Workflow(schema.name, targets)


def _target(artifact: Artifact, schema: Schema) -> TargetSpec:
    is_deltas = artifact.generates.startswith("specs/")
    is_checklist = artifact.generates == schema.tracks or artifact.id == "tasks"
    return TargetSpec(
        phase="specifying",
        role="spec-writer",
        needs=artifact.requires,
        inputs=[] if artifact.requires else ["request.md"],
        outputs=artifact.generates,
        prompt=artifact.instruction or artifact.description,
        template=templates.name_for(artifact.template),
        # OpenSpec lets a change leave out its design, and many do.
        optional=artifact.id == "design",
        validate=["deltas"] if is_deltas else ["checklist"] if is_checklist else [],
        when="has-specs" if is_deltas else None,
    )
