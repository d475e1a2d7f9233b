"""What Strawberry's two WebSocket protocols need added: a token, and care with malformed messages."""

import asyncio
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing, suppress

from starlette.websockets import WebSocket, WebSocketDisconnect, WebSocketState
from strawberry.asgi import ASGIWebSocketAdapter
from strawberry.exceptions import ConnectionRejectionError
from strawberry.http.exceptions import WebSocketDisconnected

from antiphon.server.authentication import Authenticator, Caller
from antiphon.server.graphql.errors import unauthenticated

FORBIDDEN = 4403
MALFORMED = 4400
TRY_AGAIN_LATER = 1013


class Socket(ASGIWebSocketAdapter):
    """Strawberry's handlers index into whatever JSON arrives, and write to sockets that we have closed."""

    async def iter_json(self, *, ignore_parsing_errors: bool = False) -> AsyncGenerator[object, None]:
        async with aclosing(super().iter_json(ignore_parsing_errors=ignore_parsing_errors)) as messages:
            async for message in messages:
                if not _is_well_formed(message):
                    await close(self.ws, MALFORMED, "Malformed message")
                    return
                yield message

    async def send_json(self, message: Mapping[str, object]) -> None:
        if self.ws.application_state is WebSocketState.CONNECTED:
            # The handler learns that the client left from its next read.
            with suppress(WebSocketDisconnected, RuntimeError):
                await super().send_json(message)

    async def close(self, code: int, reason: str) -> None:
        await close(self.ws, code, reason)


async def close(websocket: WebSocket, code: int, reason: str) -> None:
    with suppress(RuntimeError, WebSocketDisconnect):  # Closed already.
        await websocket.close(code, reason.encode(errors="replace")[:120].decode(errors="ignore"))


def _is_well_formed(message: object) -> bool:
    if not isinstance(message, dict) or not isinstance(message.get("type"), str):
        return False
    if message["type"] in ("subscribe", "start"):
        payload = message.get("payload")
        return isinstance(message.get("id"), str | int) and isinstance(payload, dict) and "query" in payload
    return message["type"] not in ("complete", "stop") or isinstance(message.get("id"), str | int)


async def authenticate(authenticator: Authenticator, caller: Caller) -> None:
    websocket = caller.websocket
    assert websocket
    parameters, caller.connection_params = caller.connection_params or {}, None
    # Some clients nest their headers in the payload.
    nested = parameters.get("headers")
    given = {
        key.lower(): value
        for key, value in {**(nested if isinstance(nested, dict) else {}), **parameters}.items()
    }
    try:
        caller.credential = await authenticator.identify(
            given.get("authorization") or websocket.headers.get("authorization")
        )
    except Exception:
        await close(websocket, TRY_AGAIN_LATER, "Cannot check the token now")
        raise
    if caller.credential is None:
        if "graphql-transport-ws" not in websocket.scope["subprotocols"]:
            await websocket.send_json(
                {"type": "connection_error", "payload": unauthenticated().errors[0].formatted}
            )
        await close(websocket, FORBIDDEN, "Forbidden")
        raise ConnectionRejectionError
    closing: list[asyncio.Task[None]] = []
    authenticator.watch(
        caller, lambda: closing.append(asyncio.create_task(close(websocket, FORBIDDEN, "Forbidden")))
    )
