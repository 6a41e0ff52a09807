"""Telling a person's browser from a program that holds the token.

`flow web` asks for a key over the socket, and puts it in the address that it gives the person. The token alone
steers a run, but approves nothing and writes no file.
"""

import secrets
from typing import Any

from dodo_flow.ops.client.messages import RefusedError
from dodo_flow.serve.guard import came_by_tcp

_HEADER = "Flow-Session"


def keys_of(app: Any) -> set[str]:
    keys: set[str] = app.state.setdefault("web_keys", set())
    return keys


def new_key(app: Any) -> str:
    keys_of(app).add(key := secrets.token_urlsafe(24))
    return key


def person_only(connection: Any, _: object) -> None:
    """A Litestar guard for a person's session. A browser names its origin in each POST, which the TCP guard checks."""
    given = connection.headers.get(_HEADER, "").encode(errors="replace")
    has_key = any(secrets.compare_digest(given, key.encode()) for key in list(keys_of(connection.app)))
    if not (has_key and came_by_tcp(connection.scope) and "origin" in connection.headers):
        raise RefusedError("not_authorized", "Only a person can do this, in the page that `flow web` opens.")
