"""The web page's files, and its sessions. What is below /web is for that page alone, and no part of the API."""

from typing import Any

from litestar import MediaType, Request, Router, delete, get, post
from litestar.params import JSONBody
from litestar.static_files import create_static_files_router

from dodo_flow.serve.guard import socket_only
from dodo_flow.serve.web_page import FOLDER, index
from dodo_flow.serve.web_session import keys_of, new_key


@get("/", media_type=MediaType.HTML, include_in_schema=False, sync_to_thread=True)
def page() -> bytes:
    return index().read_bytes()


@post("/", status_code=200)
async def open_session(request: Request[Any, Any, Any]) -> dict[str, str]:
    return {"key": new_key(request.app)}


@delete("/", status_code=200)
async def close_session(request: Request[Any, Any, Any], data: JSONBody[dict[str, str]]) -> dict[str, str]:
    keys_of(request.app).discard(data.get("key", ""))
    return {}


pages = [
    page,
    create_static_files_router("/assets", [FOLDER / "assets"]),
    Router("/web/session", route_handlers=[open_session, close_session], guards=[socket_only], include_in_schema=False),
]
