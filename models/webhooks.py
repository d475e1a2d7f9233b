from enum import StrEnum, auto
from uuid import UUID

from tortoise import fields

from antiphon.models.accounts import User
from antiphon.models.base import Row
from antiphon.models.inbox import Notification


class Webhook(Row):
    owner: fields.ForeignKeyRelation[User] = fields.ForeignKeyField("antiphon.User", db_index=True)
    owner_id: UUID
    url = fields.TextField()
    secret = fields.TextField()

    class Meta:
        table = "webhook"


class DeliveryStatus(StrEnum):
    PENDING = auto()
    DELIVERED = auto()
    FAILED = auto()


class Delivery(Row):
    webhook: fields.ForeignKeyNullableRelation[Webhook] = fields.ForeignKeyField(
        "antiphon.Webhook", null=True, db_index=True
    )
    webhook_id: UUID | None
    """None for the operator's webhook."""
    notification: fields.ForeignKeyRelation[Notification] = fields.ForeignKeyField(
        "antiphon.Notification", db_index=True
    )
    notification_id: UUID
    status = fields.CharEnumField(DeliveryStatus, max_length=32, default=DeliveryStatus.PENDING)
    attempts = fields.IntField(default=0)
    due_at = fields.FloatField(default=0)
    """In seconds on the database's clock."""
    attempted_at = fields.DatetimeField(null=True)
    response_status = fields.IntField(null=True)
    error = fields.TextField(null=True)

    class Meta:
        table = "delivery"
        indexes = (("status", "due_at"),)
