"""The hot path: rows by equal columns. Tortoise takes longer to write such a query than to run it."""

from functools import cache
from typing import Any, TypeVar

from tortoise import Model
from tortoise.connection import get_connection

from antiphon.engine.storage.database import CONNECTION

M = TypeVar("M", bound=Model)
ABOVE = "__gt"


async def find_all(table: type[M], *, lock: bool = False, **equal: Any) -> list[M]:
    """In no order. None of the values may be None. A name that ends in `__gt` is a lower bound."""
    return await _run(table, equal, lock=lock, at_most_one=False)


async def find(table: type[M], *, lock: bool = False, **equal: Any) -> M | None:
    """Any one of the rows."""
    return next(iter(await _run(table, equal, lock=lock, at_most_one=True)), None)


async def _run(table: type[M], equal: dict[str, Any], *, lock: bool, at_most_one: bool) -> list[M]:
    client = get_connection(CONNECTION)
    fields = table._meta.fields_map
    rows: list[M] = await client.executor_class(table, client).execute_select(
        _select(table, tuple(equal), lock, at_most_one, client.capabilities.dialect),
        [fields[name.removesuffix(ABOVE)].to_db_value(value, table) for name, value in equal.items()],
    )
    return rows


@cache
def _select(table: type[Model], names: tuple[str, ...], lock: bool, at_most_one: bool, dialect: str) -> str:
    is_postgres = dialect == "postgres"
    columns = ", ".join(f'"{column}"' for column in sorted(table._meta.db_fields))
    mark = "$" if is_postgres else "?"
    where = " AND ".join(
        f'"{name.removesuffix(ABOVE)}" {">" if name.endswith(ABOVE) else "="} {mark}{number}'
        for number, name in enumerate(names, 1)
    )
    limit = " LIMIT 1" if at_most_one else ""
    locking = " FOR NO KEY UPDATE" if lock and is_postgres else ""
    return f'SELECT {columns} FROM "{table._meta.db_table}" WHERE {where}{limit}{locking}'
