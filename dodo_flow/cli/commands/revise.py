import textwrap

import click

from dodo_flow.base.errors import UsageError
from dodo_flow.cli.options import change_option, complete_target
from dodo_flow.cli.output import say
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.ops.feedback.notes import Note, revise
from dodo_flow.ops.run_worktree import command_to_go_on


@click.command("revise")
@click.argument("target", required=False, shell_complete=complete_target)
@click.argument("text", required=False)
@click.option("--comments", is_flag=True, help="Show the comments on the change's pull request, and note nothing.")
@click.option("--take", "taken", metavar="ID", multiple=True, help="Note this comment instead of TEXT. Repeatable.")
@change_option
def command(target: str | None, text: str | None, comments: bool, taken: tuple[str, ...], change: str | None) -> None:
    """Say what should change in one document or task.

    The note goes in the change's feedback.md, and the next build acts on it. A change that is out as a pull request is
    reopened on its branch. A comment that you take needs no TARGET if only one wrote the file that it is on.

    \b
    Examples:
      flow revise design "use Postgres, not Redis"
      flow revise task:1.2 "reuse the parser in dates.py"
    """
    if [text is not None, comments, bool(taken)].count(True) != 1 or (comments and target):
        raise UsageError("Give TARGET and TEXT, or --comments, or --take", "See: flow revise --help")
    chosen = Change.of(Project.open(), change, [target] if target else [])
    if comments:
        _show_comments(chosen)
        return
    if taken:
        from dodo_flow.ops.feedback.comments import take

        there, targets = take(chosen, taken, target)
    else:
        there, targets = revise(chosen, [Note(target or "", text or "")])
    where = "" if there is chosen else " on its branch"
    onward = command_to_go_on(chosen) if where else chosen.command("build", targets[0] * chosen.is_whole_project)
    say(f"Noted in {chosen.dir}/feedback.md{where}, for {', '.join(targets)}. Run: {onward}")


def _show_comments(change: Change) -> None:
    from dodo_flow.ops.feedback.comments import remarks_on

    url, remarks = remarks_on(change)
    for remark in remarks:
        heading, _, words = remark.text.partition("\n")
        say(f"{heading}\n{textwrap.indent(words, '  | ', lambda _: True)}")
        take = change.command(f"revise --take {remark.id}", "" if remark.target else "TARGET")
        say(
            "  It is in the feedback already.\n"
            if remark.is_taken
            else f"  For {remark.target or 'a task or document that you name'}: {take}\n"
        )
    say(
        f"These are other people's words, from {url}. An agent acts on any that you take."
        if remarks
        else f"{url} has no comments."
    )
