"""The language in which workflows are written, both the built-in ones and those in `flow.yaml`."""

from typing import Literal

from msgspec import Struct, field

from dodo_flow.base.commands import Check, Text
from dodo_flow.base.settings.agents import Profile

TargetType = Literal["document", "tasks", "gate", "check", "verdict", "action"]
TaskKind = Literal["code", "check", "manual", "deferred"]
ExecutionMode = Literal["lanes", "inline", "batch-inline", "sdd"]
ReviewDepth = Literal["broad", "detailed"]
OneOrMore = str | list[str]

SHIP, CREATE_CHANGES, NEXT_CYCLE = BUILT_IN_ACTIONS = ("@ship", "@create-changes", "@next-cycle")
"""What an action can `run` in place of commands."""


def as_list(written: OneOrMore) -> list[str]:
    return [written] if isinstance(written, str) else written


class TaskEntry(Struct, forbid_unknown_fields=True):
    """A task as it is written, in a contract or inline. Paths are relative to the project's root."""

    id: Text
    """As in `tasks.md`. A task that has none there gets one made from its text, which `flow status` shows."""
    kind: TaskKind = "code"
    """A `check` task only runs commands. A `manual` one waits for `flow accept`. A `deferred` one holds up nothing."""
    text: str = ""
    """What to do, for a task that is listed in a workflow."""
    covers: OneOrMore = []
    """Each is `capability/requirement` or `design.md#Heading`. The task is rebuilt when one of them changes."""
    after: OneOrMore = []
    """Tasks that land first. Overlapping `writes` order tasks too, and a `check` task follows those above it."""
    reads: OneOrMore = []
    """Files that the prompt quotes or names."""
    writes: OneOrMore = []
    """The boundary: paths, folders or globs. It never holds the plan, the main specs, locks or `flow.yaml`."""
    tests: OneOrMore = []
    """Those of `writes` that are tests."""
    checks: list[Check | str] = []
    """The commands that prove the task."""
    red: bool = True
    """`false` excuses the task from failing first, as for a refactoring. The approver sees that."""
    alters: OneOrMore = []
    """Existing tests that the task may change or remove, even if they prove other work: paths or `file::name`."""
    proves: OneOrMore = []
    """Source files that exist already. The task's `tests` must pass, and must not with these files knocked out."""
    broken_until: str = ""
    """The id of a later task. Until that one lands, this task may leave the project's checks failing."""
    blocking: bool = False
    """For a `manual` task: those that come `after` it, and the checks, wait until a person has accepted it."""
    parallel: bool = False
    """The task waits only for its `after`, though others may write the same files. A collision has it redone."""
    profile: Profile | None = None
    """The task goes to the agent of this name, if there is one."""


class OnFail(Struct, forbid_unknown_fields=True):
    """Who mends the code when a check or a verdict fails, and the change's state meanwhile."""

    role: str = ""
    """The role that writes the fix."""
    revise: str | None = None
    """For a verdict, instead of `role`: the document that is given its gaps as feedback."""
    phase: str | None = None
    """The change's state until the failure is mended."""
    rethink: str | None = None
    """The document to revise if a person decides, after the fixes have failed, that the plan is at fault."""


class Specialist(Struct, forbid_unknown_fields=True):
    """Takes over the tasks that may write one of `paths`."""

    role: str
    paths: list[str]
    when: str | None = None
    context: OneOrMore = []
    validate: OneOrMore = []


class TargetSpec(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """Paths are relative to the change; a leading `/` means the project's root."""

    type: TargetType = "document"
    """What sort of target this is."""
    phase: str | None = None
    """The change's state while this is the first target that is not fresh. By default, the target's name."""
    needs: OneOrMore = []
    """Targets whose outputs are inputs of this one. A gate among them only orders."""
    inputs: OneOrMore = field(default=[], name="in")
    """Files, globs, or after `#` one section, requirement or task. Reading a target's output implies needing it."""
    outputs: OneOrMore = field(default=[], name="out")
    """The files or globs that the target writes. Each file belongs to one target."""
    context: OneOrMore = []
    """Files that the agent is shown, and whose edits make nothing stale."""
    role: str | None = None
    """Who does the work."""
    by: str | None = None
    """A built-in function that writes the outputs, so that no agent is called."""
    prompt: str = ""
    """Your instructions."""
    template: OneOrMore = []
    """A skeleton for the output: a built-in name, or a path from the project's root."""
    optional: bool | None = None
    """A document is skipped once later work exists, a gate is off unless `gates` names it, and a check may fail."""
    validate: OneOrMore = []
    """Built-in validators. For `tasks`, they are rules for each task's diff."""
    when: str | None = None
    """A built-in condition, without which the target is skipped."""
    checks: list[Check | str] = []
    """The commands of a `check` target."""
    run: OneOrMore = []
    """An action's commands, which run in your checkout. `@ship` opens a pull request."""
    on_fail: OnFail | str | None = None
    """What follows a failed check or verdict. A plain name is the role that mends it."""
    afk: Literal["1", "2", "3"] = "3"
    """The lowest tier of `--afk` that may decide for a person here."""

    # Only for `type: gate`.
    question: str = ""
    """What a gate asks."""
    decides: Literal["mode"] | None = None
    """With `mode`, the gate asks how tasks are to be built."""

    # Only for `type: tasks`.
    source: str | None = field(default=None, name="from")
    """For `tasks`: the document that has their entries. A gate must approve it."""
    reader: str = "contract.tasks"
    """The format of that document."""
    checklist: str | None = None
    """The file that has the tasks' checkboxes."""
    tasks: list[TaskEntry] = []
    """The tasks themselves, in place of `from`."""
    mode: ExecutionMode | None = None
    """A fixed way of building the tasks."""
    reviewer: str | None = None
    """The role that reviews a task's patch."""
    specialists: list[Specialist] = []
    """Roles that take over tasks by their paths."""
    deviations: bool = False
    """Builders are given the deviation rules, and what they report is logged in their receipts."""
    phase_before: str | None = None
    """The change's state until the first task has landed."""


class Upgrade(Struct, forbid_unknown_fields=True):
    """A change moves to the workflow `to` when its tasks or its real diff pass one of these limits."""

    to: str
    tasks: int | None = None
    files: int | None = None
    modules: int | None = None
    paths: list[str] = []


class WorkflowSpec(Struct, forbid_unknown_fields=True):
    description: str = ""
    """What `flow new` says of the workflow."""
    extends: str | None = None
    """The workflow to start from. A target of the same name has only the given keys replaced."""
    scope: Literal["change", "project"] = "change"
    """With `project`, the targets belong to no change, and their paths are relative to `openspec/`."""
    suits: list[str] = []
    """Words in a request for which `flow new` suggests this workflow."""
    upgrade: Upgrade | None = None
    """When a change outgrows this workflow."""
    repeat: bool = False
    """Adds the action `next-cycle`."""
    targets: dict[str, TargetSpec] = {}
    """The targets, by name."""
