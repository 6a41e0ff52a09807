"""The API that `flow run` serves beside its work."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import click

from dodo_flow.base import extras
from dodo_flow.base.errors import UsageError
from dodo_flow.cli.output import say
from dodo_flow.ops.client.address import NoSocketError, is_socket_off
from dodo_flow.ops.client.messages import TOKEN_FORM
from dodo_flow.queue.owner import Owner
from dodo_flow.serve.serving import private_file, serving


def _take_token(ctx: click.Context, param: click.Parameter, variable: str | None) -> str | None:
    """The variable's value. It leaves the environment here, before any agent or check could inherit it."""
    if variable is None or ctx.resilient_parsing:
        return None
    # The name is not repeated, in case it is the token itself.
    if (token := os.environ.pop(variable, None)) is None:
        raise UsageError("The variable that --token-env names is not set", "Give its name, and not its value.")
    if not re.fullmatch(TOKEN_FORM, token):
        fix = "Use 16 or more letters, digits and ._~+=- such as this prints: openssl rand -hex 32"
        raise UsageError(f"{variable} cannot serve as a token", fix)
    return token


token_option = click.option(
    "--token-env", "token", metavar="NAME", callback=_take_token, help="Take the port's token from this variable."
)


@contextmanager
def serving_api(owner: Owner, port: int | None, *, is_needed: bool, token: str | None = None) -> Iterator[None]:
    """Serve the API for the length of the block. A run that does not need the API goes on if that fails."""
    if token and port is None:
        raise UsageError("A token is only for the TCP port", "Add --port N, or leave --token-env out.")
    is_needed = is_needed or port is not None
    with ExitStack() as stack:
        try:
            is_served = is_needed or (extras.is_installed("serve") and not is_socket_off())
            client = stack.enter_context(serving(owner, at_once=is_needed)) if is_served else None
        except (NoSocketError, OSError) as error:
            if is_needed:
                raise
            client = None
            say(f"`flow client` will not work in this run. {error}", err=True)
        if client and port is not None:
            address = stack.enter_context(client.port(port, token))
            # Printed, a token would end up in logs, and in the environment it would reach every agent.
            file = (
                None if token else stack.enter_context(private_file(client.file.with_suffix(".token"), address.token))
            )
            say(f"The API is at {address.origin}/v1" + (f", and its token is in {file}" if file else ""), err=True)
        yield
