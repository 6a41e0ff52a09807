import click

from dodo_flow.base import extras
from dodo_flow.cli.output import say_json


@click.command("openapi")
def command() -> None:
    """The OpenAPI document of the API that `flow run` serves.

    \b
    Examples:
      flow export openapi > openapi.json
    """
    extras.require("serve")
    from dodo_flow.serve.app import openapi

    say_json(openapi())
