from uuid import UUID

from tortoise import Model, fields

from antiphon.models.base import Row


class User(Row):
    name = fields.CharField(255, unique=True)
    subject = fields.CharField(64, null=True, unique=True)
    """A digest of the issuer and `sub` of a user who signs in through an identity provider."""
    inbox_sequence = fields.BigIntField(default=0)
    inbox_floor = fields.BigIntField(default=0)
    """The highest inbox sequence that was pruned."""

    class Meta:
        table = "account"


class Token(Row):
    user: fields.ForeignKeyRelation[User] = fields.ForeignKeyField("antiphon.User", db_index=True)
    user_id: UUID
    digest = fields.CharField(64, unique=True)
    label = fields.TextField(default="")
    expires_at = fields.DatetimeField(null=True)

    class Meta:
        table = "token"


class ServerSecret(Model):
    """A key that all nodes share."""

    name = fields.CharField(64, primary_key=True)
    value = fields.CharField(255)

    class Meta:
        table = "server_secret"
