from uuid import UUID

from antiphon.engine.storage.finding import find_all
from antiphon.engine.store import Commit, Signal, Store
from antiphon.models.inbox import Notification
from antiphon.models.webhooks import Delivery, Webhook


async def post_to_webhooks(store: Store, commit: Commit, notification: Notification) -> None:
    """In the notification's own transaction, with its owner's row locked, so that none is missed."""
    receivers: list[UUID | None] = [
        webhook.id for webhook in await find_all(Webhook, owner_id=notification.owner_id)
    ]
    if store.settings.webhook.url:
        receivers.append(None)
    for webhook_id in receivers:
        await Delivery.create(webhook_id=webhook_id, notification_id=notification.id)
        commit.signals.add(Signal.DELIVERIES)
