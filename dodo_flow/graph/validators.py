"""The built-in functions that a workflow names in `validate` and `when`. None of them runs a command."""

from collections.abc import Callable
from typing import Protocol

from dodo_flow.base.errors import Finding, UnreadableError
from dodo_flow.base.workflow_language import as_list
from dodo_flow.documents import prose
from dodo_flow.documents.change_rules import check_deltas
from dodo_flow.documents.checklist import check_checklist
from dodo_flow.graph.change import Change
from dodo_flow.graph.targets import Target

Validator = Callable[[Change, list[str], bool], list[Finding]]
"""Takes the change, the target's files, and whether the stricter rules for generated documents apply."""


class _FileRule(Protocol):
    def __call__(self, path: str, text: str, *, strict: bool) -> list[Finding]: ...


def _for_each_file(rule: _FileRule) -> Validator:
    return lambda change, paths, strict: [
        finding for path in paths for finding in rule(path, change.tree.text(path) or "", strict=strict)
    ]


def _contract_sections(path: str, text: str, *, strict: bool) -> list[Finding]:
    from dodo_flow.documents.contract import check_sections

    return check_sections(path, text, strict=strict)


def _task_entries(change: Change, path: str) -> list[Finding]:
    from dodo_flow.documents.contract import check_tasks, read_contract

    spec = change.workflow.task_spec
    claims = (claim for claim in change.claims.values() if claim.needs_task)
    return check_tasks(
        read_contract(path, change.tree.text(path) or ""),
        checklist=(change.name(change.checklist_path), change.items) if spec and spec.checklist else None,
        requirements={claim.name: (change.name(claim.source.path or ""), claim.line) for claim in claims},
        resolves=lambda name: change.covered(name) is not None,
    )


VALIDATORS: dict[str, Validator] = {
    "brief": _for_each_file(prose.check_brief),
    "proposal": _for_each_file(prose.check_proposal),
    "deltas": lambda change, _, strict: check_deltas(change.tree, change.dir, strict=strict),
    "design": _for_each_file(prose.check_design),
    "checklist": _for_each_file(check_checklist),
    "contract": _for_each_file(_contract_sections),
}

QUESTIONS: dict[str, Callable[[str], list[tuple[int, str]]]] = {"no-open-questions": prose.open_questions}
"""Validators whose findings only a person can mend, so that they make a target wait."""

CONDITIONS: dict[str, Callable[[Change], bool]] = {"has-specs": lambda change: not change.metadata.skip_specs}


def files_of(change: Change, target: Target) -> list[str]:
    return [path for pattern in target.outputs for path in change.tree.glob(pattern)]


def validate(change: Change, target: Target, *, strict: bool = False) -> list[Finding]:
    tasks = change.workflow.task_spec
    findings = []
    try:
        paths = files_of(change, target)
        for path in paths:
            # Reading is the first check: Markdown must be UTF-8, whichever validators are named.
            text = change.tree.text(path) if path.endswith(".md") else None
            findings += prose.unfilled(path, text) if strict and text else []
            if target.kind == "verdict":
                findings += prose.check_verification(path, text or "", strict=strict)
            if tasks and tasks.source and path == change.path(tasks.source):
                findings += _task_entries(change, path)
        for name in as_list(target.spec.validate):
            findings += VALIDATORS[name](change, paths, strict) if name in VALIDATORS else []
    except UnreadableError as error:
        findings.append(error.finding)
    return list(dict.fromkeys(findings))


def open_questions(change: Change, target: Target) -> list[str]:
    return [
        f"{path}:{line}: {question}"
        for name in as_list(target.spec.validate)
        if name in QUESTIONS
        for path in files_of(change, target)
        for line, question in QUESTIONS[name](change.tree.text(path) or "")
    ]
