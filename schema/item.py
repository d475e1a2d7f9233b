from datetime import datetime
from functools import cache
from typing import ClassVar
from uuid import UUID

import strawberry

from antiphon.engine.accounts import access
from antiphon.engine.core.refusal import Vanished
from antiphon.engine.core.transcript import open_texts, read_items, size_of
from antiphon.models import transcript
from antiphon.models.transcript import ItemKind, ItemStatus
from antiphon.schema.context import Context, Info
from antiphon.schema.describe import attribute, column, describe_enum, field, interface, object_type
from antiphon.schema.node import Node, descendants
from antiphon.schema.paging import DEFAULT_PAGE, Connection, Cursors
from antiphon.schema.turn import Turn

describe_enum(
    ItemStatus,
    "Where an item that streams stands.",
    IN_PROGRESS="More text may come.",
    COMPLETED="It is whole.",
    INTERRUPTED="A stop, a failure or a restart cut it short. It keeps the text that it had.",
    FAILED="The tool ran into an error, which its text gives.",
)


@interface
class Item(Node):
    """One entry of a transcript."""

    prefix = "item"
    item_kind: ClassVar[ItemKind]
    row: strawberry.Private[transcript.Item]
    position: int = column("Its place in the transcript: later items have higher numbers.")
    created_at: datetime = column("When it entered the transcript.")

    @field
    async def turn(self, info: Info) -> Turn | None:
        """Null for a notice between turns."""
        row = await info.context.find(transcript.Turn, self.row.turn_id)
        return Turn(row=row) if row else None

    async def current_text(self, context: Context) -> str:
        text = await context.load(open_texts, self.row.id) if self.row.is_open else self.row.text
        if text is None:
            raise Vanished
        return text

    @classmethod
    async def find(cls, context: Context, row_id: UUID) -> "Item | None":
        row = await access.find_visible(transcript.Item, context.viewer.id, row_id)
        return item_of(row) if row else None


@object_type
class ItemConnection(Connection[Item]):
    """One page of a transcript."""

    sequence: int = attribute(
        "Where this page, and the conversation read with it, stand in `conversationEvents`."
    )


def item_of(row: transcript.Item) -> Item:
    return _types_by_kind()[row.kind](row=row)


async def read_page(
    context: Context, conversation_id: UUID, span: range, *, is_forward: bool
) -> list[transcript.Item]:
    """As much of the span as a page has room for, from its start or from its end."""
    positions, room = span if is_forward else span[::-1], context.engine.settings.limits.page_characters
    rows: list[transcript.Item] = []
    for start in range(0, len(positions), DEFAULT_PAGE):
        part = positions[start : start + DEFAULT_PAGE]
        for row in (await context.load(read_items, (conversation_id, range(min(part), max(part) + 1))))[
            :: part.step
        ]:
            if (room := room - size_of(row)) < 0 and rows:
                return rows[:: part.step]
            rows.append(row)
    return rows[:: positions.step]


def item_cursors(conversation_id: UUID) -> Cursors:
    return Cursors("items", conversation_id)


@cache
def _types_by_kind() -> dict[ItemKind, type[Item]]:
    return {
        item_type.item_kind: item_type for item_type in descendants(Item) if "item_kind" in vars(item_type)
    }
