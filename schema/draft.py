import strawberry
from strawberry import ID

from antiphon.engine.core.ids import public_id
from antiphon.models import conversations
from antiphon.schema.attachment import Attachment, load_attachments
from antiphon.schema.context import Info
from antiphon.schema.describe import field, object_type


@object_type
class Draft:
    """The message being composed, the same on each of the user's devices. It may be empty."""

    conversation: strawberry.Private[conversations.Conversation]

    @field
    def id(self) -> ID:
        """The same for as long as its conversation lasts."""
        return ID(public_id("draft", self.conversation.id))

    @field
    def version(self) -> int:
        """Rises with every change to the draft."""
        return self.conversation.draft_version

    @field
    def text(self) -> str:
        """Plain text."""
        return self.conversation.draft_text

    @field
    async def attachments(self, info: Info) -> list[Attachment]:
        """The context that was added to it."""
        return await load_attachments(info.context, self.conversation.draft_attachment_ids)
