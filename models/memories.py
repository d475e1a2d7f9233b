from uuid import UUID

from tortoise import fields

from antiphon.models.accounts import User
from antiphon.models.base import Row, now
from antiphon.models.projects import Project


class Memory(Row):
    """Personal if it has an owner, else its project's."""

    owner: fields.ForeignKeyNullableRelation[User] = fields.ForeignKeyField("antiphon.User", null=True)
    owner_id: UUID | None
    project: fields.ForeignKeyNullableRelation[Project] = fields.ForeignKeyField(
        "antiphon.Project", null=True
    )
    project_id: UUID | None
    name = fields.CharField(255)
    description = fields.TextField()
    terms = fields.TextField()
    """Its distinct search terms, between spaces, so that ranking need not read the text."""
    tokens = fields.IntField()
    text = fields.TextField()
    version = fields.IntField(default=1, db_default=1)
    updated_at = fields.DatetimeField(default=now)

    class Meta:
        table = "memory"
        unique_together = (("owner", "name"), ("project", "name"))
