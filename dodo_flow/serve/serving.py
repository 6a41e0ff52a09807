"""Serving an owner's API for as long as it holds the repository, and attaching to whichever owner there is."""

import os
import select
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from dodo_flow.base import extras
from dodo_flow.base.errors import UsageError
from dodo_flow.base.events import Event
from dodo_flow.graph.project import Project
from dodo_flow.ops.client.address import FOLDER_VARIABLE, is_socket_off, listening, socket_file
from dodo_flow.ops.client.connection import Client
from dodo_flow.ops.client.messages import RefusedError
from dodo_flow.ops.run import owner_of
from dodo_flow.queue.options import RunOptions
from dodo_flow.queue.owner import AlreadyOwnedError, Owner

_START_UP_SECONDS = 5


@contextmanager
def serving(owner: Owner, *, at_once: bool = False) -> Iterator[Client]:
    """Serve the owner's API. Unless `at_once`, the app waits for the first caller, so an unwatched run pays nothing."""
    extras.require("serve")
    if is_socket_off():
        raise UsageError(f"This needs the API's socket, and {FOLDER_VARIABLE} is off", "Set it to a folder instead.")
    file = socket_file(owner.project.require_repository())
    ours, theirs = socket.socketpair()
    with ours, theirs, listening(file) as listener:
        thread = threading.Thread(target=_serve_on_demand, args=[owner, listener, theirs, at_once], daemon=True)
        thread.start()
        try:
            yield Client(file)
        finally:
            ours.close()
            thread.join()


@contextmanager
def attached(project: Project, options: RunOptions | None = None) -> Iterator[tuple[Client, Owner | None]]:
    """Yield a client of the running owner. Where there is none, this process becomes an idle one, and yields it too.

    `options` apply only then, and leaving the block then ends whatever is under way.
    """
    client = Client(socket_file(project.require_repository()))
    deadline = time.monotonic() + _START_UP_SECONDS
    with ExitStack() as stack:
        while not _answers(client):
            extras.require("serve")
            try:
                owner = stack.enter_context(owner_of(project, options or RunOptions()))
            except AlreadyOwnedError:
                if time.monotonic() > deadline:
                    fix = "It runs another project of the repository, or without the serve extra. End it first."
                    raise UsageError("This repository has an owner that serves no API here", fix) from None
                time.sleep(0.1)  # It may be just starting, or ending.
                continue
            stack.enter_context(serving(owner))
            # Before the API closes, so that clients and callbacks hear how each change ended.
            stack.callback(owner.wait_until_idle)
            stack.callback(owner.force_stop)
            yield client, owner
            return
        yield client, None


@contextmanager
def private_file(file: Path, text: str) -> Iterator[Path]:
    """Keep `text` in a file that only this user can read, for the length of the block."""
    file.unlink(missing_ok=True)
    file.touch(0o600, exist_ok=False)
    try:
        file.write_text(text)
        yield file
    finally:
        file.unlink(missing_ok=True)


def _answers(client: Client) -> bool:
    try:
        with client.updates():  # Unlike the state, its headers do not wait for the changes to be read.
            pass
    except RefusedError as error:
        if error.envelope.outcome != "owner_not_running":
            raise
        return False
    return True


def _serve_on_demand(owner: Owner, listener: socket.socket, lifeline: socket.socket, at_once: bool) -> None:
    with listener:
        if not at_once and lifeline in select.select([listener, lifeline], [], [])[0]:
            return
        try:
            _serve(owner, listener, lifeline)
        except Exception as error:
            if os.environ.get("FLOW_DEBUG"):
                raise
            note = f"it cannot be served ({type(error).__name__}: {error}), and the run goes on without it"
            owner.tell(Event("note", "flow", "API", note))


def _serve(owner: Owner, listener: socket.socket, lifeline: socket.socket) -> None:
    from dodo_flow.serve.app import create_app
    from dodo_flow.serve.callbacks import Callbacks
    from dodo_flow.serve.hub import Hub
    from dodo_flow.serve.listener import served
    from dodo_flow.serve.loopback import Loopback
    from dodo_flow.serve.row_updater import RowUpdater

    hub, loopback = Hub(owner), Loopback()
    callbacks = Callbacks(hub)
    # The app is made first, so that a view can draw its rows while their files are still being read.
    app = create_app(hub, callbacks, loopback)
    with hub.following(), RowUpdater(hub).running(), callbacks.delivering(), closing(loopback), served(app, listener):
        lifeline.recv(1)
