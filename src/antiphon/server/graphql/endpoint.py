"""`/graphql`, on every transport."""

from datetime import timedelta
from typing import Any, cast

import anyio
from starlette.requests import ClientDisconnect, Request
from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send
from starlette.websockets import WebSocket
from strawberry import UNSET
from strawberry.asgi import GraphQL
from strawberry.exceptions import ConnectionRejectionError
from strawberry.subscriptions import (
    GRAPHQL_SSE_PROTOCOL,
    GRAPHQL_TRANSPORT_WS_PROTOCOL,
    GRAPHQL_WS_PROTOCOL,
    MULTIPART_SUBSCRIPTION_PROTOCOL,
)

from antiphon.engine.engine import Engine
from antiphon.server.authentication import Authenticator, Caller
from antiphon.server.graphql import websocket
from antiphon.server.graphql.errors import Rejected, explain_exception
from antiphon.server.graphql.http import error_response, read_request, result_response
from antiphon.server.graphql.operations import Operations
from antiphon.server.playground import playground

KEEP_ALIVE_SECONDS = 10


class Endpoint(GraphQL[Caller, None]):
    websocket_adapter_class = websocket.Socket

    def __init__(self, engine: Engine, operations: Operations, authenticator: Authenticator) -> None:
        super().__init__(
            cast(Any, operations),
            keep_alive=True,
            keep_alive_interval=KEEP_ALIVE_SECONDS,
            subscription_protocols=(
                GRAPHQL_TRANSPORT_WS_PROTOCOL,
                GRAPHQL_WS_PROTOCOL,
                GRAPHQL_SSE_PROTOCOL,
                MULTIPART_SUBSCRIPTION_PROTOCOL,
            ),
            connection_init_wait_timeout=timedelta(seconds=engine.settings.limits.authentication_seconds),
            max_subscriptions_per_connection=None,
            allowed_origins=engine.settings.allowed_origins,
        )
        self._engine = engine
        self._operations = operations
        self._authenticator = authenticator

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            socket = WebSocket(scope, receive, send)
            caller = Caller(websocket=socket)
            try:
                await self.run(socket, context=caller)
            finally:
                self._authenticator.unwatch(caller)
            return
        request = Request(scope, receive)
        try:
            await self._serve(request, send)
        except ClientDisconnect:
            return

    async def on_ws_connect(self, context: Caller) -> Any:
        try:
            await websocket.authenticate(self._authenticator, context)
        except ConnectionRejectionError:
            raise
        except Exception as error:
            explained = explain_exception(error, self._engine.store.database)
            raise ConnectionRejectionError(dict(explained.formatted)) from error
        return UNSET

    async def _serve(self, request: Request, send: Send) -> None:
        if request.method == "GET" and not request.query_params.keys() & {"query", "extensions"}:
            return await playground()(request.scope, request.receive, send)
        try:
            data = await read_request(request, self._operations.documents, self._engine.settings.limits)
            caller = Caller(await self._authenticator.identify(request.headers.get("authorization")))
        except ClientDisconnect:
            raise
        except Exception as error:
            errors = (
                error.errors
                if isinstance(error, Rejected)
                else [explain_exception(error, self._engine.store.database)]
            )
            return await error_response(request, errors)(request.scope, request.receive, send)
        options = {
            "context_value": caller,
            "variable_values": data.variables,
            "operation_name": data.operation_name,
            "is_read_only": request.method == "GET",
        }
        transport = self._get_stream_transport_from_headers(request.headers)
        if transport is None:
            response = result_response(request, await self._operations.execute(data.query, **options))
            return await response(request.scope, request.receive, send)
        results = await self._operations.stream(data.query, **options)
        frames = self._stream_result(request, cast(Any, results), transport)()
        await self._stream(caller, StreamingResponse(frames, headers=transport.headers), request, send)
        await frames.aclose()
        return None

    async def _stream(
        self, caller: Caller, response: StreamingResponse, request: Request, send: Send
    ) -> None:
        """A stream that the server ends has no `complete` event, so its client reconnects."""
        with anyio.CancelScope() as scope:
            self._authenticator.watch(caller, scope.cancel)
            try:
                async with anyio.create_task_group() as group:
                    group.start_soon(_cancel_on_disconnect, response, request, group.cancel_scope)
                    await response.stream_response(send)
                    group.cancel_scope.cancel()
            finally:
                self._authenticator.unwatch(caller)
        if scope.cancel_called:
            with anyio.move_on_after(1):
                await send({"type": "http.response.body", "body": b""})


async def _cancel_on_disconnect(
    response: StreamingResponse, request: Request, scope: anyio.CancelScope
) -> None:
    await response.listen_for_disconnect(request.receive)
    scope.cancel()
