"""What stands before every request that comes by TCP: the Host, the Origin and the token.

A program sends the token as `Authorization: Bearer`. A browser cannot, for a page or an EventSource, so it has the
token as the first part of the path, and relative URLs keep it. A cookie would not do: browsers send it to every other
port of the host too.
"""

import secrets
from collections.abc import Sequence
from typing import Any, cast

from litestar.datastructures import Headers
from litestar.enums import MediaType
from litestar.response.base import ASGIResponse
from litestar.types import ASGIApp, Message, Receive, Scope, Send
from msgspec import json

from dodo_flow.ops.client.messages import Envelope, RefusedError

_BY_TCP = "flow.by_tcp"
_OLD_ADDRESS = "This address no longer works. Open the one that `flow web` printed last: each start has its own."
_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
]


class Guard:
    def __init__(self, app: ASGIApp, port: int, tokens: Sequence[str]) -> None:
        self._app = app
        self._hosts = (f"127.0.0.1:{port}", f"localhost:{port}")
        self._tokens = tokens

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        headers = Headers.from_scope(scope)
        host = headers.get("host", "").lower()
        first, _, rest = scope["path"].removeprefix("/").partition("/")
        app = self._app
        if host not in self._hosts or headers.get("origin", f"http://{host}") != f"http://{host}":
            app = _refusal(403, "This request is for another host, or from another origin.")
        elif first.startswith("~") and self._is_token(first[1:]):
            scope["path"], scope["raw_path"] = f"/{rest}", b"/" + scope["raw_path"][1:].partition(b"/")[2]
        elif first.startswith("~") and "text/html" in headers.get("accept", ""):
            app = ASGIResponse(body=_OLD_ADDRESS, status_code=401, media_type=MediaType.TEXT)
        elif not self._is_bearer(headers.get("authorization", "")):
            app = _refusal(401, "The token is missing or wrong.", {"WWW-Authenticate": "Bearer"})
        await app(cast(Scope, {**scope, _BY_TCP: True}), receive, send_with_headers)

    def _is_bearer(self, authorization: str) -> bool:
        scheme, _, token = authorization.partition(" ")
        return scheme.lower() == "bearer" and self._is_token(token)

    def _is_token(self, given: str) -> bool:
        return any(secrets.compare_digest(given.encode(errors="replace"), each.encode()) for each in self._tokens)


def came_by_tcp(scope: Any) -> bool:
    return _BY_TCP in scope


def socket_only(connection: Any, _: object) -> None:
    """A Litestar guard, for routes that the token is not enough for."""
    if came_by_tcp(connection.scope):
        raise RefusedError("transport_not_permitted", "This is taken only over the owner's unix socket.")


def _refusal(status: int, message: str, headers: dict[str, str] | None = None) -> ASGIApp:
    body = json.encode(Envelope(outcome="not_authorized", message=message))
    return ASGIResponse(body=body, status_code=status, media_type=MediaType.JSON, headers=headers)
