"""What makes a workflow in `flow.yaml` unusable, beyond its shape. Checked before anything runs."""

import re
from collections.abc import Iterator, Mapping, Sequence

from dodo_flow.base import patterns
from dodo_flow.base.commands import check_faults
from dodo_flow.base.dag import cycles
from dodo_flow.base.errors import Fault, UsageError, suggest, under
from dodo_flow.base.layout import RECORDS, SETTINGS_FILE
from dodo_flow.base.settings.shape import Settings
from dodo_flow.base.settings.workflow_language import BUILT_IN_ACTIONS, OnFail, TargetSpec, as_list
from dodo_flow.base.tree import Tree
from dodo_flow.documents.tasks.task import from_entry, task_faults
from dodo_flow.graph.definition import templates
from dodo_flow.graph.definition.workflow import DEFAULT_WORKFLOW, Workflow, resolve, workflow_names
from dodo_flow.graph.registry import REFERENCE, Table

_NAME = re.compile(r"[^\W_][\w.-]*")


def workflow_faults(settings: Settings, tree: Tree) -> Iterator[Fault]:
    names = workflow_names(settings.workflows)
    if settings.workflow and settings.workflow not in names:
        yield ("workflow",), f"there is no workflow '{settings.workflow}'", suggest(settings.workflow, names)
    for name, spec in settings.workflows.items():
        if spec.upgrade and (spec.upgrade.to not in names or spec.upgrade.to == name):
            where = ("workflows", name, "upgrade", "to")
            yield where, f"'{spec.upgrade.to}' is no other workflow", suggest(spec.upgrade.to, names)
        try:
            targets = resolve(name, settings.workflows).targets
        except UsageError as error:
            yield (("workflows", name, "extends"), "this extends a workflow that does not exist, or itself", error.fix)
            continue
        if not targets:
            yield ("workflows", name), f"workflow '{name}' has no targets", "Add `targets`."
        yield from under(("workflows", name, "targets"), _faults(Workflow(name, targets), tree))
    yield from _gate_faults(settings)


def _gate_faults(settings: Settings) -> Iterator[Fault]:
    if settings.gates:
        specs = [*settings.workflows.values(), resolve(DEFAULT_WORKFLOW, {})]
        gates = {name for spec in specs for name, target in spec.targets.items() if target.type == "gate"}
        for index, name in enumerate(settings.gates):
            if name not in gates and name not in Table[str]("ALWAYS_ON_GATES").names():
                yield ("gates", index), f"there is no gate '{name}'", suggest(name, gates)


def _faults(workflow: Workflow, tree: Tree) -> Iterator[Fault]:
    for name, spec in workflow.targets.items():
        if not _NAME.fullmatch(name):
            yield (name,), f"'{name}' cannot name a target", "Use letters, digits, '.', '-' and '_'."
        faults = [
            *_unknown_names(spec, workflow.targets, tree),
            *_path_faults(spec, tree.depth),
            *_type_faults(name, workflow),
        ]
        yield from under([name], faults)
    for cycle in cycles(dict(workflow.upstream)):
        yield ((cycle[0], "needs"), f"targets need each other: {' -> '.join(cycle)}", "Remove one of these links.")
    owned: list[tuple[str, str]] = []
    for name, spec in workflow.targets.items():
        for output in as_list(spec.outputs):
            for other, taken in owned:
                if other != name and (patterns.matches(output, [taken]) or patterns.matches(taken, [output])):
                    yield (name, "out"), f"'{other}' also writes '{output}'", "Give each file one target."
            owned.append((name, output))


def _unknown_names(spec: TargetSpec, targets: Mapping[str, TargetSpec], tree: Tree) -> Iterator[Fault]:
    for name in as_list(spec.needs):
        if name not in targets:
            yield ("needs",), f"there is no target '{name}'", suggest(name, targets)
    validators = ["DIFF_RULES"] if spec.type == "tasks" else ["VALIDATORS", "QUESTIONS"]
    references: list[tuple[str, str, Sequence[object], Sequence[str]]] = [
        ("validate", "validator", as_list(spec.validate), validators),
        ("when", "condition", [spec.when], ["CONDITIONS"]),
        ("by", "generator", [spec.by], ["GENERATORS"]),
        ("reader", "reader", [spec.source and spec.reader], ["TASK_READERS"]),
        ("in", "built-in input", _referred(as_list(spec.inputs)), ["INPUTS"]),
        ("context", "built-in input", _referred(as_list(spec.context)), ["INPUTS"]),
        ("checks", "built-in command list", _referred(spec.checks), ["COMMANDS"]),
        ("specialists", "condition", [each.when for each in spec.specialists], ["CONDITIONS"]),
        ("specialists", "validator", [n for each in spec.specialists for n in as_list(each.validate)], ["DIFF_RULES"]),
    ]
    for key, noun, names, kinds in references:
        tables = list(map(Table[object], kinds))
        for name in map(str, filter(None, names)):
            if not any(table.get(name) for table in tables):
                known = (other for table in tables for other in table.names())
                yield (key,), f"there is no {noun} '{name}'", suggest(name, known)
    for name in as_list(spec.template):
        if not patterns.leaves_project(name, tree.depth) and "//" not in name and templates.find(name, tree) is None:
            remedy = f"Give a file's path from the project's root, or a built-in name. {templates.nearest(name)}"
            yield ("template",), f"there is no template '{name}'", remedy
    yield from under(["checks"], check_faults(spec.checks))


def _referred(written: Sequence[object]) -> list[str]:
    return [each for each in written if isinstance(each, str) and each.startswith(REFERENCE)]


def _path_faults(spec: TargetSpec, depth: int) -> Iterator[Fault]:
    written = {"in": spec.inputs, "out": spec.outputs, "context": spec.context}
    written |= {"from": spec.source or [], "checklist": spec.checklist or [], "template": spec.template or []}
    for key, paths in written.items():
        for path in as_list(paths):
            if patterns.leaves_project(path, depth if key == "template" else 0) or not path.strip("/") or "//" in path:
                yield (key,), f"'{path}' is no path in the project", "Start with '/' for the project's root."
            elif key == "out" and path in (*RECORDS, f"/{SETTINGS_FILE}"):
                yield (key,), f"no agent may write '{path}'", "Choose another name."


def _type_faults(name: str, workflow: Workflow) -> Iterator[Fault]:
    spec = workflow.targets[name]
    if spec.type == "document" and not spec.outputs:
        yield (), f"'{name}' has no `out`", "Name the file that the agent writes."
    if spec.outputs and spec.type not in ("document", "verdict"):
        yield ("out",), f"a target of type {spec.type} writes no file", "Remove `out`."
    if spec.type == "verdict" and (len(outputs := as_list(spec.outputs)) > 1 or any(map(patterns.is_glob, outputs))):
        yield ("out",), "a verdict writes one report", "Name one file."
    if spec.type == "gate" and not (spec.needs or spec.inputs):
        yield (), f"gate '{name}' has nothing to approve", "Give it `needs` or `in`."
    actions = [each for each in workflow.upstream[name] if workflow.targets[each].type == "action"]
    if actions and spec.type != "action":
        message = f"'{name}' needs the action '{actions[0]}', which would then run without being asked for"
        yield ("needs",), message, "Only another action may need one."
    if spec.type == "action" and not spec.run:
        yield (), f"action '{name}' has no `run`", "Give the command."
    if _referred(run := as_list(spec.run)) and (len(run) > 1 or run[0] not in BUILT_IN_ACTIONS):
        yield ("run",), "this is not one built-in action", suggest(_referred(run)[0], BUILT_IN_ACTIONS)
    if isinstance(spec.on_fail, OnFail) and (document := spec.on_fail.revise):
        earlier = [each for each in workflow.ancestors(name) if workflow.targets[each].type == "document"]
        if spec.type != "verdict" or document not in earlier:
            yield ("on_fail",), "`revise` takes a verdict back to a document before it", suggest(document, earlier)
    if spec.type == "tasks":
        yield from _task_group_faults(name, workflow)


def _task_group_faults(name: str, workflow: Workflow) -> Iterator[Fault]:
    spec = workflow.targets[name]
    if name != workflow.task_group:
        yield (("type",), f"'{workflow.task_group}' holds this workflow's tasks already", "Keep one such target.")
    if bool(spec.source) == bool(spec.tasks):
        yield ((), f"'{name}' needs either `from` or `tasks`", "Name the document with the tasks, or list them.")
    yield from under(["tasks"], task_faults([from_entry(entry) for entry in spec.tasks]))
    if spec.source:
        maker = next((each for each, its in workflow.targets.items() if spec.source in as_list(its.outputs)), None)
        gates = [each for each in workflow.ancestors(name) if workflow.targets[each].type == "gate"]
        if maker is None:
            yield ("from",), f"no target writes '{spec.source}'", "Add a document target with it as `out`."
        elif not any(maker in workflow.upstream[gate] for gate in gates):
            remedy = f"Add a target with `type: gate` and `needs: {maker}`, and name it in `needs` here."
            yield ("needs",), f"the commands in {spec.source} would run with no approval", remedy
