"""The language in which workflows are written, both the built-in ones and those in `flow.yaml`."""

from typing import Literal

from msgspec import Struct, field

from dodo_flow.base.commands import Check, Text

TargetType = Literal["document", "tasks", "gate", "check", "verdict", "action"]
TaskKind = Literal["code", "check", "manual", "deferred"]
OneOrMore = str | list[str]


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


class OnFail(Struct, forbid_unknown_fields=True):
    """Who mends the code when a check or a verdict fails, and the change's state meanwhile."""

    role: str
    phase: str | None = None


class TargetSpec(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """Paths are relative to the change; a leading `/` means the project's root."""

    type: TargetType = "document"
    phase: str | None = None
    needs: OneOrMore = []
    inputs: OneOrMore = field(default=[], name="in")
    outputs: OneOrMore = field(default=[], name="out")
    context: OneOrMore = []
    role: str | None = None
    prompt: str = ""
    template: str | None = None
    optional: bool | None = None
    validate: OneOrMore = []
    when: str | None = None
    checks: list[Check | str] = []
    run: OneOrMore = []
    on_fail: OnFail | str | None = None

    # Only for `type: tasks`.
    source: str | None = field(default=None, name="from")
    checklist: str | None = None
    tasks: list[TaskEntry] = []
    reviewer: str | None = None
    phase_before: str | None = None


class WorkflowSpec(Struct, forbid_unknown_fields=True):
    description: str = ""
    extends: str | None = None
    targets: dict[str, TargetSpec] = {}
