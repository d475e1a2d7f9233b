"""The hot path: rows by equal columns. Tortoise takes longer to write such a query than to run it."""

from functools import cache
from typing import Any, TypeVar

from tortoise import Model

from antiphon.engine.storage.orm import current_client, table_of

M = TypeVar("M", bound=Model)


async def find_all(table: type[M], *, lock: bool = False, **equal: Any) -> list[M]:
    """In no order. None of the values may be None."""
    client = current_client()
    fields = table_of(table).fields_map
    rows: list[M] = await client.executor_class(table, client).execute_select(
        _select(table, tuple(equal), lock, client.capabilities.dialect),
        [fields[name].to_db_value(value, table) for name, value in equal.items()],
    )
    return rows


async def find(table: type[M], *, lock: bool = False, **equal: Any) -> M | None:
    return next(iter(await find_all(table, lock=lock, **equal)), None)


@cache
def _select(table: type[Model], names: tuple[str, ...], lock: bool, dialect: str) -> str:
    is_postgres = dialect == "postgres"
    columns = ", ".join(f'"{column}"' for column in sorted(table_of(table).db_fields))
    mark = "$" if is_postgres else "?"
    where = " AND ".join(f'"{name}" = {mark}{number}' for number, name in enumerate(names, 1))
    locking = " FOR NO KEY UPDATE" if lock and is_postgres else ""
    return f'SELECT {columns} FROM "{table_of(table).db_table}" WHERE {where}{locking}'
