"""What the reader of a share is shown of each item."""

from dataclasses import replace
from uuid import uuid5

from antiphon.engine.core.payloads import ResponsePartData, ToolCallData, UserMessageData, payload_of
from antiphon.models.shares import Share
from antiphon.models.transcript import Item, ItemStatus

MEMORY_TOOLS = ("save_memory", "forget_memory", "search_memories")


def strip_private(share: Share, item: Item) -> None:
    """Makes a copy of an item what it was when it was shared, without all that is the owner's alone."""
    if unfinished := share.unfinished.get(str(item.position)):
        item.update_from_dict(unfinished | {"status": ItemStatus.INTERRUPTED})
    data = payload_of(item)
    if isinstance(data, UserMessageData):
        data = UserMessageData(attachment_ids=data.attachment_ids, client_key=None, was_queued=False)
    if isinstance(data, ResponsePartData):
        data = replace(data, provider=None)
    if isinstance(data, ToolCallData) and data.name in MEMORY_TOOLS:
        data, item.text = replace(data, arguments="{}"), ""
    data.put_in(item)


def as_shared(share: Share, item: Item) -> Item:
    """It has an id of its own, so that a client's cache does not take it for the conversation's item."""
    shown = item.clone(pk=uuid5(share.id, str(item.position)))
    shown.turn_id = None
    strip_private(share, shown)
    return shown
