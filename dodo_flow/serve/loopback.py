"""The owner's TCP port: closed unless asked for, on loopback only, and with a new token each time."""

import os
import secrets
import socket
import threading
from contextlib import ExitStack

from litestar.types import ASGIApp
from msgspec.structs import replace

from dodo_flow.base.errors import FlowError
from dodo_flow.ops.client_messages import Address
from dodo_flow.serve.guard import Guard
from dodo_flow.serve.listener import served

_HOST = "127.0.0.1"


class Loopback:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._open = ExitStack()
        self._address: Address | None = None

    def open(self, app: ASGIApp, port: int) -> Address:
        with self._lock:
            if self._address and (not port or self._address.origin.endswith(f":{port}")):
                return replace(self._address, is_new=False)
            if self._address:
                raise FlowError(f"The owner serves on {self._address.origin} already", "Leave the port out.")
            try:
                listening = self._open.enter_context(socket.create_server((_HOST, port)))
            except OSError as error:
                reason = os.strerror(error.errno or 0)
                raise FlowError(f"Port {port} cannot be used ({reason})", "Choose another, or 0 for any.") from None
            # asyncio does this itself only for sockets that it made. Without it, each answer waits 40 ms for an ACK.
            listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            port, token = listening.getsockname()[1], secrets.token_urlsafe(32)
            self._open.enter_context(served(Guard(app, port, token), listening))
            self._address = Address(f"http://{_HOST}:{port}", token, is_new=True)
            return self._address

    def close(self) -> bool:
        """False if it was not open."""
        with self._lock:
            self._open.close()
            was_open, self._address = self._address is not None, None
            return was_open
