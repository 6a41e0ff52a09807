import gc
import sys

import click

from dodo_flow.base import extras
from dodo_flow.base.errors import Exit, UsageError
from dodo_flow.cli.options import CommandWithAfk, afk_option, agent_option, model_option

_GC_THRESHOLD = 20_000


@click.command("tui", cls=CommandWithAfk)
@click.option("-j", "--jobs", type=click.IntRange(1, 256), metavar="N", help="Agent calls at once.  [default: 4]")
@afk_option
@click.option("--retry", is_flag=True, help="Give new attempts to whatever has used its own up.")
@agent_option
@model_option
def command(jobs: int | None, afk: int, retry: bool, agent: str | None, model: str | None) -> Exit:
    """Watch and steer many changes, in a terminal dashboard.

    It attaches to the `flow run` that owns this repository, or else becomes the owner, and starts nothing until you
    do. The options are for when it is the owner. The keys are listed on the screen.

    \b
    Examples:
      flow tui
      flow tui -j 8 --afk
    """
    extras.require("tui")
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UsageError("The dashboard needs a terminal", "Without one, run: flow client status")

    from dodo_flow.agents.choice import Choice
    from dodo_flow.cli.tui.app import Dashboard
    from dodo_flow.cli.tui.keys import keys_by_action
    from dodo_flow.graph.project import Project
    from dodo_flow.queue.options import RunOptions
    from dodo_flow.serve.serving import attached

    project = Project.open()
    keys = keys_by_action(project.settings.keys)
    options = RunOptions(jobs=jobs, afk=afk, retry=retry, choice=Choice(agent, model))
    with attached(project, options) as (client, owner):
        if owner is None and options != RunOptions():
            raise UsageError("An owner is running already, with options of its own", "To attach to it, run: flow tui")
        dashboard = Dashboard(client, keys, owns=owner is not None)
        # Short commands put off collecting garbage. This one may run for days.
        gc.set_threshold(_GC_THRESHOLD)
        dashboard.run()
    return Exit.FAILED if dashboard.return_code else Exit.OK
