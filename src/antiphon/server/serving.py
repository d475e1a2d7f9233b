"""A whole server: its socket, database, models, sandbox, engine and app."""

import asyncio
import errno
import socket
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, closing
from pathlib import Path

import uvicorn

from antiphon.agent.model import Model, ModelError
from antiphon.agent.providers.opening import open_model
from antiphon.engine.accounts.users import Accounts
from antiphon.engine.core.links import Links
from antiphon.engine.core.store import Store
from antiphon.engine.core.workers import Tasks, keep_doing
from antiphon.engine.engine import Engine
from antiphon.engine.sandboxing import open_sandbox
from antiphon.engine.storage.opening import open_database, sole_server
from antiphon.sandbox.addresses import Resolver, system_resolver
from antiphon.server.app import App
from antiphon.settings.loading import CONFIG_FILE, SetupError
from antiphon.settings.server import Settings

GRACE_SECONDS = 3
KEEP_ALIVE_SECONDS = 75  # Longer than load balancers usually keep an idle connection.


class Server(uvicorn.Server):
    def __init__(self, app: App, listener: socket.socket) -> None:
        self.engine = app.services.engine
        self._authenticator = app.services.authenticator
        self._listener = listener
        super().__init__(
            uvicorn.Config(
                app,
                lifespan="off",
                log_config=None,
                access_log=False,  # A URL can hold a query's text, or a link's key.
                server_header=False,
                timeout_keep_alive=KEEP_ALIVE_SECONDS,
                timeout_graceful_shutdown=GRACE_SECONDS,
                ws_max_size=self.engine.settings.limits.body_bytes,
                ws_per_message_deflate=False,  # It costs more memory and CPU than small events repay.
            )
        )

    async def serve_until(self, stopping: asyncio.Event) -> None:
        store = self.engine.store
        watchers: Tasks[str] = Tasks(store)
        watchers.start(
            "tokens",
            keep_doing(
                store, self._authenticator.end_lapsed, every=store.settings.poll_seconds, wake=asyncio.Event()
            ),
        )
        self.config.load()
        self.lifespan = self.config.lifespan_class(self.config)
        await self.startup([self._listener])
        watchers.start("clock", self.main_loop())
        try:
            await stopping.wait()
        finally:
            await watchers.cancel()
            self._authenticator.end_http_streams()
            await self.shutdown([self._listener])


@asynccontextmanager
async def open_server(
    settings: Settings, *, config_file: Path = CONFIG_FILE, resolver: Resolver = system_resolver
) -> AsyncIterator[Server]:
    """Turns run while this is open. What can fail quickly is tried before a model is downloaded."""
    async with AsyncExitStack() as stack:
        stack.enter_context(sole_server(settings))
        listener = stack.enter_context(_listen(settings.host, settings.port))
        settings = settings.model_copy(update={"port": listener.getsockname()[1]})
        store = Store(await stack.enter_async_context(open_database(settings)), settings)
        stack.push_async_callback(store.drain)
        sandbox = stack.enter_context(closing(await open_sandbox(settings, config_file, resolver)))
        models = {key: await _open_model(stack, settings, key) for key in settings.all_models}
        links = Links(settings.base_url, await Accounts(store).server_secret("links"))
        engine = Engine(store, models, sandbox, links, resolver)
        await stack.enter_async_context(engine.working())
        yield Server(App(engine), listener)


async def _open_model(stack: AsyncExitStack, settings: Settings, key: str) -> Model:
    opening = open_model(
        settings.all_models[key], tick_seconds=settings.tick_seconds, cache_dir=settings.cache_dir
    )
    try:
        return await stack.enter_async_context(opening)
    except ModelError as error:
        raise SetupError(str(error)) from error


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise SetupError(
                f"Port {port} is in use. Stop what listens there, or choose another --port."
            ) from error
        raise SetupError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from error
