from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, AbstractContextManager, asynccontextmanager
from typing import Any

from tortoise.backends.base.client import BaseDBAsyncClient

from antiphon.engine.storage import orm


class StorageError(Exception):
    """The database cannot do its work for now. Nothing is wrong with the request."""


class StorageFull(StorageError):
    pass


class Database(ABC):
    """Inside `bound()` the ORM reads from this database, and inside `transaction()` it writes too."""

    dialect: str
    is_shared: bool
    """Whether several servers may use it at once."""
    writers: int
    """How many transactions it takes at once."""

    _reader: BaseDBAsyncClient

    def bound(self) -> AbstractContextManager[None]:
        return orm.using(self._reader)

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[None]:
        """Must not be cancelled: enter it from a command.

        Tortoise's own transactions keep their lock or connection when BEGIN fails, and on SQLite
        leave a failed COMMIT open for the next transaction to commit.
        """
        try:
            async with self._begin() as writer:
                with orm.using(writer):
                    yield
        except Exception as error:
            if outage := self._driver_outage(error):
                raise outage from error
            raise

    async def query(self, sql: str, *values: Any) -> Sequence[Any]:
        """Rows of SQL with `$1` placeholders."""
        return await orm.current_client().execute_query_dict(self._placeholders(sql), list(values))

    async def query_by_values(self, sql: str, *values: Any) -> Sequence[Any]:
        """A read, outside any transaction, whose best plan depends on its values."""
        return await self.query(sql, *values)

    async def execute_many(self, sql: str, rows: list[list[Any]]) -> None:
        await orm.current_client().execute_many(self._placeholders(sql), rows)

    async def ping(self) -> None:
        await self.query("SELECT 1")

    def _placeholders(self, sql: str) -> str:
        return sql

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
