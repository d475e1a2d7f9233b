"""Uploaded images, from their upload until nothing uses them."""

import asyncio
from collections.abc import Collection
from dataclasses import asdict
from datetime import datetime, timedelta
from functools import partial
from uuid import UUID

from antiphon.agent.pictures import BadPicture, PictureTooLarge, PreparedPicture, prepare_picture
from antiphon.engine.accounts import access
from antiphon.engine.core.payloads import attachment_ids_of
from antiphon.engine.core.refusal import Code, Refusal, not_found
from antiphon.engine.core.store import Service, Store, command, locked
from antiphon.engine.core.text import NAME_CHARACTERS, excerpt, storable
from antiphon.engine.projects.tracking.attaching import new_attachment
from antiphon.models.accounts import User
from antiphon.models.attachments import Attachment, AttachmentKind, Image
from antiphon.models.base import now
from antiphon.models.conversations import Conversation, QueuedMessage
from antiphon.models.transcript import Item, ItemKind

_DECODED_AT_ONCE = 2
"""A decoded image can take a quarter of a gigabyte."""
_DELETED_AT_ONCE = 50


def image_attachment(image: Image) -> Attachment:
    size = {"width": image.width, "height": image.height}
    return new_attachment(AttachmentKind.IMAGE, image.name, size, image_id=image.id)


class Images(Service):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._decoding = asyncio.Semaphore(_DECODED_AT_ONCE)

    async def upload(self, user: User, content: bytes, name: str) -> Image:
        await self._check_unused(user)  # Before the work of decoding, and again under the lock.
        picture = await self.prepare(content)
        return await self._save(user, picture, storable(excerpt(name, NAME_CHARACTERS)) or "Image")

    async def prepare(self, content: bytes) -> PreparedPicture:
        settings = self.settings.images
        if len(content) > settings.max_bytes:
            raise Refusal(Code.LIMIT_REACHED, f"The image has more than {settings.max_bytes:,} bytes.")
        prepare = partial(
            prepare_picture, content, max_pixels=settings.max_pixels, max_side=settings.max_side
        )
        try:
            async with self._decoding:
                return await asyncio.to_thread(prepare)
        except BadPicture as error:
            raise Refusal(
                Code.LIMIT_REACHED if isinstance(error, PictureTooLarge) else Code.INVALID, str(error)
            ) from error

    async def _check_unused(self, user: User) -> None:
        most = self.settings.images.max_unused
        if await Image.filter(is_attached=False, owner_id=user.id).count() >= most:
            message = f"{most} of your uploads are unused. Attach them, or let them expire."
            raise Refusal(Code.LIMIT_REACHED, message)

    @command
    async def _save(self, user: User, picture: PreparedPicture, name: str) -> Image:
        async with self.store.transaction():
            await access.lock_user(user.id)
            await self._check_unused(user)
            return await Image.create(owner_id=user.id, name=name, **asdict(picture))

    async def attachment(self, user: User, image_id: UUID) -> Attachment:
        image = (
            await access.visible(Image, user.id)
            .only("id", "name", "width", "height")
            .get_or_none(id=image_id)
        )
        if image is None:
            raise not_found("image")
        return image_attachment(image)

    async def keep(self, image_ids: Collection[UUID]) -> None:
        """In the transaction that attaches them."""
        if len(await locked(Image.filter(id__in=image_ids)).only("id")) < len(image_ids):
            raise not_found("image", "attachments")
        await Image.filter(id__in=image_ids, is_attached=False).update(is_attached=True)

    async def detach(self, attachments: Collection[Attachment]) -> None:
        """Delete these attachments, and each of their images that no other has."""
        image_ids = {attachment.image_id for attachment in attachments}
        await locked(Image.filter(id__in=image_ids)).only("id")
        await Attachment.filter(id__in=[attachment.id for attachment in attachments]).delete()
        shared = {row.image_id for row in await Attachment.filter(image_id__in=image_ids).only("image_id")}
        await Image.filter(id__in=image_ids - shared).delete()

    async def expire(self) -> None:
        cutoff = now() - timedelta(hours=self.settings.images.keep_unused_hours)
        stale = Image.filter(is_attached=False, created_at__lt=cutoff).only("id").limit(_DELETED_AT_ONCE)
        while images := await stale.all():
            await self._delete_uploads([image.id for image in images])
        waiting = await Attachment.filter(may_expire=True).distinct().values_list("conversation_id")
        for (conversation_id,) in waiting:
            await self._expire_taken_off(conversation_id, cutoff)

    @command
    async def _delete_uploads(self, image_ids: list[UUID]) -> None:
        async with self.store.transaction():
            await locked(Image.filter(id__in=image_ids)).only("id")
            await Image.filter(id__in=image_ids, is_attached=False).delete()

    @command
    async def _expire_taken_off(self, conversation_id: UUID, cutoff: datetime) -> None:
        """An image taken off a draft or a queued message stays a while, so that the user can put it back."""
        async with self.store.transaction():
            if (conversation := await locked(Conversation.filter(id=conversation_id)).first()) is None:
                return
            attachments = await Attachment.filter(conversation_id=conversation_id, may_expire=True)
            queued = await QueuedMessage.filter(conversation_id=conversation_id).only("attachment_ids")
            waiting = {
                *conversation.draft_attachment_ids,
                *(id for row in queued for id in row.attachment_ids),
            }
            if all(str(each.id) in waiting for each in attachments):
                return
            holders = Item.filter(
                conversation_id=conversation_id, kind__in=[ItemKind.USER_MESSAGE, ItemKind.TOOL_CALL]
            )
            sent = {id for item in await holders.only("kind", "data") for id in attachment_ids_of(item)}
            kept = [each.id for each in attachments if str(each.id) in sent]
            await Attachment.filter(id__in=kept).update(may_expire=False)
            unused = [each for each in attachments if str(each.id) not in sent | waiting]
            await Attachment.filter(id__in=[each.id for each in unused if not each.unused_since]).update(
                unused_since=now()
            )
            await self.detach([each for each in unused if each.unused_since and each.unused_since < cutoff])
