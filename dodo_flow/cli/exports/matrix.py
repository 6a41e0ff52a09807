import click
import msgspec

from dodo_flow.graph.project import Project
from dodo_flow.ops.run import matrix
from dodo_flow.queue.options import RunOptions


@click.command("matrix")
@click.argument("changes", metavar="[CHANGE]...", nargs=-1)
@click.option("--calls", type=click.IntRange(0), metavar="N", help="To share out, instead of run.calls.")
@click.option("--usd", type=click.FloatRange(0, 1e9), metavar="N", help="To share out, instead of run.usd.")
@click.option("--most", type=click.IntRange(1), default=256, metavar="N", help="Jobs at most.  [default: 256]")
def command(changes: tuple[str, ...], calls: int | None, usd: float | None, most: int) -> None:
    """A CI matrix of the changes that can be built now.

    It is one line of JSON. Each entry has a change and its share of the budget, for `flow run --job`.

    \b
    Examples:
      flow export matrix
      echo "matrix=$(flow export matrix --most 8)" >> "$GITHUB_OUTPUT"
    """
    jobs = matrix(Project.open(), changes, RunOptions(calls=calls, usd=usd), most=most)
    click.echo(msgspec.json.encode({"include": jobs}))
