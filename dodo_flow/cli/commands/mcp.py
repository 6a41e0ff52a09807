import click

from dodo_flow.base import extras


@click.command("mcp")
def command() -> None:
    """Serve flow's tools to an assistant, by MCP on stdio.

    The tools are status, why, next, control and subscribe. None of them approves.

    \b
    Examples:
      claude mcp add flow -- flow mcp
      flow -C ~/work/shop mcp           the project of calls that name none
    """
    extras.require("mcp")
    from dodo_flow.serve.mcp_server import create_server

    create_server().run()
