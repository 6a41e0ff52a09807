"""A custom OpenSpec schema as a workflow: its artifacts, with the default workflow from the contract on."""

import posixpath
import re

from msgspec.structs import replace

from dodo_flow.base import patterns
from dodo_flow.base.errors import UsageError
from dodo_flow.base.settings.workflow_language import TargetSpec, as_list
from dodo_flow.documents.openspec.yaml_files import Artifact, Schema
from dodo_flow.documents.tasks.task_list import MARKDOWN
from dodo_flow.graph.definition import templates
from dodo_flow.graph.definition.workflow import Workflow

_APPLY_INSTRUCTION = "@apply-instruction"
_RICHER_GLOB = re.compile(r"\{.*(,|\.\.).*\}|\[.+\]|[!*+?@]\(.+\)")


def schema_workflow(schema: Schema, default: Workflow) -> Workflow:
    _refuse_richer_globs(schema)
    checklist = _checklist(schema)
    artifacts = {artifact.id: _target(artifact, checklist) for artifact in schema.artifacts}
    if checklist and default.task_spec:
        return _with_code(schema, Workflow(schema.name, artifacts), default, checklist)
    documents_only = Workflow(schema.name, artifacts)
    if default.task_spec:
        # OpenSpec counts the boxes of a `tasks.md` even where the schema does not speak of one.
        documents_only.given_tasks = _with_code(schema, documents_only, default, MARKDOWN)
    return documents_only


def _checklist(schema: Schema) -> str | None:
    by_id = (each.generates for each in schema.artifacts if each.id == "tasks")
    by_file = (each.generates for each in schema.artifacts if each.generates == MARKDOWN)
    written = schema.tracks or next(by_id, None) or next(by_file, None)
    return written and posixpath.normpath(written)


def _with_code(schema: Schema, plan: Workflow, default: Workflow, checklist: str) -> Workflow:
    """The artifacts that the code rests on, the default's targets, and before the last of those the other artifacts."""
    listers = _listers(plan, checklist, _with_ancestors(plan, schema.apply_requires))
    required = _with_ancestors(plan, [*schema.apply_requires, *listers])
    # Specs and a design are of no use once the code is written, whether or not the schema requires them.
    early = _with_ancestors(plan, [name for name, spec in plan.targets.items() if spec.when or spec.optional])
    own = _own_targets(default, plan, [name for name in plan.targets if name in required], checklist, bool(listers))
    *_, closing, last = own

    targets = dict(plan.targets)
    late = [name for name in targets if name not in required and name not in early]
    for name in targets.keys() - required:
        spec = targets[name] = replace(targets[name], optional=True)
        if name in late:
            group = next(each for each in own if own[each].type == "tasks")
            needs = list(dict.fromkeys([*as_list(spec.needs), group, closing]))
            targets[name] = replace(spec, phase=own[last].phase, needs=needs)
    ordered = {name: spec for name, spec in targets.items() if name not in late}
    ordered |= {name: own[name] for name in own if name != last} | {name: targets[name] for name in late}
    # The last target commits the late artifacts, so it waits for them. They are no evidence, and so not its inputs.
    return Workflow(schema.name, ordered | {last: own[last]}, waits={last: late if own[last].type != "tasks" else []})


def _listers(plan: Workflow, checklist: str, required: set[str]) -> list[str]:
    """The artifacts that write the checklist. Globs are compared loosely, so the likeliest artifacts are taken."""
    outputs = {name: posixpath.normpath(as_list(spec.outputs)[0]) for name, spec in plan.targets.items()}
    possible = [name for name, output in outputs.items() if patterns.may_overlap(output, checklist)]
    exact = [name for name in possible if outputs[name] == checklist]
    return exact or [name for name in possible if name in required] or possible


def _own_targets(
    default: Workflow, plan: Workflow, required: list[str], checklist: str, is_listed: bool
) -> dict[str, TargetSpec]:
    """The default's targets from the contract on, resting on `required`. Unless `is_listed`, its checklist's too."""
    group = default.task_spec
    assert group is not None
    names = list(default.targets)
    start = next(index for index, name in enumerate(names) if group.source in as_list(default.targets[name].outputs))
    listers = [name for name in names[:start] if not is_listed and default.targets[name].outputs == group.checklist]
    kept = {name: f"flow-{name}" if name in plan.targets else name for name in (*listers, *names[start:])}
    targets = {}
    for name, new_name in kept.items():
        spec = default.targets[name]
        needs = [each for need in as_list(spec.needs) for each in ([kept[need]] if need in kept else required)]
        targets[new_name] = replace(
            spec,
            needs=list(dict.fromkeys(needs)),
            outputs=checklist if name in listers else spec.outputs,
            checklist=spec.checklist and checklist,
            context=[*as_list(spec.context), _APPLY_INSTRUCTION] if spec is group else spec.context,
        )
    return targets


def _with_ancestors(plan: Workflow, names: list[str]) -> set[str]:
    return {*names, *(each for name in names for each in plan.ancestors(name))}


def _target(artifact: Artifact, checklist: str | None) -> TargetSpec:
    output = posixpath.normpath(artifact.generates)
    is_deltas = output.startswith("specs/")
    is_checklist = output == checklist or artifact.id == "tasks"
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


def _refuse_richer_globs(schema: Schema) -> None:
    """Refuse the braces, brackets and groups that OpenSpec expands, since flow would take them for a file's name."""
    paths = (*(artifact.generates for artifact in schema.artifacts), schema.tracks or "")
    if path := next(filter(_RICHER_GLOB.search, paths), None):
        problem = f"The schema '{schema.name}' has the pattern '{path}', which flow cannot build from"
        raise UsageError(problem, f"Write it with *, ** and ? alone, in {schema.path}.")
