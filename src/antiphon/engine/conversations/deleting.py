from uuid import UUID

from antiphon.engine.accounts import access
from antiphon.engine.conversations.attachments import Attachments
from antiphon.engine.conversations.locking import changing
from antiphon.engine.core.announcements import DeletingConversation
from antiphon.engine.core.store import Store
from antiphon.engine.storage.search_index import ENTRIES_REMOVED_AT_ONCE
from antiphon.models.accounts import User
from antiphon.models.conversations import Conversation


async def delete_conversation(
    store: Store, attachments: Attachments, user: User, conversation_id: UUID
) -> None:
    """Inside a command. Its turn ends with it, and its workspace goes just after the commit."""
    conversation = await access.find_visible(Conversation, user.id, conversation_id)
    # Most of the work for a long one is in the search index. That goes first, in parts.
    is_long = conversation is not None and conversation.item_count > ENTRIES_REMOVED_AT_ONCE
    while is_long:
        async with changing(store, user, conversation_id) as change:
            is_long = await change.index.remove_some(conversation_id)
    async with changing(store, user, conversation_id) as change:
        await store.announcer.announce(DeletingConversation(change.conversation))
        await attachments.release(change)
        await change.delete()
