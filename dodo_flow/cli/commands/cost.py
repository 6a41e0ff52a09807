from typing import get_args

import click

from dodo_flow.calls.budget import EDITOR
from dodo_flow.cli.options import json_option
from dodo_flow.cli.output import count, say, say_json
from dodo_flow.cli.tables import dollars, duration, say_table, tokens
from dodo_flow.graph.project import Project
from dodo_flow.ops.views.cost import Grouping, Total, report
from dodo_flow.ops.views.log import Filter, select
from dodo_flow.store.remote_spending import job_spendings

_FIGURES = ("CALLS", "SAVED", "INPUT", "CACHED", "SHARE", "OUTPUT", "TIME", "COST")


@click.command("cost")
@click.option("-c", "--change", metavar="CHANGE", help="Only this change, active or archived.")
@click.option("--by", type=click.Choice(get_args(Grouping)), help="By default change, or target with -c.")
@json_option
def command(change: str | None, by: Grouping | None, as_json: bool) -> None:
    """Show what calls cost, and how many freshness saved.

    \b
    Examples:
      flow cost
      flow cost -c due-dates
      flow cost --by model
    """
    project = Project.open()
    found = report(*select(project, Filter(change=change)), job_spendings(project.local, change))
    total, limits = found.total, project.settings.limits
    if as_json:
        allowed = {"calls": limits.calls, "usd": limits.usd}
        say_json({"version": 1, "total": total, "by": found.by, "limits": allowed})
        return
    if not total.calls and not total.saved:
        say("No agent has been called from this repository.")
        return
    by = by or ("target" if change else "change")
    say_table((by.upper(), *_FIGURES), [_row(each) for each in (*found.by[by], total)], right=_FIGURES)
    say()
    if total.cached_share is not None:
        say(f"The cache served {total.cached_share:.0%} of the tokens that were read.")
    say(f"Each change may spend {count(limits.calls, 'call')} and {dollars(limits.usd)}.")
    in_editor = sum(each.calls for each in found.by["model"] if each.name == EDITOR)
    if in_editor:
        say(f"Your own assistant did {count(in_editor, 'call')}, whose cost flow cannot see and no limit counts.")
    if unpriced := total.unpriced_calls - in_editor:
        say(f"The cost of {count(unpriced, 'call')} is unknown. Where an agent reports tokens,")
        say("an entry under `prices` in flow.yaml gives later calls a cost that limits.usd can count.")


def _row(total: Total) -> tuple[object, ...]:
    share = "unknown" if total.cached_share is None else f"{total.cached_share:.0%}"
    used = tokens(total.input_tokens), tokens(total.cached_tokens), share, tokens(total.output_tokens)
    partly = total.usd is None and total.known_usd
    cost = f"{dollars(total.known_usd)} + unknown" if partly else dollars(total.usd)
    return total.name, total.calls, total.saved or "", *used, duration(total.seconds), cost
