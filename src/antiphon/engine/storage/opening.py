import pkgutil
import sqlite3
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from pathlib import Path

import asyncpg
from filelock import FileLock, Timeout
from tortoise import connections
from tortoise.migrations.executor import MigrationExecutor

from antiphon.engine.storage.database import APPS, CONNECTION, Database, StorageError
from antiphon.engine.storage.postgres import Postgres
from antiphon.engine.storage.sqlite import Sqlite
from antiphon.models import migrations
from antiphon.settings.loading import SetupError
from antiphon.settings.server import Settings


@asynccontextmanager
async def open_database(settings: Settings) -> AsyncIterator[Database]:
    """Connected, migrated, and bound to the current task."""
    async with AsyncExitStack() as stack:
        try:
            database = _choose(settings)
            await stack.enter_async_context(database.connected())
            stack.enter_context(database.bound())
            await _migrate(database)
        except (
            OSError,
            ValueError,
            sqlite3.Error,
            asyncpg.PostgresError,
            asyncpg.InterfaceError,
            StorageError,
        ) as error:
            where = sqlite_path(settings) or "PostgreSQL"
            raise SetupError(
                f"Cannot open the database ({where}): {error or type(error).__name__}"
            ) from error
        yield database


def sqlite_path(settings: Settings) -> Path | None:
    url = settings.database_url
    return Path(url.removeprefix("sqlite://")).absolute() if url.startswith("sqlite://") else None


@contextmanager
def sole_server(settings: Settings) -> Iterator[None]:
    """Keep a second server off a SQLite database, where it would not hear of this one's changes."""
    path = sqlite_path(settings)
    if path is None:
        yield
        return
    lock = FileLock(path.with_name(path.name + ".lock"), blocking=False, thread_local=False)
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire()
    except Timeout as error:
        raise SetupError(
            f"Another server is using {path.parent}. Stop it, or choose another --data-dir."
        ) from error
    except OSError as error:
        raise SetupError(f"Cannot use {path.parent} for data: {error.strerror}.") from error
    try:
        yield
    finally:
        lock.release()


def _choose(settings: Settings) -> Database:
    if path := sqlite_path(settings):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        return Sqlite(path)
    return Postgres(
        settings.database_url, connections=settings.database_connections, lease_seconds=settings.lease_seconds
    )


async def _migrate(database: Database) -> None:
    known = {module.name for module in pkgutil.iter_modules(migrations.__path__)}
    applied = set()
    if await database.has_table("tortoise_migrations"):
        applied = {row["name"] for row in await database.query("SELECT name FROM tortoise_migrations")}
    if newer := applied - known:
        raise SetupError(
            f"This database was written by a newer release (it has {max(newer)}), and was left untouched. "
            "Upgrade Antiphon, or restore a backup."
        )
    if known - applied:
        # One transaction holds the lock, the changes and the record of them, so a crash leaves none.
        async with database.exclusive():
            executor = MigrationExecutor(connections.get(CONNECTION), APPS)
            # It would probe for its table with a query that fails, which ends a PostgreSQL transaction.
            await executor.recorder.ensure_schema(executor._schema_editor(atomic=False))
            await executor.migrate()
