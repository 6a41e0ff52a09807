"""Reading: the state, and the stream of what happens to it."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator
from typing import Any

import msgspec
from litestar import MediaType, Request, Response, get
from litestar.openapi import ResponseSpec
from litestar.response import Stream

from dodo_flow.ops.client.messages import State, Update
from dodo_flow.serve.hub import Hub
from dodo_flow.serve.listener import is_closing
from dodo_flow.serve.routes import Given

_EVENT_STREAM = "text/event-stream"
_LOOK_SECONDS = 0.25
_STATE_WAITS_SECONDS = 2
# A stream brings the rest as it is read. This only spares a view from drawing a small tree twice.
_STREAM_WAITS_SECONDS = 0.4
_SIGN_OF_LIFE_SECONDS = 15


@get("/state", responses={200: ResponseSpec(State, generate_examples=False, description="The state")})
async def state(hub: Given[Hub]) -> Response[bytes]:
    """The run, and each change with its phase, derived state, progress and cost."""
    await _first_look(hub, _STATE_WAITS_SECONDS)
    return Response(hub.encoded_state(), media_type=MediaType.JSON)


@get(
    "/events",
    responses={200: ResponseSpec(Update, generate_examples=False, description="Updates", media_type=_EVENT_STREAM)},
)
async def events(hub: Given[Hub], request: Request[Any, Any, Any]) -> Stream:
    """Server-sent events, each with one update as its data. The first is the whole state."""
    return Stream(_updates(hub, request), media_type=_EVENT_STREAM)


async def _first_look(hub: Hub, seconds: float) -> None:
    if not hub.has_looked.is_set():
        await asyncio.to_thread(hub.has_looked.wait, seconds)


async def _updates(hub: Hub, request: Request[Any, Any, Any]) -> AsyncIterator[bytes]:
    await _first_look(hub, _STREAM_WAITS_SECONDS)
    loop, news, last_sent = asyncio.get_running_loop(), asyncio.Event(), time.monotonic()
    with hub.stream(lambda: loop.call_soon_threadsafe(news.set)) as stream:
        while True:
            # Asked first, so that the owner's last words still go out.
            is_last = is_closing(request.scope)
            news.clear()
            updates = hub.take(stream)
            if updates or time.monotonic() - last_sent > _SIGN_OF_LIFE_SECONDS:
                yield b"".join(b"data: %b\n\n" % msgspec.json.encode(update) for update in updates) or b":\n\n"
                last_sent = time.monotonic()
            if is_last:
                return
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(news.wait(), _LOOK_SECONDS)


handlers = [state, events]
