import click

from dodo_flow.cli.main import LazyCommands


@click.group("export", cls=LazyCommands, package="exports")
def command() -> None:
    """Write a change, a plan or a workflow in another form.

    \b
    Examples:
      flow export claude                        the change's tasks as Claude Code commands
      flow export markdown --workflow sflow     WORKFLOW.md, with a graph
      flow export workflow -c due-dates         workflow.json
    """
