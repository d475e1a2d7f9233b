import asyncio
import sqlite3
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from pathlib import Path
from typing import Any

import aiosqlite
from tortoise.backends.base.client import BaseDBAsyncClient
from tortoise.backends.sqlite.client import SqliteClient
from tortoise.exceptions import OperationalError

from antiphon.engine.storage import orm
from antiphon.engine.storage.database import Database, StorageError, StorageFull
from antiphon.engine.storage.quick import (
    BUSY_MILLISECONDS,
    QuickReader,
    ReadConnection,
    WriteConnection,
    connect,
)

READERS = 4
CHECKPOINT_SECONDS = 0.5
WRITER_PRAGMAS = {
    "journal_mode": "WAL",
    "journal_size_limit": 2**23,
    "synchronous": "FULL",
    "secure_delete": "ON",
    "foreign_keys": "ON",
    "wal_autocheckpoint": 10_000,  # Only a fallback, since the writer waits for its own checkpoints.
}


class Readers(SqliteClient):
    """Read-only connections, so that no read waits for a write or for one slow search."""

    def __init__(self, **credentials: Any) -> None:
        super().__init__(**credentials)
        self.idle: asyncio.LifoQueue[aiosqlite.Connection] = asyncio.LifoQueue()

    @asynccontextmanager
    async def acquire_connection(self) -> AsyncIterator[aiosqlite.Connection]:  # type: ignore[override]
        connection = await self.idle.get()
        try:
            yield connection
        finally:
            self.idle.put_nowait(connection)


class Sqlite(Database):
    dialect = "sqlite"
    is_shared = False
    writers = 1

    def __init__(self, path: Path) -> None:
        self.path = path
        self._write_lock = asyncio.Lock()
        self._has_written = asyncio.Event()

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        readers = self._reader = Readers(file_path=str(self.path), connection_name=orm.CONNECTION)
        orm.load_models(readers)
        async with AsyncExitStack() as stack:
            direct = await asyncio.to_thread(connect, self.path, **WRITER_PRAGMAS)
            self._connection = WriteConnection(direct)
            await stack.enter_async_context(self._connection)
            self._writer = orm.SqliteWriter(readers, self._connection)
            quick = QuickReader(
                stack.enter_context(closing(connect(self.path, query_only="ON", busy_timeout=0)))
            )
            for _ in range(READERS):
                readers.idle.put_nowait(await stack.enter_async_context(ReadConnection(self.path, quick)))
            checkpointer = await stack.enter_async_context(aiosqlite.connect(self.path, timeout=0))
            checkpoints = asyncio.create_task(self._keep_checkpointing(checkpointer))
            try:
                yield
            finally:
                checkpoints.cancel()
                await asyncio.wait([checkpoints])

    async def _keep_checkpointing(self, connection: aiosqlite.Connection) -> None:
        """Copies the log into the database on a thread of its own, which holds up no write."""
        while await self._has_written.wait():
            await asyncio.sleep(CHECKPOINT_SECONDS)
            self._has_written.clear()
            with suppress(sqlite3.OperationalError):  # A full disk is reported by the writes that meet it.
                await connection.execute_fetchall("PRAGMA wal_checkpoint(PASSIVE)")

    @asynccontextmanager
    async def _begin(self) -> AsyncIterator[BaseDBAsyncClient]:
        async with self._write_lock:
            try:
                await self._connection.begin()
                yield self._writer
                await self._connection.commit()
                self._has_written.set()
            except BaseException:
                await self._connection.rollback()
                raise

    @asynccontextmanager
    async def exclusive(self) -> AsyncIterator[None]:
        # Altering a column rebuilds its table, and dropping the old one would cascade to its children.
        await self._connection.execute_fetchall("PRAGMA foreign_keys=OFF")
        try:
            async with self.transaction():
                yield
        finally:
            await self._connection.execute_fetchall("PRAGMA foreign_keys=ON")

    def _placeholders(self, sql: str) -> str:
        return sql.replace("$", "?")

    async def has_table(self, name: str) -> bool:
        return bool(await self.query("SELECT 1 FROM sqlite_master WHERE name = $1", name))

    async def clock(self) -> float:
        return time.time()

    def _driver_outage(self, error: BaseException) -> StorageError | None:
        cause = error.args[0] if isinstance(error, OperationalError) and error.args else error
        match getattr(cause, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
                return StorageFull(
                    "The server's disk is full or failing, so nothing was saved. Try again later."
                )
            case sqlite3.SQLITE_BUSY:
                return StorageError("Another program holds the server's database. Try again.")
        return None

    async def broadcast(self, messages: Sequence[str]) -> None:
        """There is no other node."""

    async def listen(self, on_message: Callable[[str], None], on_gap: Callable[[], None]) -> None:
        """There is no other node."""

    async def scrub(self) -> bool:
        async with self._write_lock:
            # The search index keeps deleted words until its segments are merged, and the log keeps old pages.
            before = self._connection.total_changes
            await self._connection.execute_fetchall(
                "INSERT INTO search_terms(search_terms, rank) VALUES ('merge', -200)"
            )
            if self._connection.total_changes - before >= 2:
                return False
            await self._connection.execute_fetchall("PRAGMA busy_timeout=50")
            try:
                [(is_busy, _, _)] = await self._connection.execute_fetchall("PRAGMA wal_checkpoint(TRUNCATE)")
            finally:
                await self._connection.execute_fetchall(f"PRAGMA busy_timeout={BUSY_MILLISECONDS}")
            return not is_busy
