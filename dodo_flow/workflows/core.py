"""The built-in functions that have no prefix."""

from collections.abc import Callable, Mapping

from dodo_flow.base.errors import Finding
from dodo_flow.base.files import protocol
from dodo_flow.documents import prose
from dodo_flow.documents.openspec.change_rules import check_deltas
from dodo_flow.documents.openspec.yaml_files import read_schema
from dodo_flow.documents.tasks import task_list
from dodo_flow.graph.builtins import Condition, Input, Questions, Validator
from dodo_flow.graph.change import Change
from dodo_flow.graph.fingerprints import Source
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.steps import Generator
from dodo_flow.graph.targets import Target


def _for_each_file(rule: Callable[[str, str, bool], list[Finding]]) -> Validator:
    return lambda change, paths, strict: [
        finding for path in paths for finding in rule(path, change.tree.text(path) or "", strict)
    ]


def _deltas(change: Change, strict: bool) -> list[Finding]:
    return check_deltas(change.tree, change.dir, strict=strict)


def _checklist(change: Change, paths: list[str], strict: bool) -> list[Finding]:
    """Of several checklists, some may hold only prose."""
    own = list(filter(change.is_checklist, paths)) or paths
    with_tasks = [path for path in own if len(own) > 1 and task_list.tally(path, change.tree.text(path) or "")[1]]
    return _for_each_file(task_list.check)(change, with_tasks or own, strict)


def _contract(change: Change, paths: list[str], strict: bool) -> list[Finding]:
    from dodo_flow.documents.tasks.contract import check_sections, read_contract
    from dodo_flow.documents.tasks.shell_syntax import unparsable_checks

    own = [path for path in paths if not change.is_checklist(path)]
    # Asking the shell starts a process, so only a contract that an agent has just written is put to it.
    contracts = (read_contract(path, change.tree.text(path) or "") for path in own if strict)
    unparsable = [each.finding(fault) for each in contracts for fault in unparsable_checks(each.tasks)]
    return _for_each_file(check_sections)(change, own, strict) + unparsable


def _apply_instruction(change: Change) -> Source | None:
    schema = read_schema(change.tree, change.metadata.schema or change.project.config.schema)
    if schema is None or not schema.apply_instruction.strip():
        return None
    return Source(f"{protocol('apply-instruction')}\n\n{schema.apply_instruction}".encode())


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
    "deltas": lambda change, _, strict: change.derived(_deltas, strict),
    "design": _for_each_file(prose.check_design),
    "checklist": _checklist,
    "contract": _contract,
}
QUESTIONS: dict[str, Questions] = {"no-open-questions": prose.open_questions}
CONDITIONS: dict[str, Condition] = {"has-specs": lambda change: not change.metadata.skip_specs}
INPUTS: dict[str, Input] = {"apply-instruction": _apply_instruction}
GENERATORS: dict[str, Generator] = {"report": _report}


ALWAYS_ON_GATES = {"dp-3": "the approval", "dp-5": "the question after failed fixes"}
"""The default workflow's decision points that `gates` may name, although no setting turns them off."""
