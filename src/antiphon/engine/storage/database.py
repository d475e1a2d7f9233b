import pkgutil
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager
from copy import copy
from typing import Any

from tortoise import connections
from tortoise.backends.base.client import BaseDBAsyncClient
from tortoise.connection import get_connection
from tortoise.context import TortoiseContext

from antiphon import models

CONNECTION = "default"
APPS: dict[str, dict[str, Any]] = {
    "antiphon": {
        "models": [
            module.name
            for module in pkgutil.iter_modules(models.__path__, "antiphon.models.")
            if not module.ispkg and module.name != "antiphon.models.base"
        ],
        "migrations": "antiphon.models.migrations",
    }
}


class StorageError(Exception):
    """The database cannot do its work for now. Nothing is wrong with the request."""


class StorageFull(StorageError):
    pass


class Database(ABC):
    """Inside `bound()` the ORM reads from this database, and inside `transaction()` it writes too."""

    dialect: str
    is_shared: bool
    """Whether several servers may use it at once."""

    def __init__(self) -> None:
        self._orm = TortoiseContext()

    @contextmanager
    def bound(self) -> Iterator[None]:
        # A TortoiseContext remembers one `with` at a time; its copies share the connections.
        with copy(self._orm):
            yield

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[None]:
        """Must not be cancelled: enter it from a command.

        Tortoise's own transactions keep their lock or connection when BEGIN fails, and on SQLite
        leave a failed COMMIT open for the next transaction to commit.
        """
        try:
            async with self._begin() as writer:
                token = connections.set(CONNECTION, writer)
                try:
                    yield
                finally:
                    connections.reset(token)
        except Exception as error:
            if outage := self._driver_outage(error):
                raise outage from error
            raise

    async def query(self, sql: str, *values: Any) -> Sequence[Any]:
        """Rows of SQL with `$1` placeholders."""
        return await get_connection(CONNECTION).execute_query_dict(self._placeholders(sql), list(values))

    async def query_by_values(self, sql: str, *values: Any) -> Sequence[Any]:
        """A read, outside any transaction, whose best plan depends on its values."""
        return await self.query(sql, *values)

    async def execute_many(self, sql: str, rows: list[list[Any]]) -> None:
        await get_connection(CONNECTION).execute_many(self._placeholders(sql), rows)

    async def ping(self) -> None:
        await self.query("SELECT 1")

    def _placeholders(self, sql: str) -> str:
        return sql

    async def _start_orm(self, engine: str, **credentials: Any) -> BaseDBAsyncClient:
        connection = {"engine": engine, "credentials": credentials}
        with self._orm:
            await self._orm.init({"connections": {CONNECTION: connection}, "apps": APPS})
            return get_connection(CONNECTION)

    @abstractmethod
    def connected(self) -> AbstractAsyncContextManager[None]: ...

    @abstractmethod
    def _begin(self) -> AbstractAsyncContextManager[BaseDBAsyncClient]: ...

    @abstractmethod
    def exclusive(self) -> AbstractAsyncContextManager[None]:
        """A transaction for changing tables, which one process at a time can be in."""

    @abstractmethod
    async def has_table(self, name: str) -> bool: ...

    @abstractmethod
    async def clock(self) -> float:
        """Seconds since the epoch, on the one clock that all nodes share."""

    def outage(self, error: BaseException) -> StorageError | None:
        """What to tell users, if the error means that the database is down or full."""
        return error if isinstance(error, StorageError) else self._driver_outage(error)

    @abstractmethod
    def _driver_outage(self, error: BaseException) -> StorageError | None: ...

    @abstractmethod
    async def broadcast(self, messages: Sequence[str]) -> None:
        """Tell the other nodes, once the current transaction commits."""

    @abstractmethod
    async def listen(self, on_message: Callable[[str], None], on_gap: Callable[[], None]) -> None:
        """Pass on other nodes' broadcasts. `on_gap` is called when some may have been missed."""

    @abstractmethod
    async def scrub(self) -> bool:
        """Take one short step in erasing what deleted rows left on disk; True when none is left."""
