"""uvicorn on a thread, for one socket that is listening already."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import uvicorn

_CLOSING = "flow.closing"
_GRACE_SECONDS = 1


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Also abort connections whose readers have stalled. uvicorn leaves those open for the process to end."""
        await super().shutdown(sockets)
        for connection in list(self.server_state.connections):
            connection.transport.abort()


@contextmanager
def served(app: Any, listening: socket.socket) -> Iterator[None]:
    async def with_closing(scope: Any, receive: Any, send: Any) -> None:
        await app({**scope, _CLOSING: closing}, receive, send)

    closing = threading.Event()
    config = uvicorn.Config(
        with_closing,
        interface="asgi3",
        lifespan="off",
        ws="none",
        # A run's terminal is not for logs, and a path may hold the token.
        log_config=None,
        log_level="critical",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    server = _Server(config)
    thread = threading.Thread(target=server.run, args=[[listening]], daemon=True)
    thread.start()
    try:
        yield
    finally:
        closing.set()
        server.should_exit = True
        thread.join()


def is_closing(scope: Any) -> bool:
    """Whether the server is shutting down. An answer that has no end of its own must end then."""
    closing: threading.Event = scope[_CLOSING]
    return closing.is_set()
