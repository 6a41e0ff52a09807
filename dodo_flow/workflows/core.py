"""The built-in functions that have no prefix."""

from collections.abc import Callable, Mapping

from dodo_flow.base.errors import Finding
from dodo_flow.documents import prose
from dodo_flow.documents.openspec.change_rules import check_deltas
from dodo_flow.documents.tasks import task_list
from dodo_flow.graph.builtins import Condition, Questions, Validator
from dodo_flow.graph.change import Change
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.steps import Generator
from dodo_flow.graph.targets import Target


def _for_each_file(rule: Callable[[str, str, bool], list[Finding]]) -> Validator:
    return lambda change, paths, strict: [
        finding for path in paths for finding in rule(path, change.tree.text(path) or "", strict)
    ]


def _checklist(change: Change, paths: list[str], strict: bool) -> list[Finding]:
    own = [change.checklist_path] if change.checklist_path in paths else paths
    return _for_each_file(task_list.check)(change, own, strict)


def _contract(change: Change, paths: list[str], strict: bool) -> list[Finding]:
    from dodo_flow.documents.tasks.contract import check_sections

    return _for_each_file(check_sections)(change, [path for path in paths if path != change.checklist_path], strict)


def _report(assessment: Assessment, target: Target) -> Mapping[str, bytes]:
    """A verification report that no agent wrote. The target is reached only once all that it needs has passed."""
    text = (
        f"---\nstatus: passed\n---\n\n# Verification: {assessment.change.id}\n\n"
        "flow wrote this report from its receipts and from the checks that it ran. No agent judged it.\n"
    )
    return dict.fromkeys(target.outputs, text.encode())


VALIDATORS: dict[str, Validator] = {
    "brief": _for_each_file(prose.check_brief),
    "proposal": _for_each_file(prose.check_proposal),
    "deltas": lambda change, _, strict: check_deltas(change.tree, change.dir, strict=strict),
    "design": _for_each_file(prose.check_design),
    "checklist": _checklist,
    "contract": _contract,
}
QUESTIONS: dict[str, Questions] = {"no-open-questions": prose.open_questions}
CONDITIONS: dict[str, Condition] = {"has-specs": lambda change: not change.metadata.skip_specs}
GENERATORS: dict[str, Generator] = {"report": _report}


ALWAYS_ON_GATES = {"dp-3": "the approval", "dp-5": "the question after failed fixes"}
"""The default workflow's decision points that `gates` may name, although no setting turns them off."""
