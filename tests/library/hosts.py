"""A host app under a real ASGI server, in a thread."""

import asyncio
import socket
import threading
from contextlib import suppress

import httpx
import hypercorn.asyncio
import uvicorn

from tests.support.client import WAIT_SECONDS
from tests.support.servers import Server
from tests.support.waiting import eventually


async def by_login_token(request, token):
    return token.removeprefix("login-") if token and token.startswith("login-") else None


async def under_uvicorn(app, listener, stopping):
    server = uvicorn.Server(uvicorn.Config(app, lifespan="on", log_config=None, timeout_graceful_shutdown=5))
    serving = asyncio.create_task(server.serve([listener]))
    await asyncio.wait([serving, asyncio.create_task(stopping.wait())], return_when=asyncio.FIRST_COMPLETED)
    server.should_exit = True
    await serving


async def under_hypercorn(app, listener, stopping):
    config = hypercorn.Config.from_mapping(bind=[f"fd://{listener.detach()}"], errorlog=None)
    await hypercorn.asyncio.serve(app, config, shutdown_trigger=stopping.wait)


class HostThread(Server):
    def __init__(self, app, place, prefix="", run=under_uvicorn):
        super().__init__(place)
        self._app, self._prefix, self._run = app, prefix, run

    def start(self):
        listener = socket.create_server(("127.0.0.1", 0))
        self.root = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.url = self.root + self._prefix

        async def serve():
            self._loop, self._stopping = asyncio.get_running_loop(), asyncio.Event()
            with listener:
                await self._run(self._app, listener, self._stopping)

        def answers():
            assert self._thread.is_alive(), "The host did not start."
            with suppress(httpx.TransportError):
                return httpx.get(f"{self.url}/healthz", trust_env=False, verify=False)

        self._thread = threading.Thread(target=asyncio.run, args=[serve()], daemon=True)
        self._thread.start()
        eventually(answers)
        return self

    def stop(self):
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._stopping.set)
            self._thread.join(WAIT_SECONDS)
            assert not self._thread.is_alive(), "The host did not stop."

    def token(self, user):
        return f"login-{user}"
