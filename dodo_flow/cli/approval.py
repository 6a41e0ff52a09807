"""Showing a person what they are asked to approve."""

from dodo_flow.base.commands import Check, as_checks
from dodo_flow.cli.output import say, say_diff
from dodo_flow.documents.weak_checks import weakness
from dodo_flow.ops.approve import Request


def show_request(request: Request) -> None:
    say("Documents:")
    for path in request.documents:
        say(f"  {path}")
    if request.tasks:
        say("Tasks, with what each may write and the commands that flow will run:")
    for task in request.tasks:
        remarks = [task.kind] if task.kind != "code" else [] if task.red and task.tests else ["no red run"]
        say(f"  {task.id} {task.title}{''.join(f' [{remark}]' for remark in remarks)}")
        if task.writes:
            say(f"      writes {', '.join(task.writes)}")
        for check in task.checks:
            place = "" if check.cwd == "." else f"  (in {check.cwd})"
            say("      $ " + check.run.strip().replace("\n", "\n        ") + place)
            _warn_if_weak(check, "        ")
    for check in as_checks(request.assessment.change.project.settings.checks) if request.tasks else []:
        say(f"  The project's own check: $ {check.run}")
        _warn_if_weak(check, "    ")
    for change in request.changes:
        say(f"Changed since the last approval, in {change.title}:")
        say_diff(change.text, "  ")
    say(f"Commits go to: {request.branch}")


def _warn_if_weak(check: Check, indent: str) -> None:
    if why := weakness(check):
        say(f"this check {why}.", label=f"{indent}Warning: ", colour="yellow")
