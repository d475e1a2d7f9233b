from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from starlette.websockets import WebSocket

from antiphon.engine.accounts.users import TOKEN_PREFIX, Credential
from antiphon.engine.engine import Engine
from antiphon.server.sso import IdentityProvider


@dataclass(eq=False, slots=True)
class Caller:
    """Who is behind one HTTP request or one WebSocket."""

    credential: Credential | None = None
    websocket: WebSocket | None = None
    connection_params: dict[str, Any] | None = None
    """Strawberry puts the payload of `connection_init` here."""


class Authenticator:
    def __init__(self, engine: Engine) -> None:
        self._accounts = engine.accounts
        self._provider = (
            IdentityProvider(engine.settings.sso, engine.accounts) if engine.settings.sso else None
        )
        self._streaming: dict[Caller, Callable[[], object]] = {}

    async def identify(self, authorization: object) -> Credential | None:
        if not isinstance(authorization, str):
            return None
        scheme, _, token = authorization.strip().partition(" ")
        token = token.strip()
        if scheme.lower() != "bearer" or not token.isascii():
            return None
        if self._provider and not token.startswith(TOKEN_PREFIX):
            return await self._provider.identify(token)
        return await self._accounts.authenticate(token)

    def watch(self, caller: Caller, end: Callable[[], object]) -> None:
        """Call `end` if the caller's token expires or is revoked, until `unwatch`."""
        self._streaming[caller] = end

    def unwatch(self, caller: Caller) -> None:
        self._streaming.pop(caller, None)

    async def end_lapsed(self) -> None:
        """By polling, since the command line revokes tokens from another process."""
        credentials = {caller: caller.credential for caller in self._streaming if caller.credential}
        lapsed = {id(credential) for credential in await self._accounts.lapsed(credentials.values())}
        for caller, credential in credentials.items():
            if id(credential) in lapsed and (end := self._streaming.pop(caller, None)):
                caller.credential = None
                end()

    def end_http_streams(self) -> None:
        """For shutdown. Uvicorn closes WebSockets itself, but would wait for these."""
        for caller, end in list(self._streaming.items()):
            if caller.websocket is None:
                end()
