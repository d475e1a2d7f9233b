from collections.abc import Sequence
from uuid import UUID

import strawberry
from strawberry import ID

from antiphon.engine.attachments import AttachmentRequest
from antiphon.engine.ids import public_id, row_id
from antiphon.models import attachments
from antiphon.schema.context import Context
from antiphon.schema.describe import attribute, column, field, interface, one_of_input
from antiphon.schema.node import Stored


@interface
class Attachment(Stored):
    """Context on a message: an image, a run, a panel, a trace, an evaluation, or one of its examples."""

    row: strawberry.Private[attachments.Attachment]
    label: str = column("The text of its tag in a composer.")

    @field
    def id(self) -> ID:
        """Pass it as `attachmentId` to keep the attachment in a draft, or to send it."""
        return ID(public_id("attachment", self.row.id))


@one_of_input
class AttachmentInput:
    """Exactly one field."""

    attachment_id: strawberry.Maybe[ID] = attribute(
        "One of the viewer's attachments: in a draft, on a message, or just taken off either."
    )


def attachment_requests(inputs: Sequence[AttachmentInput]) -> list[AttachmentRequest]:
    return [
        {
            "attachment_id": row_id(
                "attachment",
                given.attachment_id.value if given.attachment_id else "",
                "attachments",
                str(index),
            )
        }
        for index, given in enumerate(inputs)
    ]


async def load_attachments(context: Context, attachment_ids: Sequence[str]) -> list[Attachment]:
    rows = await context.find_all(
        attachments.Attachment, [UUID(attachment_id) for attachment_id in attachment_ids]
    )
    return [Attachment(row=row) for row in rows]
