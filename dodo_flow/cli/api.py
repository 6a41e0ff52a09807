"""The API that `flow run` serves beside its work."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from dodo_flow.base import extras
from dodo_flow.cli.output import say
from dodo_flow.queue.owner import Owner
from dodo_flow.serve.serving import private_file, serving


@contextmanager
def serving_api(owner: Owner, port: int | None, *, is_needed: bool) -> Iterator[None]:
    """Serve the API for the length of the block. A run that does not need the API goes on if that fails."""
    is_needed = is_needed or port is not None
    with ExitStack() as stack:
        try:
            is_served = is_needed or extras.is_installed("serve")
            client = stack.enter_context(serving(owner, at_once=is_needed)) if is_served else None
        except OSError as error:  # Some file systems hold no sockets.
            if is_needed:
                raise
            client = None
            say(f"The API's socket cannot be made ({error.strerror}), so `flow client` will not work.", err=True)
        if client and port is not None:
            address = stack.enter_context(client.port(port))
            # Printed, a token would end up in logs, and in the environment it would reach every agent.
            file = stack.enter_context(private_file(client.file.with_suffix(".token"), address.token))
            say(f"The API is at {address.origin}/v1, and its token is in {file}", err=True)
        yield
