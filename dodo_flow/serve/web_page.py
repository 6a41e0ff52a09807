"""The built page, and handing its address to a person."""

import contextlib
import html
import os
from collections.abc import Iterator
from pathlib import Path

from dodo_flow.base.errors import UsageError
from dodo_flow.base.files import bundled
from dodo_flow.ops.client.connection import Client
from dodo_flow.ops.client.messages import RefusedError
from dodo_flow.serve.serving import private_file

FOLDER = bundled("web") / "dist"

_SESSIONS = "/web/session"


def index() -> Path:
    if (FOLDER / "index.html").is_file():
        return FOLDER / "index.html"
    if (FOLDER.parent / "package.json").is_file():
        fix = f"With Node.js 20.19 or later, run `make web` in {FOLDER.parent.parent}"
    else:
        fix = "Install Node.js 20.19 or later, then install flow again, with `pip install --no-cache-dir`."
    raise UsageError("This copy of flow has no web page, which only Node.js can build", fix)


@contextlib.contextmanager
def session(client: Client, port: int) -> Iterator[str]:
    """The page's address, which holds a person's rights for the length of the block."""
    with client.port(port) as address:
        opened = client.request("POST", _SESSIONS, returns=dict[str, str])
        try:
            yield f"{address.page}?session={opened['key']}"
        finally:
            with contextlib.suppress(RefusedError):
                client.request("DELETE", _SESSIONS, opened, returns=dict[str, str])


def forwarding_file(client: Client, address: str) -> contextlib.AbstractContextManager[Path]:
    """A private page that leads to `address`. Every user of a machine can read a browser's command line."""
    page = f'<!doctype html><meta http-equiv="refresh" content="0;url={html.escape(address)}">\n'
    return private_file(client.file.with_suffix(f".{os.getpid()}.html"), page)
