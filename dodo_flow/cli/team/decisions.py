from collections.abc import Iterator

import click

from dodo_flow.cli.options import change_option, json_option
from dodo_flow.cli.team._shared import Listing, naming_unreadable, only_change_option, show
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.ops.team.decisions import Decided, add, trail


@click.group("decisions", cls=Listing)
def command() -> None:
    """The trail of what was asked, decided and approved.

    \b
    Examples:
      flow team decisions -c due-dates
      flow team decisions append "Store dates in UTC" --why "Users travel" --evidence src/dates.py:12
    """


@command.command("list")
@only_change_option
@json_option
def list_decisions(change: str | None, as_json: bool) -> None:
    """Read it, oldest first."""
    with naming_unreadable() as unreadable:
        found = trail(Project.open(), change, unreadable=unreadable)
        nothing = "" if unreadable else "The trail is empty."
        show(as_json, {"decisions": found}, (line for each in found for line in _lines(each)), nothing)


@command.command("append")
@click.argument("decision")
@change_option
@click.option("--why", default="", help="The reason.")
@click.option("--evidence", multiple=True, help="What supports it; repeat it for each piece.")
@click.option("--result", default="", help="What came of it.")
@click.option("--about", default="", help="The phase or target that it concerns.")
@json_option
def append(
    decision: str, change: str | None, why: str, evidence: tuple[str, ...], result: str, about: str, as_json: bool
) -> None:
    """Add a decision. `-c project` is for one that concerns no single change."""
    added = add(Change.of(Project.open(), change), decision, why=why, evidence=evidence, result=result, about=about)
    show(as_json, {"decisions": [added]}, _lines(added))


def _lines(decided: Decided) -> Iterator[str]:
    each = decided.decision
    by = f"--afk {each.afk}, for {each.by}" if each.afk else each.by
    heading = " ".join(filter(None, [each.at, decided.change, each.target, each.kind]))
    yield f"{heading}: {' '.join(filter(None, [each.question, each.answer]))} ({by})"
    yield from (f"  {piece}" for piece in each.evidence)
