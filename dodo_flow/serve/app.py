"""The owner's API as an ASGI app. Its routes are the modules of `routes/`."""

import importlib
import pkgutil
from http import HTTPStatus
from typing import Any

from litestar import Litestar, Request, Response, Router
from litestar.di import Provide
from litestar.exceptions import HTTPException
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import JsonRenderPlugin
from litestar.openapi.spec import Components, SecurityScheme
from litestar.params import Parameter

from dodo_flow.base.errors import FlowError
from dodo_flow.ops.client_messages import Envelope, RefusedError, envelope_of
from dodo_flow.serve import routes
from dodo_flow.serve.answers import REFUSALS, answer
from dodo_flow.serve.callbacks import Callbacks
from dodo_flow.serve.hub import Hub
from dodo_flow.serve.loopback import Loopback

_LARGEST_BODY = 4 * 1024 * 1024


def create_app(hub: Hub | None, callbacks: Callbacks | None, loopback: Loopback | None) -> Litestar:
    """With None for each, the app can only describe itself."""

    async def refuse_another_owner(request: Request[Any, Any, Any]) -> None:
        if hub and request.headers.get("Flow-Instance", hub.owner.instance) != hub.owner.instance:
            message = "That owner has ended, and its marks and subscriptions with it."
            raise RefusedError("owner_restarted", message, instance=hub.owner.instance)

    modules = [
        importlib.import_module(f"{routes.__name__}.{each.name}") for each in pkgutil.iter_modules(routes.__path__)
    ]
    instance = Parameter(str | None, header="Flow-Instance", required=False, description="Refuse if not this owner.")
    api = Router(
        "/v1",
        route_handlers=[handler for module in modules for handler in getattr(module, "handlers", ())],
        parameters={"instance": instance},
    )
    for route in api.routes:
        for handler in getattr(route, "route_handlers", ()):
            handler.responses = REFUSALS | (handler.responses or {})
    given = {"hub": hub, "callbacks": callbacks, "loopback": loopback}
    return Litestar(
        [api, *(page for module in modules for page in getattr(module, "pages", ()))],
        dependencies={name: _provide(each) for name, each in given.items()},
        before_request=refuse_another_owner,
        exception_handlers={Exception: _refusal},
        request_max_body_size=_LARGEST_BODY,
        logging_config=None,
        openapi_config=OpenAPIConfig(
            "flow",
            "1",
            description="The API of a repository's owner. The token is asked for only over TCP.",
            path="/v1",
            render_plugins=[JsonRenderPlugin()],
            use_handler_docstrings=True,
            operation_id_creator=lambda handler, *_: handler.handler_name,
            components=Components(security_schemes={"token": SecurityScheme("http", scheme="bearer")}),
            security=[{}, {"token": []}],
        ),
    )


def openapi() -> dict[str, Any]:
    return create_app(None, None, None).openapi_schema.to_schema()


def _provide(value: object) -> Provide:
    return Provide(lambda: value, sync_to_thread=False)


def _refusal(_: Request[Any, Any, Any], error: Exception) -> Response[Envelope]:
    """Every failure is an envelope too."""
    if isinstance(error, FlowError):
        return answer(envelope_of(error))
    if isinstance(error, HTTPException) and error.status_code < HTTPStatus.INTERNAL_SERVER_ERROR:
        faults = error.extra if isinstance(error.extra, list) else []
        message = "; ".join(f"{each.get('key', 'body')}: {each['message']}" for each in faults) or error.detail
        envelope = Envelope(outcome="usage_error", message=message)
        return Response(envelope, status_code=error.status_code, headers=error.headers)
    bug = f"This is a bug in flow ({type(error).__name__}: {error}). Please report it."
    envelope = Envelope(outcome="failed", message=str(error) if isinstance(error, OSError) else bug)
    return Response(envelope, status_code=HTTPStatus.INTERNAL_SERVER_ERROR)
