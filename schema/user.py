from typing import Self
from uuid import UUID

import strawberry

from antiphon.engine.history import unread_count
from antiphon.models import accounts
from antiphon.schema.context import Context, Info
from antiphon.schema.describe import column, field, object_type
from antiphon.schema.node import Node


@object_type
class User(Node):
    """The account that the token belongs to."""

    prefix = "user"
    row: strawberry.Private[accounts.User]
    name: str = column("Unique on this server. Others add you to a project by it.")

    @field
    async def unread_count(self, info: Info) -> int:
        """How many conversations are unread, not counting archived ones."""
        await info.context.inbox_sequence()
        return await unread_count(self.row)

    @classmethod
    async def find(cls, context: Context, row_id: UUID) -> Self | None:
        return cls(row=context.viewer) if row_id == context.viewer.id else None
