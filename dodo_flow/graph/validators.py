"""Applying a target's validators to its files."""

from dodo_flow.base.errors import Finding, UnreadableError
from dodo_flow.base.settings.workflow_language import as_list
from dodo_flow.documents import prose
from dodo_flow.graph import builtins
from dodo_flow.graph.change import Change, task_readers
from dodo_flow.graph.targets import Target


def files_of(change: Change, target: Target) -> list[str]:
    return [path for pattern in target.outputs for path in change.tree.glob(pattern)]


def validate(change: Change, target: Target, *, strict: bool = False) -> list[Finding]:
    """All findings on a target's files. `strict` adds the rules that bind only what flow generates."""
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
                findings += task_readers[tasks.reader].check(change, path)
        for name in as_list(target.spec.validate):
            if validator := builtins.validators.get(name):
                findings += validator(change, paths, strict)
    except UnreadableError as error:
        findings.append(error.finding)
    return list(dict.fromkeys(findings))


def open_questions(change: Change, target: Target) -> list[tuple[str, str]]:
    """The place and the text of each open question in a target's files."""
    return [
        (f"{path}:{line}", question)
        for name in as_list(target.spec.validate)
        if (find := builtins.questions.get(name))
        for path in files_of(change, target)
        for line, question in find(change.tree.text(path) or "")
    ]
