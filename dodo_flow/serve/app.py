"""The owner's API as an ASGI app. Its routes are the modules of `routes/`."""

import importlib
import pkgutil
from collections.abc import Callable
from http import HTTPStatus
from typing import Annotated, Any

from litestar import Litestar, Request, Response, Router
from litestar.di import Provide
from litestar.exceptions import HTTPException
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import JsonRenderPlugin
from litestar.openapi.spec import Components, SecurityScheme
from litestar.params import HeaderParameter

from dodo_flow.base.errors import FlowError
from dodo_flow.ops.client.messages import Envelope, RefusedError, envelope_of
from dodo_flow.queue.outcomes import described
from dodo_flow.serve import routes
from dodo_flow.serve.answers import REFUSALS, answer
from dodo_flow.serve.callbacks import Callbacks
from dodo_flow.serve.hub import Hub
from dodo_flow.serve.loopback import Loopback

_LARGEST_BODY = 4 * 1024 * 1024
_Instance = Annotated[str | None, HeaderParameter(name="Flow-Instance", description="Any other owner refuses.")]


class _App(Litestar):
    @staticmethod
    def _get_default_plugins(plugins: list[Any]) -> list[Any]:
        """Leave out the plugins for pydantic and attrs. No route uses them, and they are a seventh of the start."""
        return plugins


def create_app(hub: Hub | None, callbacks: Callbacks | None, loopback: Loopback | None) -> Litestar:
    """The API's app. With None for each argument, the app can only describe itself."""

    def hub_of_that_owner(instance: _Instance = None) -> Any:
        if hub and instance and instance != hub.owner.instance:
            message = "That owner has ended, and its marks and subscriptions with it."
            raise RefusedError("owner_restarted", message, instance=hub.owner.instance)
        return hub

    modules = [
        importlib.import_module(f"{routes.__name__}.{each.name}") for each in pkgutil.iter_modules(routes.__path__)
    ]
    api = Router("/v1", route_handlers=[handler for module in modules for handler in getattr(module, "handlers", ())])
    for route in api.routes:
        for handler in getattr(route, "route_handlers", ()):
            handler.responses = REFUSALS | (handler.responses or {})
    given: dict[str, Callable[..., Any]] = {
        "hub": hub_of_that_owner,
        "callbacks": lambda: callbacks,
        "loopback": lambda: loopback,
    }
    return _App(
        [api, *(page for module in modules for page in getattr(module, "pages", ()))],
        dependencies={name: Provide(each, sync_to_thread=False) for name, each in given.items()},
        before_request=_options,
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


async def _options(request: Request[Any, Any, Any]) -> Response[None] | None:
    """Answer OPTIONS with all of a path's methods. Litestar's own answer names only the first that was registered."""
    if request.method != "OPTIONS":
        return None
    same = (route for route in request.app.routes if route.path_format == request.scope["path_template"])
    allowed = sorted({"OPTIONS", *(method for route in same for method in route.methods)})
    return Response(None, status_code=HTTPStatus.NO_CONTENT, headers={"Allow": ", ".join(allowed)})


def _refusal(_: Request[Any, Any, Any], error: Exception) -> Response[Envelope]:
    """The envelope for any failure of a request."""
    if isinstance(error, FlowError):
        return answer(envelope_of(error))
    if isinstance(error, HTTPException) and error.status_code < HTTPStatus.INTERNAL_SERVER_ERROR:
        faults = error.extra if isinstance(error.extra, list) else []
        message = "; ".join(f"{each.get('key', 'body')}: {each['message']}" for each in faults) or error.detail
        envelope = Envelope(outcome="usage_error", message=message)
        return Response(envelope, status_code=error.status_code, headers=error.headers)
    return Response(Envelope(outcome="failed", message=described(error)), status_code=HTTPStatus.INTERNAL_SERVER_ERROR)
