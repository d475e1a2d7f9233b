"""Context on drafts and messages."""

from collections.abc import Mapping, Sequence
from typing import Any
from uuid import UUID

from antiphon.agent.prompt import Picture
from antiphon.engine.change import Change
from antiphon.engine.refusal import Code, Refusal, not_found
from antiphon.engine.store import Service, Store
from antiphon.engine.tracking.service import Tracking
from antiphon.models.accounts import User
from antiphon.models.attachments import Attachment
from antiphon.models.base import new_id

AttachmentRequest = Mapping[str, Any]
"""What a client asked to attach, as JSON."""


class Attachments(Service):
    def __init__(self, store: Store, tracking: Tracking) -> None:
        super().__init__(store)
        self._tracking = tracking

    async def prepare(self, user: User, requests: Sequence[AttachmentRequest]) -> list[Attachment]:
        """Look the requests up. This can be slow, so it comes before the transaction."""
        self.check_count(len(requests))
        found = []
        for index, request in enumerate(requests):
            attachment = await Attachment.get_or_none(
                id=request["attachment_id"], conversation__owner_id=user.id
            )
            if attachment is None:
                raise not_found("attachment", "attachments", str(index))
            found.append(attachment)
        return found

    def check_count(self, count: int) -> None:
        if count > self.limits.attachments:
            message = f"A message takes at most {self.limits.attachments} attachments."
            raise Refusal(Code.LIMIT_REACHED, message, "attachments")

    async def attach(self, change: Change, prepared: Sequence[Attachment]) -> list[str]:
        """Give the conversation its own copy of each, and return their ids without repeats."""
        ids = []
        for attachment in prepared:
            own = await Attachment.get_or_none(
                conversation_id=change.conversation.id, identity=attachment.identity
            )
            if own is None:
                own = attachment.clone(pk=new_id())
                own.conversation_id = change.conversation.id
                await own.save()
            ids.append(str(own.id))
        return list(dict.fromkeys(ids))

    async def render(self, user_id: UUID, attachment_ids: Sequence[str]) -> list[tuple[str, str]]:
        """The label of each, and what a model reads of it."""
        rows = {str(row.id): row for row in await Attachment.filter(id__in=attachment_ids)}
        return [(rows[attachment_id].label, rows[attachment_id].kind) for attachment_id in attachment_ids]

    async def pictures(self, attachment_ids: Sequence[str]) -> dict[str, Picture]:
        """Those of the attachments that are images, by id."""
        return {}

    async def release(self, change: Change) -> None:
        """The conversation is about to be deleted, and its attachments with it."""

    async def expire(self) -> None:
        """Delete what nothing uses."""
