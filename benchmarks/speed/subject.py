"""A server under measurement, in a process of its own."""

import asyncio
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
from websockets.asyncio.client import connect

from tests.support.postgres import free_port


class Subject:
    """Each kind gives `command()`, and `chat()`: an object with `send`, `texts` and `received_bytes`."""

    health_path = "/healthz"

    def __init__(self, model):
        self.model = model
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = None
        self._sockets = []

    async def __aenter__(self):
        self._scratch = tempfile.TemporaryDirectory(prefix="antiphon-benchmark-")
        self.directory = Path(self._scratch.name)
        self.http = httpx.AsyncClient(
            base_url=self.url, timeout=300, limits=httpx.Limits(max_connections=None), trust_env=False
        )
        command = await asyncio.to_thread(self.command)
        log = self.directory / "log"
        with log.open("wb") as output:
            started = time.perf_counter()
            self.process = psutil.Popen(
                command, cwd=self.directory, env=self.environment, stdout=output, stderr=subprocess.STDOUT
            )
        while not await self._is_healthy():
            assert self.process.poll() is None, log.read_text()
            await asyncio.sleep(0.02)
        self.start_seconds = time.perf_counter() - started
        return self

    async def __aexit__(self, *_):
        for socket in self._sockets:
            socket.transport.abort()
        await self.http.aclose()
        self.process.kill()
        self.process.wait()
        self._scratch.cleanup()

    async def _is_healthy(self):
        with suppress(httpx.TransportError):
            return (await self.http.get(self.health_path)).is_success

    async def socket(self, path, **options):
        self._sockets.append(
            await connect(
                f"ws://127.0.0.1:{self.port}{path}",
                proxy=None,
                max_size=None,
                ping_interval=None,
                open_timeout=60,
                **options,
            )
        )
        return self._sockets[-1]

    def cpu_seconds(self):
        return sum(sum(each.cpu_times()[:2]) for each in (self.process, *self.process.children()))

    def memory_bytes(self):
        return self.process.memory_info().rss


def frame_bytes(message):
    """A WebSocket message from a server, with its header."""
    return len(message) + (2 if len(message) < 126 else 4)
