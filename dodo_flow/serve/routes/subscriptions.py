"""Callbacks. A callback runs a program, so the token is not enough to set or clear one."""

from typing import Annotated, Any

from litestar import Request, delete, get, put
from litestar.params import JSONBody, QueryParameter

from dodo_flow.ops.client.messages import MOST_CHANGES, Callback, Envelope
from dodo_flow.queue.state import Outcome
from dodo_flow.serve.callbacks import Callbacks
from dodo_flow.serve.guard import came_by_tcp, socket_only
from dodo_flow.serve.hub import Hub
from dodo_flow.serve.routes import Given

_Names = Annotated[list[str], QueryParameter(name="change", min_items=1, max_items=MOST_CHANGES)]


@put("/subscriptions", guards=[socket_only], sync_to_thread=True)
def subscribe(hub: Given[Hub], callbacks: Given[Callbacks], data: JSONBody[Callback]) -> Envelope:
    """Run a program once as each episode of these changes ends. Over the socket only."""
    callbacks.set(data)
    return _told(hub, callbacks, "subscribed", data.changes)


@get("/subscriptions", sync_to_thread=True)
def subscriptions(
    hub: Given[Hub], callbacks: Given[Callbacks], changes: _Names, request: Request[Any, Any, Any]
) -> Envelope:
    """The callbacks of these changes, and what has been delivered."""
    return _told(hub, callbacks, "observed", changes, with_argv=not came_by_tcp(request.scope))


@delete("/subscriptions", status_code=200, guards=[socket_only], sync_to_thread=True)
def unsubscribe(hub: Given[Hub], callbacks: Given[Callbacks], changes: _Names) -> Envelope:
    """Drop the callbacks of these changes. Over the socket only."""
    return _told(hub, callbacks, "cleared" if callbacks.clear(changes) else "unchanged", changes)


def _told(hub: Hub, callbacks: Callbacks, outcome: Outcome, changes: list[str], *, with_argv: bool = True) -> Envelope:
    changes = list(dict.fromkeys(changes))
    found = [callbacks.get(name, with_argv=with_argv) for name in changes]
    return Envelope(outcome=outcome, instance=hub.owner.instance, changes=changes, subscriptions=found)


handlers = [subscribe, subscriptions, unsubscribe]
