from uuid import UUID

from tortoise import fields

from antiphon.models.accounts import User
from antiphon.models.base import Row


class Agent(Row):
    """The operator's if it has a key, else its owner's."""

    key = fields.CharField(255, null=True, unique=True)
    owner: fields.ForeignKeyNullableRelation[User] = fields.ForeignKeyField(
        "antiphon.User", null=True, db_index=True
    )
    owner_id: UUID | None
    name = fields.TextField()
    description = fields.TextField()
    prompt = fields.TextField()
    model = fields.TextField()
    tools: fields.Field[list[str] | None] = fields.JSONField(null=True)
    """None stands for every built-in tool."""
    is_retired = fields.BooleanField(default=False)

    class Meta:
        table = "agent"
