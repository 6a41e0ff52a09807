import click
from msgspec.structs import asdict

from dodo_flow.cli.output import say
from dodo_flow.graph.project import Project
from dodo_flow.ops.gc import collect

_MIB = 1024 * 1024


@click.command("gc")
@click.option("--days", type=click.FloatRange(min=0), default=30, show_default=True, help="Keep what is younger.")
@click.option(
    "--logs",
    metavar="MIB",
    type=click.IntRange(min=0),
    default=200,
    show_default=True,
    help="Keep at most this much of prompts and outputs.",
)
@click.option("-n", "--dry-run", is_flag=True, help="Say what would be freed, and remove nothing.")
def command(days: float, logs: int, dry_run: bool) -> None:
    """Free the disk that old logs, notes and idle workspaces take.

    Spending counts stay, and so does every version of a document that flow replaced.

    \b
    Examples:
      flow gc -n
      flow gc --days 7
    """
    freed = asdict(collect(Project.open(), days=days, transcript_bytes=logs * _MIB, dry_run=dry_run))
    parts = ", ".join(f"{name} {size / _MIB:.1f}" for name, size in freed.items())
    say(f"{'Would free' if dry_run else 'Freed'} {sum(freed.values()) / _MIB:.1f} MiB: {parts}.")
