from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from typing import TypeVar
from uuid import UUID

from tortoise.exceptions import IntegrityError

from antiphon.engine.accounts import access
from antiphon.engine.conversations.attachments import Attachments
from antiphon.engine.conversations.destination import UNTITLED
from antiphon.engine.conversations.history import conversation_from
from antiphon.engine.conversations.locking import conversation_of, refusing_with
from antiphon.engine.conversations.receipts import ClientKey
from antiphon.engine.conversations.titles import set_title
from antiphon.engine.core.change import SEARCHABLE, Change
from antiphon.engine.core.line import Lane
from antiphon.engine.core.payloads import UserMessageData, WithAttachments, payload_of
from antiphon.engine.core.refusal import Code, Refusal, not_found
from antiphon.engine.core.store import Service, Store, command
from antiphon.engine.core.transcript import read_items, within_budget
from antiphon.engine.projects.agents import usable_agent
from antiphon.engine.storage.search_terms import index_terms_in_slices
from antiphon.models.accounts import User
from antiphon.models.attachments import Attachment
from antiphon.models.base import new_id, now
from antiphon.models.conversations import UNLISTED, Conversation, TitleSource
from antiphon.models.transcript import Item, ItemKind, Turn

Copied = TypeVar("Copied", Turn, Item)

_ITEMS_AT_A_TIME = 40
_CHARACTERS_AT_A_TIME = 200_000
_LONGEST_COPYING = timedelta(hours=1)


class Forks(Service):
    def __init__(self, store: Store, attachments: Attachments) -> None:
        super().__init__(store)
        self._attachments = attachments

    @command
    async def fork(
        self, user: User, turn_id: UUID, *, keep_turn: bool, client_key: str | None
    ) -> Conversation:
        """A copy of the thread up to a turn. It shares no row with the original, and has no grants.

        It is copied a few items at a time, so that others can write meanwhile, and is listed once whole.
        """
        key = ClientKey(user, client_key, "fork", turn_id, keep_turn)

        async def fork() -> Conversation:
            source = await access.find_visible(
                Conversation, user.id, await conversation_of(Turn, turn_id, "turn")
            )
            if source is None:
                raise not_found("turn")
            async with refusing_with(user, source.id):
                await usable_agent(user, source.agent_id)
                end, last_turn = await _end_of_copy(turn_id, keep_turn)
                async with self.store.transaction():
                    copy = await Conversation.create(
                        owner_id=user.id, agent_id=source.agent_id, title=UNTITLED, inbox_sequence=UNLISTED
                    )
                try:
                    while copy.item_count < end:
                        await self._copy_some(copy, source, end, last_turn)
                    return await self._list(user, copy, source.id, key)
                except (Refusal, IntegrityError):
                    await self._discard(copy)
                    raise

        return await key.once(fork, conversation_from)

    async def discard_abandoned(self) -> None:
        """The copies that a crash cut off."""
        for copy in await Conversation.filter(
            inbox_sequence=UNLISTED, created_at__lt=now() - _LONGEST_COPYING
        ):
            await self.store.shielded(self._discard(copy), Lane.BACKGROUND)

    async def _discard(self, copy: Conversation) -> None:
        async with self.store.transaction() as commit:
            change = Change(self.store, commit, copy)
            await self._attachments.release(change)
            await change.delete()

    async def _copy_some(self, copy: Conversation, source: Conversation, end: int, last_turn: Turn) -> None:
        """What lies before a turn's end never changes, so it is read without a lock."""
        span = range(copy.item_count, min(end, copy.item_count + _ITEMS_AT_A_TIME))
        [items] = await read_items([(source.id, span)])
        if len(items) < len(span):
            raise not_found("turn")
        items = within_budget(items, _CHARACTERS_AT_A_TIME)
        terms = [await index_terms_in_slices(item.text) if item.kind in SEARCHABLE else [] for item in items]
        starting = Turn.filter(id__in={item.turn_id for item in items}, position__gte=span.start)
        turns = [
            last_turn if turn.id == last_turn.id else turn for turn in await starting.order_by("position")
        ]
        async with self.store.transaction() as commit:
            if not await access.lock_conversation(source.owner_id, source.id):
                raise not_found("turn")
            change = Change(self.store, commit, copy)
            new_turns = {turn.id: _copy_row(change, turn) for turn in turns}
            items = [_copy_row(change, item) for item in items]
            for item in items:
                # A turn that is not among these began in the items before.
                item.turn_id = item.turn_id and (
                    new_turns[item.turn_id].id if item.turn_id in new_turns else copy.latest_turn_id
                )
                await self._adapt(change, item)
            for turn in new_turns.values():
                turn.update_from_dict({"rating": None, "comment": None, "rated_at": None})
                copy.latest_turn_id = turn.id
            await Turn.bulk_create(list(new_turns.values()))
            await Item.bulk_create(items)
            if said := {item.id: found for item, found in zip(items, terms, strict=True) if found}:
                await change.index.add_all(copy, said)
            copy.item_count += len(items)

    async def _adapt(self, change: Change, item: Item) -> None:
        if item.kind is ItemKind.SUMMARY:
            change.set(summary_id=item.id)
        data = payload_of(item)
        if isinstance(data, UserMessageData):
            data = replace(data, client_key=None, was_queued=False)
        if isinstance(data, WithAttachments):
            replace(data, attachment_ids=await self._copy_attachments(change, data.attachment_ids)).put_in(
                item
            )

    async def _list(self, user: User, copy: Conversation, source_id: UUID, key: ClientKey) -> Conversation:
        async with self.store.transaction() as commit:
            if (source := await access.find_visible(Conversation, user.id, source_id)) is None:
                raise not_found("turn")
            if source.project_id:
                await access.joined_project(user, source.project_id, lock=True)
            change = Change(self.store, commit, copy)
            change.set(project_id=source.project_id)
            change.mark_active()
            if copy.item_count:
                change.set(excerpt=source.excerpt)
                is_waiting = source.title_source is TitleSource.GENERATING
                await set_title(
                    change, source.title, TitleSource.EXCERPT if is_waiting else source.title_source
                )
            await key.record(copy.id)
            await change.finish()
        return copy

    async def _copy_attachments(self, change: Change, attachment_ids: Sequence[str]) -> Sequence[str]:
        if not attachment_ids:
            return attachment_ids
        rows = await Attachment.filter(id__in=attachment_ids)
        return await self._attachments.attach(
            change, sorted(rows, key=lambda row: attachment_ids.index(str(row.id)))
        )


async def _end_of_copy(turn_id: UUID, keep_turn: bool) -> tuple[int, Turn]:
    """With the turn as it is now, since a retry could start it again while it is being copied."""
    turn = await Turn.get_or_none(id=turn_id)
    last = await Item.filter(turn_id=turn_id).order_by("-position").only("position").first()
    again = await Turn.get_or_none(id=turn_id)
    if not (turn and last and again):
        raise not_found("turn")
    if keep_turn and (turn.is_active or again.ended_at != turn.ended_at):
        raise Refusal(
            Code.CONVERSATION_BUSY, "This turn is still active. Fork from before it, or when it ends."
        )
    return last.position + 1 if keep_turn else turn.position, turn


def _copy_row(change: Change, row: Copied) -> Copied:
    copy = row.clone(pk=new_id())
    copy.conversation_id = change.conversation.id
    copy.sequence = change.next_sequence()
    return copy
