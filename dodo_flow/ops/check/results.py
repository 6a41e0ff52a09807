"""What `flow check` is asked and what it answers, and the judgements that need no change."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from dodo_flow.base.errors import Exit, Finding, UnreadableError, errors_in
from dodo_flow.base.tree import Tree
from dodo_flow.ops.openspec.items import main_spec_findings

if TYPE_CHECKING:
    from dodo_flow.graph.project import Project
    from dodo_flow.ops.main_specs.survey import CapabilityStatus


PROOF = "proof"
"""The target that stands for all the main requirements."""
CLOSING = "closing"
"""In a workflow with no such phase, this stands for the whole workflow, so one CI job serves every change."""


class Judged(Struct):
    """One change, spec or main requirement. `waiting` says that all its errors wait for a person."""

    id: str
    type: str
    findings: list[Finding]
    waiting: bool = False
    status: str = ""
    """A main requirement's."""


class CheckRequest(Struct, kw_only=True):
    targets: Sequence[str] = ()
    change: str | None = None
    stale: str | None = None
    """`error` or `warning`. None leaves it to the settings."""
    sole_is_meant: bool = True
    """Whether the only active change counts as named, as it does for `flow build`."""
    only_planned: Sequence[str] = ()
    """The changes that need not be built yet. Of those, a target that takes any task asks only for sound documents."""
    run_checks: bool = True
    strict: bool = False
    """Whether a main requirement with no proof is an error."""


def exit_status(judged: Iterable[Judged]) -> Exit:
    failing = [each for each in judged if errors_in(each.findings)]
    return Exit.OK if not failing else Exit.WAITING if all(each.waiting for each in failing) else Exit.FAILED


def judge_config(project: "Project") -> list[Judged]:
    ignored = project.config_warnings()
    return [Judged(ignored[0].path, "config", ignored)] if ignored else []


def with_proofs(judged: list[Judged], capabilities: "Iterable[CapabilityStatus]") -> list[Judged]:
    """`judged`, with what is amiss in each capability's proofs added to its spec's findings."""
    found = {each.name: each.findings() for each in capabilities}
    return [
        replace(each, findings=each.findings + found.get(each.id, [])) if each.type == "spec" else each
        for each in judged
    ]


def judge_spec(tree: Tree, capability: str) -> Judged:
    try:
        return Judged(capability, "spec", errors_in(main_spec_findings(tree, capability)))
    except UnreadableError as error:
        return Judged(capability, "spec", [error.finding])
