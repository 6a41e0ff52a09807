"""The owner's TCP port: closed unless asked for, on loopback only, and behind a token."""

import itertools
import os
import secrets
import socket
import threading
from contextlib import ExitStack
from urllib.parse import urlsplit

from litestar.types import ASGIApp

from dodo_flow.base.errors import FlowError
from dodo_flow.ops.client.messages import Address
from dodo_flow.serve.guard import Guard
from dodo_flow.serve.listener import served

_HOST = "127.0.0.1"


class Loopback:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._open = ExitStack()
        self._numbers = itertools.count(1)
        self._holders: set[int] = set()
        self._origin = self._own_token = ""
        self._tokens: list[str] = []

    def open(self, app: ASGIApp, port: int, token: str | None) -> Address:
        """Hold the port. A chosen `token` outlives the owner, so other holders get one that ends with the port."""
        with self._lock:
            if not self._holders:
                self._listen(app, port, token)
            elif port and port != urlsplit(self._origin).port:
                raise FlowError(f"The owner serves on {self._origin} already", "Leave the port out.")
            elif token and token not in self._tokens:
                raise FlowError(f"The owner serves on {self._origin} with another token", "Leave the token out.")
            self._holders.add(holder := next(self._numbers))
            return Address(self._origin, token or self._own_token, holder)

    def close(self, holder: int | None = None) -> bool:
        """Let go of the port for one holder, or else for all. Return False if it was not open, or is still held."""
        with self._lock:
            was_open = bool(self._holders)
            self._holders = set() if holder is None else self._holders - {holder}
            if not self._holders:
                self._open.close()
            return was_open and not self._holders

    def _listen(self, app: ASGIApp, port: int, chosen: str | None) -> None:
        try:
            listening = self._open.enter_context(socket.create_server((_HOST, port)))
        except OSError as error:
            reason = os.strerror(error.errno or 0)
            raise FlowError(f"Port {port} cannot be used ({reason})", "Choose another, or 0 for any.") from None
        # asyncio does this itself only for sockets that it made. Without it, each answer waits 40 ms for an ACK.
        listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port = listening.getsockname()[1]
        self._origin, self._own_token = f"http://{_HOST}:{port}", secrets.token_urlsafe(32)
        self._tokens = [self._own_token, *filter(None, [chosen])]
        self._open.enter_context(served(Guard(app, port, self._tokens), listening))
