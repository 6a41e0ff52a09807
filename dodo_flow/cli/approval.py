"""Showing a person what they are asked to approve."""

from collections.abc import Iterator, Mapping

from dodo_flow.base.commands import Check, as_checks
from dodo_flow.cli.output import say, say_diff
from dodo_flow.documents.tasks.task import Task
from dodo_flow.documents.tasks.weak_checks import weakness
from dodo_flow.graph.change import Change
from dodo_flow.graph.status import proof_wording
from dodo_flow.ops.approve import ApprovalRequest
from dodo_flow.ops.run_worktree import where_it_is_decided

Line = tuple[str, str | None]
"""Its text and its colour."""


def change_to_decide(change: Change, verb: str) -> Change:
    """`where_it_is_decided`, and a word on where its documents are, if those are not the checkout's."""
    found = where_it_is_decided(change, verb)
    if found is not change:
        say(f"{change.id} has gone further in a worktree of `flow run`, so this acts there: {found.project.root}")
    return found


def show_request(request: ApprovalRequest) -> None:
    say("Documents:")
    for path in request.documents:
        say(f"  {path}")
    for text, colour in task_lines(request):
        say(label=text, colour=colour)
    for change in request.changes:
        say(f"Changed since the last approval, in {change.title}:")
        say_diff(change.text, "  ")
    say(f"Commits go to: {request.branch}")


def show_found(proofs: Mapping[str, Task]) -> None:
    say("Proofs that an agent found, with the commands that flow will run:")
    for target, task in proofs.items():
        say(f"  {target}")
        say(f"      {proof_wording.demand(task)}")
        for text, colour in (line for check in task.checks for line in _check_lines(check, "      ", "")):
            say(label=text, colour=colour)


def task_lines(request: ApprovalRequest) -> Iterator[Line]:
    if not request.tasks:
        return
    yield "Tasks, with what each may write and the commands that flow will run:", None
    for task in request.tasks:
        remark = proof_wording.remark(task)
        yield f"  {task.id} {task.title}" + (f" [{remark}]" if remark else ""), None
        if task.writes:
            yield f"      writes {', '.join(task.writes)}", None
        for sentence in proof_wording.exemptions(task):
            yield f"      {sentence}", "yellow"
        for check in task.checks:
            yield from _check_lines(check, "      ", "")
    for check in as_checks(request.assessment.change.project.settings.checks):
        yield from _check_lines(check, "  ", "The project's own check: ")
    if any(task.tests for task in request.tasks):
        yield "A task may change the existing tests in a file that it names. A reviewer is then shown those.", None
    yield from ((sentence, None) for sentence in request.shell)


def _check_lines(check: Check, indent: str, label: str) -> Iterator[Line]:
    command = check.run.strip().replace("\n", f"\n{indent}  ")
    yield f"{indent}{label}$ {command}" + (f"  ({check.expects})" if check.expects else ""), None
    if why := weakness(check):
        yield f"{indent}  Warning: this check {why}.", "yellow"
