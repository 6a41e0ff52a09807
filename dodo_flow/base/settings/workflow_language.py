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
    kind: TaskKind = "code"
    text: str = ""
    covers: OneOrMore = []
    after: OneOrMore = []
    reads: OneOrMore = []
    writes: OneOrMore = []
    tests: OneOrMore = []
    checks: list[Check | str] = []
    red: bool = True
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
    revise: str | None = None
    """For a verdict, instead of `role`: the document that is given its gaps as feedback."""
    phase: str | None = None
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
    phase: str | None = None
    needs: OneOrMore = []
    inputs: OneOrMore = field(default=[], name="in")
    outputs: OneOrMore = field(default=[], name="out")
    context: OneOrMore = []
    role: str | None = None
    by: str | None = None
    """A built-in function that writes the outputs, so that no agent is called."""
    prompt: str = ""
    template: OneOrMore = []
    optional: bool | None = None
    validate: OneOrMore = []
    when: str | None = None
    checks: list[Check | str] = []
    run: OneOrMore = []
    on_fail: OnFail | str | None = None
    afk: Literal["1", "2", "3"] = "3"
    """The lowest tier of `--afk` that may decide for a person here."""

    # Only for `type: gate`.
    question: str = ""
    decides: Literal["mode"] | None = None

    # Only for `type: tasks`.
    source: str | None = field(default=None, name="from")
    reader: str = "contract.tasks"
    checklist: str | None = None
    tasks: list[TaskEntry] = []
    mode: ExecutionMode | None = None
    reviewer: str | None = None
    specialists: list[Specialist] = []
    deviations: bool = False
    """Builders are given the deviation rules, and what they report is logged in their receipts."""
    phase_before: str | None = None


class Upgrade(Struct, forbid_unknown_fields=True):
    """A change moves to the workflow `to` when its tasks or its real diff pass one of these limits."""

    to: str
    tasks: int | None = None
    files: int | None = None
    modules: int | None = None
    paths: list[str] = []


class WorkflowSpec(Struct, forbid_unknown_fields=True):
    description: str = ""
    extends: str | None = None
    scope: Literal["change", "project"] = "change"
    suits: list[str] = []
    """Words in a request for which `flow new` suggests this workflow."""
    upgrade: Upgrade | None = None
    repeat: bool = False
    """Adds the action `next-cycle`."""
    targets: dict[str, TargetSpec] = {}
