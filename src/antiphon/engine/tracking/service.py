from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from antiphon.engine.store import Service
from antiphon.engine.tools.tool import Tool


class Tracking(Service):
    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        yield

    def tools(self) -> list[Tool]:
        return []
