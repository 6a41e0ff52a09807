"""Finding a workflow by name, and putting its targets in order."""

import os
from collections.abc import Collection, Mapping
from functools import cache

import msgspec

from dodo_flow.base import dag, patterns
from dodo_flow.base.errors import UsageError, suggest
from dodo_flow.base.files import bundled
from dodo_flow.base.settings.workflow_language import NEXT_CYCLE, TargetSpec, Upgrade, WorkflowSpec, as_list

DEFAULT_WORKFLOW = "sflow"


class Workflow:
    def __init__(
        self,
        name: str,
        targets: dict[str, TargetSpec],
        upgrade: Upgrade | None = None,
        repeat: bool = False,
        *,
        waits: dag.Graph | None = None,
    ) -> None:
        """`waits` has, for a target, others that must be fresh first although their files are not its inputs."""
        self.name = name
        self.upgrade = upgrade
        self.given_tasks: Workflow | None = None
        """For a workflow with no tasks: the one that takes its place in a change that has a `tasks.md` even so."""
        if repeat:
            cycle = [target for target, spec in targets.items() if spec.type != "action"]
            targets = targets | {NEXT_CYCLE.lstrip("@"): TargetSpec(type="action", needs=cycle, run=NEXT_CYCLE)}
        self.upstream = {name: [*_upstream(name, targets), *(waits or {}).get(name, ())] for name in targets}
        """What each target `needs`, and whichever others make the files that it reads."""
        self.targets = {target: targets[target] for target in dag.in_order(self.upstream)}
        self.task_group = next((name for name, spec in self.targets.items() if spec.type == "tasks"), None)

    @property
    def task_spec(self) -> TargetSpec | None:
        return self.targets[self.task_group] if self.task_group else None

    @property
    def last(self) -> str | None:
        """The target that finishes a change: the last one that is no action."""
        return next((name for name in reversed(self.targets) if self.targets[name].type != "action"), None)

    def ancestors(self, target: str) -> set[str]:
        return dag.ancestors(self.upstream, target)


def workflow_names(own: Mapping[str, WorkflowSpec]) -> list[str]:
    return sorted({*own, *built_in_names()})


def resolve(name: str, own: Mapping[str, WorkflowSpec]) -> WorkflowSpec:
    """A workflow merged with all that it extends. A user's workflow hides a built-in namesake, but may extend it."""
    if name not in own and name not in built_in_names():
        raise UsageError(f"There is no workflow '{name}'", suggest(name, workflow_names(own)))
    spec = own.get(name) or _built_in(name)
    if spec.extends is None:
        return spec
    base = resolve(spec.extends, {other: own[other] for other in own if other != name})
    targets = base.targets | {
        target: _laid_over(base.targets.get(target), changes) for target, changes in spec.targets.items()
    }
    upgrade, repeat = spec.upgrade or base.upgrade, spec.repeat or base.repeat
    return msgspec.structs.replace(spec, targets=targets, extends=None, upgrade=upgrade, repeat=repeat)


def with_gates(targets: Mapping[str, TargetSpec], wanted: Collection[str]) -> dict[str, TargetSpec]:
    """`targets` without the optional gates that are not `wanted`."""
    unwanted = {name for name, spec in targets.items() if spec.type == "gate" and spec.optional and name not in wanted}
    return {
        name: msgspec.structs.replace(spec, needs=[each for each in as_list(spec.needs) if each not in unwanted])
        for name, spec in targets.items()
        if name not in unwanted
    }


@cache
def built_in_names() -> list[str]:
    return [name.removesuffix(".yaml") for name in os.listdir(bundled("templates") / "workflows")]


@cache
def _built_in(name: str) -> WorkflowSpec:
    from dodo_flow.base.yaml_file import YamlFile

    text = (bundled("templates") / "workflows" / f"{name}.yaml").read_text(encoding="utf-8")
    return msgspec.convert(YamlFile(name, text).data, WorkflowSpec, strict=False)


def _laid_over(base: TargetSpec | None, changes: TargetSpec) -> TargetSpec:
    if base is None:
        return changes
    return msgspec.convert(msgspec.to_builtins(base) | msgspec.to_builtins(changes), TargetSpec)


def _upstream(name: str, targets: Mapping[str, TargetSpec]) -> list[str]:
    spec = targets[name]
    # A checklist's glob may also match what is written after the code.
    checklist = None if patterns.is_glob(spec.checklist or "") else spec.checklist
    read = [path.partition("#")[0] for path in (*as_list(spec.inputs), spec.source, checklist) if path]
    makers = (
        other
        for other in targets
        if other != name
        and any(patterns.may_overlap(path, output) for path in read for output in as_list(targets[other].outputs))
    )
    return [other for other in dict.fromkeys([*as_list(spec.needs), *makers]) if other in targets]
