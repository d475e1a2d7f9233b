import base64
import secrets
from uuid import UUID

from antiphon.engine.refusal import Code, Refusal, not_found
from antiphon.engine.store import Service, Store, command, locked
from antiphon.engine.text import required
from antiphon.engine.webhooks.sending import Sender, Undeliverable
from antiphon.models.accounts import User
from antiphon.models.webhooks import Webhook
from antiphon.settings.webhooks import SECRET_PREFIX

URL_CHARACTERS = 2_000


class Webhooks(Service):
    def __init__(self, store: Store, sender: Sender) -> None:
        super().__init__(store)
        self._sender = sender

    @command
    async def create(self, user: User, url: str) -> Webhook:
        try:
            checked, _ = await self._sender.check(required(url.strip(), URL_CHARACTERS, "url"))
        except Undeliverable as error:
            raise Refusal(Code.INVALID, str(error), "url") from error
        secret = SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()
        async with self.store.transaction():
            self.check_room(await Webhook.filter(owner_id=user.id).count(), "webhooks")
            return await Webhook.create(owner_id=user.id, url=str(checked), secret=secret)

    @command
    async def delete(self, user: User, webhook_id: UUID) -> None:
        async with self.store.transaction():
            await locked(User.filter(id=user.id))  # A notification may be adding a delivery for it.
            if not await Webhook.filter(id=webhook_id, owner_id=user.id).delete():
                raise not_found("webhook", "webhookId")
