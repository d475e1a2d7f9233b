"""One transaction's work on one locked conversation, and the events that it gives rise to."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from copy import copy
from typing import Any
from uuid import UUID

from antiphon.engine import events
from antiphon.engine.events import Batch, Event
from antiphon.engine.refusal import Refusal, not_found
from antiphon.engine.search.index import SearchIndex
from antiphon.engine.storage.finding import find, find_all
from antiphon.engine.store import Commit, Signal, Store
from antiphon.engine.text import excerpt, utf16_length
from antiphon.engine.transcript import open_texts
from antiphon.engine.webhooks.outbox import post_to_webhooks
from antiphon.models.accounts import User
from antiphon.models.base import now
from antiphon.models.conversations import Conversation, ConversationStatus
from antiphon.models.inbox import Notification, NotificationKind, Tombstone
from antiphon.models.transcript import Chunk, Item, ItemKind, ItemStatus, Turn

PREVIEW_CHARACTERS = 200
PINNED_RANK = 1 << 60
SEARCHABLE = (ItemKind.USER_MESSAGE, ItemKind.AGENT_MESSAGE)


class Change:
    def __init__(
        self, store: Store, commit: Commit, conversation: Conversation, *, is_by_attempt: bool = False
    ) -> None:
        self.store = store
        self.is_by_attempt = is_by_attempt
        self.commit = commit
        self.conversation = conversation
        self.index = SearchIndex(store.database)
        self._start = conversation.sequence
        self._fence = conversation.fence
        self._events: list[Event] = []
        self._notifications: list[Notification] = []
        self._turn: Turn | None = None
        self._is_touched = False
        self._is_deleted = False

    def touch(self) -> None:
        """Say that one of the conversation's own fields changed."""
        self._is_touched = True

    def set(self, **values: Any) -> None:
        """Set the conversation's own fields. Giving one the value that it has is no change."""
        for name, value in values.items():
            if getattr(self.conversation, name) != value:
                setattr(self.conversation, name, value)
                self.touch()

    def next_sequence(self) -> int:
        self.conversation.sequence += 1
        return int(self.conversation.sequence)

    async def latest_turn(self) -> Turn:
        if self._turn is None or self._turn.id != self.conversation.latest_turn_id:
            [self._turn] = await find_all(Turn, id=self.conversation.latest_turn_id)
        return self._turn

    async def save_turn(self, turn: Turn) -> None:
        turn.sequence = self.next_sequence()
        await turn.save()
        self._events.append(events.TurnChanged(turn.sequence, copy(turn)))
        if turn.id == self.conversation.latest_turn_id:
            self._turn = turn
            self.touch()  # The list shows `latestTurn`.

    async def add_item(self, kind: ItemKind, *, in_turn: bool = True, **values: Any) -> Item:
        conversation = self.conversation
        item = Item(
            conversation_id=conversation.id,
            turn_id=conversation.latest_turn_id if in_turn else None,
            position=conversation.item_count,
            kind=kind,
            **values,
        )
        conversation.item_count += 1
        await self._save_item(item)
        return item

    async def append_first_text(self, item: Item, text: str) -> int:
        """Returns the offset at which the item's text goes on."""
        sequence = self.next_sequence()
        await Chunk.create(
            item_id=item.id, conversation_id=item.conversation_id, sequence=sequence, start=0, text=text
        )
        self._events.append(events.TextAppended(sequence, item.id, 0, text))
        return utf16_length(text)

    async def close_item(self, item: Item, status: ItemStatus, text: str | None = None, **data: Any) -> None:
        """Store an open item whole. Without `text`, it keeps what was committed of it."""
        if text is None:
            text = (await open_texts([item.id]))[0] or ""
        await Chunk.filter(item_id=item.id).delete()
        item.status, item.text, item.data = status, text, item.data | data
        await self._save_item(item)

    async def _save_item(self, item: Item) -> None:
        item.sequence = self.next_sequence()
        await item.save()
        self._events.append(events.ItemChanged(item.sequence, copy(item)))
        if item.kind in SEARCHABLE and item.text:
            await self.index.add(self.conversation, item.id, item.text)

    def notify(self, kind: NotificationKind, text: str) -> None:
        conversation = self.conversation
        self._notifications.append(
            Notification(
                owner_id=conversation.owner_id,
                conversation_id=conversation.id,
                kind=kind,
                preview=excerpt(text, PREVIEW_CHARACTERS),
            )
        )
        self.touch()

    def mark_active(self) -> None:
        self.set(last_activity_at=now())

    async def delete(self) -> None:
        await self.index.remove_conversation(self.conversation.id)
        await self.conversation.delete()
        self.conversation.fence += 1
        self.commit.signals.add(Signal.DELETIONS)
        self._is_deleted = True

    async def finish(self) -> None:
        conversation = self.conversation
        is_unclaimed = conversation.status is ConversationStatus.RUNNING and not conversation.lease_until
        if (
            is_unclaimed
            and not self._is_deleted
            and not (self.store.runner and await self.store.runner.offer(self))
        ):
            self.commit.signals.add(Signal.TURNS)
        if self._is_deleted:
            await self._announce_deletion()
        elif self._is_touched:
            await self._announce_change()
        elif self._events or conversation.fence != self._fence:
            await conversation.save(update_fields=["sequence", "item_count", "fence", "lease_until"])
        if conversation.fence != self._fence:
            self.commit.fences[conversation.id] = conversation.fence
        if self._events:
            batch = Batch(self._start, conversation.sequence, self._events)
            self.commit.batches.append((conversation.id, batch))

    async def _announce_change(self) -> None:
        conversation = self.conversation
        conversation.changed_sequence = self.next_sequence()
        activity = round(conversation.last_activity_at.timestamp() * 1e6)
        conversation.rank = activity + PINNED_RANK * conversation.is_pinned
        if self._notifications:
            conversation.unread_sequence = conversation.sequence
        start = await self._take_inbox_sequences(1 + len(self._notifications))
        conversation.inbox_sequence = start + 1
        await conversation.save()
        self._events.append(events.ConversationChanged(conversation.sequence, conversation))
        inbox: list[Event] = [events.ConversationChanged(start + 1, conversation)]
        for sequence, notification in enumerate(self._notifications, start + 2):
            notification.sequence = sequence
            await notification.save()
            await post_to_webhooks(self.store, self.commit, notification)
            inbox.append(events.NotificationRaised(sequence, notification, conversation))
        self.commit.batches.append((conversation.owner_id, Batch(start, start + len(inbox), inbox)))

    async def _announce_deletion(self) -> None:
        conversation = self.conversation
        start = await self._take_inbox_sequences(1)
        await Tombstone.create(id=conversation.id, owner_id=conversation.owner_id, sequence=start + 1)
        self._events = [events.ConversationDeleted(self.next_sequence(), conversation.id)]
        inbox = [events.ConversationDeleted(start + 1, conversation.id)]
        self.commit.batches.append((conversation.owner_id, Batch(start, start + 1, inbox)))

    async def _take_inbox_sequences(self, count: int) -> int:
        """A counter on the user's row: unlike a database sequence, its numbers commit in order."""
        rows = await self.store.database.query(
            "UPDATE account SET inbox_sequence = inbox_sequence + $1 WHERE id = $2 RETURNING inbox_sequence",
            count,
            str(self.conversation.owner_id),
        )
        return int(rows[0]["inbox_sequence"]) - count


async def finish_all(changes: Sequence[Change]) -> None:
    """Users' rows are locked last, and in id order like the conversations before them."""
    for change in sorted(changes, key=lambda change: change.conversation.owner_id):
        await change.finish()


@asynccontextmanager
async def changing(
    store: Store, user: User, conversation_id: UUID, noun: str = "conversation"
) -> AsyncIterator[Change]:
    """Lock one of the user's conversations. `noun` is what they asked for, should it not be theirs."""
    async with refusing_with(user, conversation_id), store.transaction() as commit:
        conversation = await find(Conversation, lock=True, id=conversation_id, owner_id=user.id)
        if conversation is None:
            raise not_found(noun)
        change = Change(store, commit, conversation)
        yield change
        await change.finish()


@asynccontextmanager
async def refusing_with(user: User, conversation_id: UUID | None) -> AsyncIterator[None]:
    """Give a refusal the conversation as it is committed, so that the client can catch up."""
    try:
        yield
    except Refusal as refusal:
        if conversation_id and refusal.conversation is None:
            refusal.conversation = await Conversation.get_or_none(id=conversation_id, owner_id=user.id)
        raise


async def conversation_of(table: type[Any], row_id: UUID, noun: str) -> UUID:
    """Which conversation to lock for a turn, an item or a queued message. Read the row under that lock."""
    found = await table.filter(id=row_id).values_list("conversation_id", flat=True)
    if not found:
        raise not_found(noun)
    conversation_id: UUID = found[0]
    return conversation_id
