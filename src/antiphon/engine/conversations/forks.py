from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar
from uuid import UUID

from antiphon.engine.accounts import access
from antiphon.engine.conversations.attachments import Attachments
from antiphon.engine.conversations.destination import start_conversation
from antiphon.engine.conversations.history import conversation_from
from antiphon.engine.conversations.locking import conversation_of, refusing_with
from antiphon.engine.conversations.receipts import ClientKey
from antiphon.engine.conversations.titles import set_title
from antiphon.engine.core.change import SEARCHABLE, Change
from antiphon.engine.core.payloads import UserMessageData, WithAttachments, payload_of
from antiphon.engine.core.refusal import Code, Refusal, not_found
from antiphon.engine.core.store import Service, Store, command
from antiphon.models.accounts import User
from antiphon.models.attachments import Attachment
from antiphon.models.base import new_id
from antiphon.models.conversations import Conversation, TitleSource
from antiphon.models.transcript import Item, ItemKind, Turn

Copied = TypeVar("Copied", Turn, Item)


class Forks(Service):
    def __init__(self, store: Store, attachments: Attachments) -> None:
        super().__init__(store)
        self._attachments = attachments

    @command
    async def fork(
        self, user: User, turn_id: UUID, *, keep_turn: bool, client_key: str | None
    ) -> Conversation:
        """A copy of the thread up to a turn. It shares no row with the original, and has no grants."""
        key = ClientKey(user, client_key, "fork", turn_id, keep_turn)

        async def fork() -> Conversation:
            source_id = await conversation_of(Turn, turn_id, "turn")
            seen = await access.find_visible(Conversation, user.id, source_id)
            if seen is None:
                raise not_found("turn")
            async with refusing_with(user, source_id), self.store.transaction() as commit:
                change = await start_conversation(self.store, commit, user, seen.agent_id, seen.project_id)
                source = await access.lock_conversation(user.id, source_id)
                if source is None:
                    raise not_found("turn")
                await self._copy(change, source, await _end_of_copy(source, turn_id, keep_turn))
                await key.record(change.conversation.id)
                await change.finish()
            return change.conversation

        return await key.once(fork, conversation_from)

    async def _copy(self, change: Change, source: Conversation, end: int) -> None:
        kept = {"conversation_id": source.id, "position__lt": end}
        turns = {turn.id: _copy_row(change, turn) for turn in await Turn.filter(**kept).order_by("position")}
        items = [_copy_row(change, item) for item in await Item.filter(**kept).order_by("position")]
        for turn in turns.values():
            turn.update_from_dict({"rating": None, "comment": None, "rated_at": None})
            change.set(latest_turn_id=turn.id)
        for item in items:
            item.turn_id = item.turn_id and turns[item.turn_id].id
            if item.kind is ItemKind.SUMMARY:
                change.set(summary_id=item.id)
            data = payload_of(item)
            if isinstance(data, UserMessageData):
                data = replace(data, client_key=None, was_queued=False)
            if isinstance(data, WithAttachments):
                replace(
                    data, attachment_ids=await self._copy_attachments(change, data.attachment_ids)
                ).put_in(item)
        await Turn.bulk_create(list(turns.values()))
        await Item.bulk_create(items)
        said = {item.id: item.text for item in items if item.kind in SEARCHABLE and item.text}
        await change.index.add_all(change.conversation, said)
        if items:
            change.set(item_count=len(items), excerpt=source.excerpt)
            is_waiting = source.title_source is TitleSource.GENERATING
            await set_title(change, source.title, TitleSource.EXCERPT if is_waiting else source.title_source)

    async def _copy_attachments(self, change: Change, attachment_ids: Sequence[str]) -> Sequence[str]:
        if not attachment_ids:
            return attachment_ids
        rows = await Attachment.filter(id__in=attachment_ids)
        return await self._attachments.attach(
            change, sorted(rows, key=lambda row: attachment_ids.index(str(row.id)))
        )


async def _end_of_copy(source: Conversation, turn_id: UUID, keep_turn: bool) -> int:
    turn = await Turn.get(id=turn_id)
    if not keep_turn:
        return turn.position
    if turn.is_active:
        raise Refusal(
            Code.CONVERSATION_BUSY, "This turn is still active. Fork from before it, or when it ends."
        )
    last = await Item.filter(turn_id=turn_id).order_by("-position").first()
    assert last, "a turn starts with a message"
    return last.position + 1


def _copy_row(change: Change, row: Copied) -> Copied:
    copy = row.clone(pk=new_id())
    copy.conversation_id = change.conversation.id
    copy.sequence = change.next_sequence()
    return copy
