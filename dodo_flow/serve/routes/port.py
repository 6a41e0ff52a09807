"""Opening the TCP port, so that a browser can reach an owner that was started without one."""

from typing import Any

from litestar import Request, delete, put
from litestar.params import FromQuery, JSONBody

from dodo_flow.ops.client.messages import Address, Envelope, Port
from dodo_flow.serve.guard import socket_only
from dodo_flow.serve.loopback import Loopback
from dodo_flow.serve.routes import Given


@put("/port", guards=[socket_only], sync_to_thread=True)
def open_port(loopback: Given[Loopback], data: JSONBody[Port], request: Request[Any, Any, Any]) -> Address:
    """Also serve on 127.0.0.1, behind a token. Over the socket only."""
    return loopback.open(request.app, data.port, data.token)


@delete("/port", status_code=200, guards=[socket_only], sync_to_thread=True)
def close_port(loopback: Given[Loopback], holder: FromQuery[int | None] = None) -> Envelope:
    """Close the port, which ends its token. With `holder`, only if no other still holds it. Over the socket only."""
    return Envelope(outcome="cleared" if loopback.close(holder) else "unchanged")


handlers = [open_port, close_port]
