"""`flow check`: for hooks and CI. It never calls an agent, and writes nothing in the checkout."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from dodo_flow.base.errors import Exit, Finding, UnreadableError, errors_in
from dodo_flow.base.layout import SPECS, spec_files
from dodo_flow.base.tree import Tree
from dodo_flow.ops.judging import Judging

if TYPE_CHECKING:
    from dodo_flow.graph.project import Project


class Judged(Struct):
    """One change or spec. `waiting` says that all its errors wait for a person."""

    id: str
    type: str
    findings: list[Finding]
    waiting: bool = False


class Question(Struct, kw_only=True):
    targets: Sequence[str] = ()
    change: str | None = None
    stale: str | None = None
    """`error` or `warning`. None leaves it to the settings."""
    sole_is_meant: bool = True
    """Whether the only active change counts as named, as it does for `flow build`."""
    run_checks: bool = True


def exit_status(judged: Iterable[Judged]) -> Exit:
    failing = [each for each in judged if errors_in(each.findings)]
    return Exit.OK if not failing else Exit.WAITING if all(each.waiting for each in failing) else Exit.FAILED


def check_project(root: Path, question: Question) -> list[Judged]:
    """The change that was named, or else every change and main spec."""
    if question.change or question.targets:
        from dodo_flow.ops.check_changes import check_named

        return check_named(root, question)
    with Judging(root, f"check-{question.stale}" if question.stale else "check") as judging:
        config = judging.of_project("config", list[Judged], judge_config)
        specs = [
            judging.get(f"spec/{name}", Judged, partial(judge_spec, judging.tree, name))
            for name in spec_files(judging.tree, SPECS)
        ]
        return [*judging.of_changes(Judged, partial(_judge_change, question=question)).values(), *specs, *config]


def judge_config(project: "Project") -> list[Judged]:
    ignored = project.config_warnings()
    return [Judged(ignored[0].path, "config", ignored)] if ignored else []


def judge_spec(tree: Tree, capability: str) -> Judged:
    from dodo_flow.documents.spec_rules import check_spec

    path = f"{SPECS}/{capability}/spec.md"
    try:
        return Judged(capability, "spec", errors_in(check_spec(path, tree.text(path) or "")))
    except UnreadableError as error:
        return Judged(capability, "spec", [error.finding])


def _judge_change(project: "Project", name: str, question: Question) -> Judged:
    from dodo_flow.ops.check_changes import judge_change

    return judge_change(project, name, question)
