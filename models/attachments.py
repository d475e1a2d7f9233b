from typing import Any
from uuid import UUID

from tortoise import fields

from antiphon.models.base import Row
from antiphon.models.conversations import Conversation


class Attachment(Row):
    """Never changes. Drafts and messages of its conversation list it by id."""

    conversation: fields.ForeignKeyRelation[Conversation] = fields.ForeignKeyField("antiphon.Conversation")
    conversation_id: UUID
    identity = fields.CharField(64)
    """The same for two attachments of the same thing."""
    kind = fields.CharField(32)
    label = fields.TextField()
    data: fields.Field[dict[str, Any]] = fields.JSONField(default=dict)

    class Meta:
        table = "attachment"
        unique_together = (("conversation", "identity"),)
