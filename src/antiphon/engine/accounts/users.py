import hashlib
import secrets
from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from tortoise.exceptions import IntegrityError

from antiphon.engine.core.change import Change, finish_all
from antiphon.engine.core.refusal import Code, Refusal, not_found
from antiphon.engine.core.store import Service, command, locked
from antiphon.engine.core.text import NAME_CHARACTERS, excerpt, storable, valid_name
from antiphon.models.accounts import ServerSecret, Token, User
from antiphon.models.base import now
from antiphon.models.conversations import Conversation
from antiphon.models.projects import Membership, Project

TOKEN_PREFIX = "ant_"


class Credential(NamedTuple):
    user: User
    token_id: UUID | None
    """None for an identity provider's token."""
    expires_at: datetime | None


def digest(secret: str) -> str:
    """Tokens are random and long, so a fast hash is enough."""
    return hashlib.sha256(storable(secret).encode()).hexdigest()


class Accounts(Service):
    async def authenticate(self, secret: str) -> Credential | None:
        token = await Token.filter(digest=digest(secret)).select_related("user").first()
        if token is None or (token.expires_at and token.expires_at <= now()):
            return None
        return Credential(token.user, token.id, token.expires_at)

    async def lapsed(self, credentials: Collection[Credential]) -> list[Credential]:
        """Those that have expired, were revoked, or whose user was deleted."""
        token_ids = {credential.token_id for credential in credentials if credential.token_id}
        user_ids = {credential.user.id for credential in credentials if not credential.token_id}
        alive: set[object] = set()
        for table, ids in ((Token, list(token_ids)), (User, list(user_ids))):
            for start in range(0, len(ids), 5_000):
                alive.update(
                    await table.filter(id__in=ids[start : start + 5_000]).values_list("id", flat=True)
                )
        moment = now()
        return [
            credential
            for credential in credentials
            if (credential.token_id or credential.user.id) not in alive
            or (credential.expires_at and credential.expires_at <= moment)
        ]

    @command
    async def create_token(
        self, user_name: str, *, label: str = "", expires_at: datetime | None = None
    ) -> str:
        """Makes the user if new. The token itself is not kept."""
        name = valid_name(user_name, "user")
        secret = TOKEN_PREFIX + secrets.token_hex(32)  # wandb refuses most keys that hold a dash.
        async with self.store.transaction():
            await User.bulk_create([User(name=name)], ignore_conflicts=True)
            user = await User.get(name=name)
            await Token.create(
                user_id=user.id, digest=digest(secret), label=storable(label), expires_at=expires_at
            )
        return secret

    @command
    async def revoke_token(self, token_id: UUID) -> None:
        async with self.store.transaction():
            if not await Token.filter(id=token_id).delete():
                raise not_found("token")

    async def named(self, name: str) -> User:
        """The user whom a host app vouches for, made if new."""
        if valid_name(name, "user") != name:
            # Tidying it could turn two of the host's users into one of ours.
            raise Refusal(Code.INVALID, "A user's name cannot have spaces at its ends or side by side.")
        return await User.get_or_none(name=name) or await self._add(name)

    @command
    async def _add(self, name: str) -> User:
        async with self.store.transaction():
            await User.bulk_create([User(name=name)], ignore_conflicts=True)
            return await User.get(name=name)

    async def signed_in(self, issuer: str, subject: str, name: str) -> User:
        """The user that an identity provider vouches for. They never take over another of the same name."""
        key = digest(f"{issuer}\n{subject}")
        return await User.get_or_none(subject=key) or await self._admit(
            key, excerpt(storable(name), NAME_CHARACTERS - 10)
        )

    @command
    async def _admit(self, subject: str, name: str) -> User:
        for candidate in (name, f"{name}-{subject[:8]}"):
            try:
                async with self.store.transaction():
                    return await User.create(name=candidate, subject=subject)
            except IntegrityError:
                if user := await User.get_or_none(subject=subject):
                    return user
        raise AssertionError("a name with the subject's digest is free")

    @command
    async def delete_user(self, user_name: str) -> None:
        """With all that is theirs. A project that has other members passes to the earliest of them."""
        async with self.store.transaction() as commit:
            user = await User.get_or_none(name=valid_name(user_name, "user"))
            if user is None:
                raise not_found("user")
            for project in await locked(Project.filter(owner_id=user.id)):
                others = Membership.filter(project_id=project.id).exclude(user_id=user.id)
                if heir := await others.order_by("id").first():
                    await Project.filter(id=project.id).update(owner_id=heir.user_id)
            changes = [
                Change(self.store, commit, row) for row in await locked(Conversation.filter(owner_id=user.id))
            ]
            for change in changes:
                await change.delete()
            await finish_all(changes)
            await user.delete()

    @command
    async def server_secret(self, name: str) -> bytes:
        """Made on first use, and the same on every node."""
        async with self.store.transaction():
            await ServerSecret.bulk_create(
                [ServerSecret(name=name, value=secrets.token_hex(32))], ignore_conflicts=True
            )
            return bytes.fromhex((await ServerSecret.get(name=name)).value)
