"""Steering a run. An answer says that the owner took the command, and not that any work is done."""

from functools import partial

from litestar import Response, post
from litestar.params import JSONBody

from dodo_flow.ops.client.messages import Changes, Envelope, OneChange
from dodo_flow.queue.state import Reply
from dodo_flow.serve.answers import answer
from dodo_flow.serve.hub import Hub
from dodo_flow.serve.routes import Given

_command = partial(post, status_code=200, sync_to_thread=True)


@_command("/mark")
def mark(hub: Given[Hub], data: JSONBody[Changes]) -> Response[Envelope]:
    """Select these changes. Other marks stay, and nothing starts."""
    return _told(hub, hub.owner.mark(data.changes))


@_command("/unmark")
def unmark(hub: Given[Hub], data: JSONBody[Changes]) -> Response[Envelope]:
    """Take the mark off these changes. One that is under way goes on."""
    return _told(hub, hub.owner.unmark(data.changes))


@_command("/start")
def start(hub: Given[Hub]) -> Response[Envelope]:
    """Start each marked change that is idle or parked."""
    rows = hub.state().changes
    if busy := tuple(row.id for row in rows if row.marked and row.standing == "building" and row.phase == "idle"):
        return _told(hub, Reply("target_ineligible", f"'{busy[0]}' is being built. Wait for that, or stop it.", busy))
    return _told(hub, hub.owner.start())


@_command("/stop")
def stop(hub: Given[Hub]) -> Response[Envelope]:
    """Start no more calls. Those under way finish."""
    return _told(hub, hub.owner.stop())


@_command("/force-stop")
def force_stop(hub: Given[Hub]) -> Response[Envelope]:
    """End every agent and check now."""
    reply, built = hub.owner.force_stop(), hub.builds.stop_all()
    return _told(hub, Reply("accepted") if built else reply)


@_command("/force-stop-change")
def force_stop_change(hub: Given[Hub], data: JSONBody[OneChange]) -> Response[Envelope]:
    """Kill one change and unmark it. The answer comes once its processes are gone."""
    if hub.builds.is_running(data.change):
        hub.builds.stop(data.change)
        return _told(hub, Reply("accepted", changes=(data.change,)))
    return _told(hub, hub.owner.force_stop_change(data.change))


def _told(hub: Hub, reply: Reply) -> Response[Envelope]:
    instance, changes = hub.owner.instance, list(reply.changes)
    return answer(Envelope(outcome=reply.outcome, message=reply.message, instance=instance, changes=changes))


handlers = [mark, unmark, start, stop, force_stop, force_stop_change]
