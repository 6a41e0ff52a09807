import click

from dodo_flow.cli.options import change_option, target_argument
from dodo_flow.cli.output import say
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.ops.undo import undo


@click.command("undo")
@target_argument
@change_option
@click.option("--redo", is_flag=True, help="Go forward again.")
def command(target: str, change: str | None, redo: bool) -> None:
    """Bring back the version of a document that flow replaced.

    \b
    Examples:
      flow undo design
      flow undo design --redo
    """
    chosen = Change.of(Project.open(), change, [target])
    files = undo(chosen, target, redo=redo)
    back = str(chosen.command("undo", target)) + ("" if redo else " --redo")
    say(f"Brought back {', '.join(files) or 'the same text'}. To reverse this: {back}")
