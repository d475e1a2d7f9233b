import importlib
import pkgutil

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from antiphon.engine.engine import Engine
from antiphon.server import routes
from antiphon.server.authentication import Authenticator
from antiphon.server.graphql.endpoint import Endpoint
from antiphon.server.graphql.operations import Operations
from antiphon.server.graphql.quotas import Quotas
from antiphon.server.metrics import Metrics
from antiphon.server.services import Services


class App:
    """The ASGI app of a running engine."""

    def __init__(self, engine: Engine) -> None:
        quotas = Quotas(engine.settings.limits)
        self.services = services = Services(engine, Authenticator(engine), quotas, Metrics(engine, quotas))
        self._graphql = Endpoint(engine, Operations(engine, quotas, services.metrics), services.authenticator)
        cors = Middleware(
            CORSMiddleware,
            allow_origins=engine.settings.allowed_origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            max_age=3600,
        )
        self._http = Starlette(
            routes=[Route("/graphql", self._graphql), *_other_routes()],
            middleware=[cors, Middleware(CodedErrors, services)],
        )
        self._http.state.services = services

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Sockets skip the middleware, whose layers would each add to every message and every idle socket.
        is_socket = scope["type"] == "websocket" and scope["path"] == "/graphql"
        with self.services.engine.store.database.bound():
            await (self._graphql if is_socket else self._http)(scope, receive, send)


class CodedErrors:
    def __init__(self, app: ASGIApp, services: Services) -> None:
        self._app = app
        self._services = services

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        has_started = False

        async def watched_send(message: Message) -> None:
            nonlocal has_started
            has_started = True
            await send(message)

        try:
            await self._app(scope, receive, watched_send)
        except ClientDisconnect:
            return
        except Exception as error:
            if has_started:
                raise
            await self._services.error_response(error)(scope, receive, send)


def _other_routes() -> list[BaseRoute]:
    modules = pkgutil.iter_modules(routes.__path__, f"{routes.__name__}.")
    return [route for module in modules for route in importlib.import_module(module.name).routes]
