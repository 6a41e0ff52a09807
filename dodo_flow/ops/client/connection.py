"""Talking to an owner over its socket, with the standard library alone. Any thread may call any method.

    client = Client.of(folder)
    client.control("mark", ["due-dates"])
    with client.updates() as updates:
        for update in updates: ...

Whatever is refused raises `RefusedError`, which holds the envelope.
"""

import contextlib
import http.client
import socket
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self, TypeVar
from urllib.parse import quote, urlencode

import msgspec

from dodo_flow.base.errors import UsageError
from dodo_flow.base.layout import find_project
from dodo_flow.ops.client.address import connect, socket_file
from dodo_flow.ops.client.messages import (
    Action,
    Address,
    Callback,
    Changes,
    Envelope,
    OneChange,
    Port,
    RefusedError,
    State,
    Update,
)
from dodo_flow.workspace.git import Repository

T = TypeVar("T")

_PATIENCE_SECONDS = 60
"""Well above the time between an event stream's signs of life."""


class Client:
    def __init__(self, file: Path, *, instance: str | None = None, patience: float = _PATIENCE_SECONDS) -> None:
        """With `instance`, every owner but the one with that id refuses the requests."""
        self.file = file
        self._instance = instance
        self._patience = patience

    @classmethod
    def of(cls, folder: Path, *, instance: str | None = None) -> Self:
        """The client for the project around `folder`. No settings are read, so broken ones cannot prevent a stop."""
        root = find_project(folder)
        if (repository := Repository.around(root)) is None:
            raise UsageError(f"{root} is not in a git repository, so it has no owner", "Name the project with -C.")
        return cls(socket_file(repository), instance=instance)

    def state(self) -> State:
        return self.request("GET", "/v1/state", returns=State)

    def status(self) -> Envelope:
        state = self.state()
        return Envelope(outcome="observed", instance=state.instance, state=state)

    def control(self, action: Action, changes: Sequence[str] = ()) -> Envelope:
        body: Changes | OneChange | None = None
        if action in ("mark", "unmark"):
            body = Changes(list(changes))
        elif action == "force-stop-change":
            if len(changes) != 1:
                raise UsageError(f"{action} takes exactly one change")
            body = OneChange(changes[0])
        elif changes:
            raise UsageError(f"{action} is for the whole run, and takes no change", "Choose changes with mark.")
        return self.request("POST", f"/v1/{action}", body, returns=Envelope)

    def subscribe(self, changes: Sequence[str], argv: Sequence[str], *, blocked: bool = False) -> Envelope:
        if not argv:
            raise UsageError("The callback is missing", "Give a program's absolute path, then its arguments.")
        return self.request("PUT", "/v1/subscriptions", Callback(list(changes), list(argv), blocked), returns=Envelope)

    def subscriptions(self, changes: Sequence[str]) -> Envelope:
        return self.request("GET", _subscriptions_to(changes), returns=Envelope)

    def unsubscribe(self, changes: Sequence[str]) -> Envelope:
        return self.request("DELETE", _subscriptions_to(changes), returns=Envelope)

    @contextlib.contextmanager
    def port(self, number: int = 0, token: str | None = None) -> Iterator[Address]:
        """Have the owner also serve on loopback, for the length of the block."""
        address = self.request("PUT", "/v1/port", Port(number, token), returns=Address)
        try:
            yield address
        finally:
            with contextlib.suppress(RefusedError):
                self.request("DELETE", f"/v1/port?holder={address.holder}", returns=Envelope)

    def updates(self) -> "Updates":
        """Open the stream of updates: the whole state first, then each change to it, until the owner ends."""
        with _faults():
            return Updates(*self._send("GET", "/v1/events", None))

    def request(self, method: str, path: str, body: object = None, *, returns: type[T]) -> T:
        """Call any route, and decode its answer. `path` is quoted already, and `body` is whatever msgspec encodes."""
        with _faults():
            peer, response = self._send(method, path, body)
            with peer, response:
                return msgspec.json.decode(response.read(), type=returns)

    def _send(self, method: str, path: str, body: object) -> tuple[socket.socket, http.client.HTTPResponse]:
        headers = {"Content-Type": "application/json"} | (
            {"Flow-Instance": quote(self._instance)} if self._instance else {}
        )
        with contextlib.ExitStack() as unless_answered:
            peer = unless_answered.enter_context(socket.socket(socket.AF_UNIX))
            peer.settimeout(self._patience)
            connect(peer, self.file)
            connection = http.client.HTTPConnection("flow")
            connection.sock = peer
            connection.request(method, path, None if body is None else msgspec.json.encode(body), headers)
            response = unless_answered.enter_context(connection.getresponse())
            if response.status >= http.HTTPStatus.BAD_REQUEST:
                refusal = msgspec.json.decode(response.read(), type=Envelope)
                raise RefusedError(refusal.outcome, refusal.message, instance=refusal.instance, changes=refusal.changes)
            unless_answered.pop_all()
        return peer, response


class Updates(contextlib.ExitStack):
    """An owner's event stream. `stop` may be called from another thread than the one that reads."""

    def __init__(self, peer: socket.socket, response: http.client.HTTPResponse) -> None:
        super().__init__()
        self._peer = self.enter_context(peer)
        self._response = self.enter_context(response)

    def __iter__(self) -> Iterator[Update]:
        with _faults(), contextlib.suppress(ConnectionError, http.client.IncompleteRead):
            for line in self._response:
                if line.startswith(b"data:") and line.endswith(b"\n"):
                    yield msgspec.json.decode(line.removeprefix(b"data:"), type=Update)

    def stop(self) -> None:
        with contextlib.suppress(OSError):
            self._peer.shutdown(socket.SHUT_RDWR)


def _subscriptions_to(changes: Sequence[str]) -> str:
    return f"/v1/subscriptions?{urlencode({'change': changes}, doseq=True)}"


@contextlib.contextmanager
def _faults() -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, ConnectionError, http.client.IncompleteRead):
        message = "No owner is serving this project. Start one, with the serve extra installed: flow run --stay"
        raise RefusedError("owner_not_running", message) from None
    except (TimeoutError, BlockingIOError):
        raise RefusedError("owner_not_answering", "The owner does not answer. It may be suspended.") from None
    except PermissionError:
        raise RefusedError("not_authorized", "The owner's socket belongs to another user.") from None
    except (msgspec.DecodeError, http.client.HTTPException):
        message = "The owner's answer is not understood. Restart it with this version of flow."
        raise RefusedError("unsupported_owner", message) from None
    except UnicodeError:
        raise UsageError("A name or an argument is not valid text", "Type it again.") from None
