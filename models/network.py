from uuid import UUID

from tortoise import fields

from antiphon.models.base import Row
from antiphon.models.conversations import Conversation


class Grant(Row):
    conversation: fields.ForeignKeyRelation[Conversation] = fields.ForeignKeyField(
        "antiphon.Conversation", db_index=True
    )
    conversation_id: UUID
    request_id = fields.UUIDField()
    domain = fields.CharField(255)
    revoked_at = fields.DatetimeField(null=True)

    class Meta:
        table = "network_grant"


class ConnectionRecord(Row):
    conversation: fields.ForeignKeyRelation[Conversation] = fields.ForeignKeyField("antiphon.Conversation")
    conversation_id: UUID
    position = fields.IntField()
    tool_call_id = fields.UUIDField()
    host = fields.CharField(255)
    port = fields.IntField()
    is_allowed = fields.BooleanField()
    reason = fields.TextField(null=True)

    class Meta:
        table = "connection_record"
        unique_together = (("conversation", "position"),)
