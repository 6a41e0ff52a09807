"""The targets of one change: its workflow's, with one for each task."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from dodo_flow.base import patterns
from dodo_flow.base.commands import Check, as_checks
from dodo_flow.base.errors import UnreadableError
from dodo_flow.base.settings.workflow_language import OnFail, Specialist, TargetSpec, as_list
from dodo_flow.documents.tasks.task import Task
from dodo_flow.graph import builtins
from dodo_flow.graph.change import Change
from dodo_flow.graph.fingerprints import Source, key_of, stamps
from dodo_flow.graph.registry import REFERENCE
from dodo_flow.graph.task_order import holds_up, ordered

Kind = Literal["document", "task", "gate", "check", "verdict", "action"]

TASK_PREFIX = "task:"
FIX_PREFIX = "fix:"
BATCH = "task:batch"

_DEFAULT_ROLES = {"task": "build-executor", "verdict": "code-reviewer"}


class Target(Struct, frozen=True):
    """A target that it `needs` makes it pending when not fresh. One that it comes `after` only orders it."""

    id: str
    kind: Kind
    spec: TargetSpec
    phase: str
    needs: tuple[str, ...]
    after: tuple[str, ...]
    outputs: tuple[str, ...] = ()
    task: Task | None = None
    specialist: Specialist | None = None

    @property
    def predecessors(self) -> tuple[str, ...]:
        return self.needs + self.after

    @property
    def role(self) -> str:
        if self.specialist:
            return self.specialist.role
        return self.spec.role or _DEFAULT_ROLES.get(self.kind, "writer")

    @property
    def context(self) -> list[str]:
        """What the agent is shown besides the inputs. An edit to these makes nothing stale."""
        return [*as_list(self.spec.context), *(as_list(self.specialist.context) if self.specialist else [])]

    @property
    def runs_only_checks(self) -> bool:
        return self.kind == "check" or (self.task is not None and self.task.kind == "check")

    @property
    def on_fail(self) -> OnFail | None:
        return OnFail(self.spec.on_fail) if isinstance(self.spec.on_fail, str) else self.spec.on_fail


Targets = dict[str, Target]


@lru_cache(maxsize=4)
def targets_of(change: Change) -> Targets:
    """The change's targets, in an order in which they can be built. They are shared, so not to be changed."""
    workflow = change.workflow
    targets: Targets = {}
    manual: list[Target] = []
    for name, spec in workflow.targets.items():
        needs, after = _edges(change, name)
        if spec.type == "tasks":
            tasks = list(_task_targets(change, name, needs, after))
            manual = [each for each in tasks if each.task and each.task.holds_up_only_the_end]
            targets |= {each.id: each for each in tasks if each not in manual or name == workflow.last}
            continue
        if name == workflow.last:
            # What a person does by hand holds up only the end of the change.
            targets |= {each.id: each for each in manual}
            needs += tuple(each.id for each in manual)
        outputs = tuple(map(change.path, as_list(spec.outputs)))
        targets[name] = Target(name, spec.type, spec, spec.phase or name, needs, after, outputs)
    return targets


def with_predecessors(targets: Targets, wanted: Iterable[str]) -> list[str]:
    """`wanted` and all that must come first, in order."""
    found = set(wanted)
    for target in reversed(targets.values()):
        if target.id in found:
            found.update(target.predecessors)
    return [name for name in targets if name in found]


def commands_of(change: Change, target: Target) -> list[Check]:
    """The checks that prove a target. A target with none of its own has every task's and the project's."""
    if target.task:
        return list(target.task.checks)
    if target.kind == "check" and target.spec.checks:
        return as_checks([check for each in target.spec.checks for check in _expanded(change, each)])
    return as_checks([*(task_checks(change) if follows_tasks(change, target) else []), *change.project.settings.checks])


def task_checks(change: Change) -> list[Check]:
    return [check for task in change.tasks if task.kind in ("code", "check") for check in task.checks]


def landed_code_hash(change: Change) -> str:
    """A hash of the files that the change's patches touched, as they are now."""
    sources = {path: Source(_code(change, path), markdown=False) for path in change.landed_files}
    return key_of(stamps(sources)) if sources else ""


def _code(change: Change, path: str) -> bytes:
    try:
        return change.tree.read(path) or b""
    except UnreadableError:  # A task may land a large file, or a link to another part of the repository.
        return b""


def follows_tasks(change: Change, target: Target) -> bool:
    return not target.task and change.workflow.task_group in change.workflow.ancestors(target.id)


def specialists_for(change: Change, spec: TargetSpec, paths: Iterable[str]) -> list[Specialist]:
    wanted = list(paths)
    suited = (each for each in spec.specialists if any(_is_among(path, *each.paths) for path in wanted))
    return [each for each in suited if each.when is None or builtins.conditions[each.when](change)]


@lru_cache(maxsize=16_384)
def _is_among(path: str, *globs: str) -> bool:
    """`patterns.matches`, cached because a build asks about every task's paths each time that it reads the plan."""
    return patterns.matches(path, globs)


def _likely_files(change: Change, spec: TargetSpec, task: Task) -> Iterator[str]:
    """A task's `writes`, then the files now in those folders. Folders are listed only if a specialist could apply."""
    yield from task.writes
    folders = [path for path in task.writes if "." not in path.rpartition("/")[2] and path != "**"]
    if folders and any(each.when is None or builtins.conditions[each.when](change) for each in spec.specialists):
        yield from (file for folder in folders for file in change.tree.glob(folder))


def _expanded(change: Change, written: Check | str) -> list[Check | str]:
    is_reference = isinstance(written, str) and written.startswith(REFERENCE)
    return [*builtins.commands[str(written)](change)] if is_reference else [written]


def _edges(change: Change, name: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    needs: list[str] = []
    after: list[str] = []
    for other in change.workflow.upstream[name]:
        other_type = change.workflow.targets[other].type
        if other_type == "tasks":
            its_needs, its_after = _edges(change, other)
            needs += [*its_needs, *(TASK_PREFIX + task.id for task in change.tasks if holds_up(task))]
            after += its_after
        else:
            (after if other_type == "gate" else needs).append(other)
    return tuple(dict.fromkeys(needs)), tuple(dict.fromkeys(after))


def _task_targets(change: Change, group: str, needs: tuple[str, ...], after: tuple[str, ...]) -> Iterator[Target]:
    workflow = change.workflow
    spec = workflow.targets[group]
    last = workflow.last or group
    for task, predecessors in ordered(change.tasks):
        phase = (workflow.targets[last].phase or last) if task.holds_up_only_the_end else (spec.phase or group)
        order = (*after, *(TASK_PREFIX + other for other in predecessors))
        specialist = next(iter(specialists_for(change, spec, _likely_files(change, spec, task))), None)
        yield Target(TASK_PREFIX + task.id, "task", spec, phase, needs, order, task=task, specialist=specialist)
