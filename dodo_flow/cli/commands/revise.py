import click

from dodo_flow.cli.options import change_option, target_argument
from dodo_flow.cli.output import say
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.ops.revise import revise


@click.command("revise")
@target_argument
@click.argument("text")
@change_option
def command(target: str, text: str, change: str | None) -> None:
    """Say what should change in one document or task.

    The note goes in the change's feedback.md, and the next build acts on it.

    \b
    Examples:
      flow revise design "use Postgres, not Redis"
      flow revise task:1.2 "reuse the parser in dates.py"
    """
    chosen = Change.of(Project.open(), change, [target])
    revised = revise(chosen, target, text)
    build = chosen.command("build", revised if chosen.is_whole_project else "")
    say(f"Noted in {chosen.dir}/feedback.md, for {revised}. Run: {build}")
