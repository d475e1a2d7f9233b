from typing import Any

from tortoise.migrations.operations import AlterField


class AddEnumValues(AlterField):
    """The column is plain text and needs no change. On SQLite, `AlterField` would copy the whole table."""

    async def database_forward(self, *args: Any, **kwargs: Any) -> None:
        pass

    async def database_backward(self, *args: Any, **kwargs: Any) -> None:
        pass
