"""The HTTP client that every SDK is given."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from contextvars import ContextVar
from typing import Any

import httpx2

CONNECT_SECONDS = 10


class ModelClient(httpx2.AsyncClient):
    def __init__(self, *, timeout_seconds: float, use_proxies: bool) -> None:
        super().__init__(
            timeout=httpx2.Timeout(timeout_seconds, connect=CONNECT_SECONDS),
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=100, keepalive_expiry=60),
            trust_env=use_proxies,
        )
        self.canned_stream: str | None = None
        """While set, the answer to every request, in place of the network's."""
        self._open_responses: ContextVar[AsyncExitStack] = ContextVar("open_responses")

    @asynccontextmanager
    async def closing_responses(self) -> AsyncIterator[None]:
        """Google's SDK leaves an abandoned response open, and the model would write on, for a fee."""
        async with AsyncExitStack() as responses:
            self._open_responses.set(responses)
            yield

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        if self.canned_stream is not None:
            headers = {"Content-Type": "text/event-stream"}
            return httpx2.Response(200, headers=headers, content=self.canned_stream, request=request)
        response = await super().send(request, **options)
        if options.get("stream"):
            self._open_responses.get().push_async_callback(response.aclose)
        return response
