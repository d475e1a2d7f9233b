"""Storing one response of the model as it arrives."""

from functools import partial
from typing import Any

from antiphon.agent.model import Delta, Finished, ModelError, PartEnded
from antiphon.engine.change import Change
from antiphon.engine.running.claim import Claim
from antiphon.engine.running.ticker import OpenText, Ticker
from antiphon.engine.text import storable, storable_json
from antiphon.models.transcript import Item, ItemKind, ItemStatus, NoticeKind


class Response:
    """A part that has ended is closed together with the next write, which saves a transaction."""

    def __init__(self, claim: Claim, ticker: Ticker) -> None:
        self._claim = claim
        self._ticker = ticker
        self._step = claim.conversation.item_count
        """Shared by the items of one response, and by no others."""
        self._open: OpenText | None = None
        self._ending: PartEnded | None = None
        self._length = 0
        self.reply = ""
        """The text of the last message that was closed."""

    @property
    def has_started(self) -> bool:
        return self._length > 0

    async def add_text(self, delta: Delta) -> None:
        self._length += len(delta.text)
        if self._length > (limit := self._claim.limits.reply_characters):
            raise ModelError(f"The model's response passed the limit of {limit:,} characters.")
        if self._open and not self._ending:
            self._open.append(delta.text)
            return
        text = storable(delta.text)

        async def start_item(change: Change) -> Item:
            await self.close(change)
            item = await change.add_item(
                _kind(delta), status=ItemStatus.IN_PROGRESS, data={"step": self._step}
            )
            await change.append_first_text(item, text)
            return item

        self._open = OpenText(self._ticker, self._claim, await self._claim.write(start_item), text)

    async def end_part(self, ending: PartEnded) -> None:
        if self._open and not self._ending:
            self._ending = ending
        elif ending.provider:
            await self._claim.write(partial(self._add_wordless_part, ending=ending))

    async def _add_wordless_part(self, change: Change, ending: PartEnded) -> None:
        await self.close(change)
        await change.add_item(_kind(ending), data=self._data(provider=ending.provider))

    async def finish(self, change: Change, finished: Finished) -> list[Item]:
        """Returns the tool calls to run."""
        self._ending = self._ending or PartEnded(is_reasoning=False, provider={})
        await self.close(change)
        calls = []
        for request in finished.tool_requests:
            data = self._data(
                call_id=request.call_id,
                name=request.name,
                arguments=request.arguments,
                provider=request.provider,
            )
            calls.append(await change.add_item(ItemKind.TOOL_CALL, status=ItemStatus.IN_PROGRESS, data=data))
        if finished.is_cut_short and not calls:
            notice = {"kind": NoticeKind.REPLY_CUT_SHORT, "domains": []}
            await change.add_item(
                ItemKind.NOTICE, text="The reply ended at the model's limit on output.", data=notice
            )
        return calls

    async def close(self, change: Change) -> None:
        """Store the open part with all of its text, as INTERRUPTED if it never ended."""
        text, ending = self._open, self._ending
        self._open = self._ending = None
        if text is None:
            return
        status = ItemStatus.COMPLETED if ending else ItemStatus.INTERRUPTED
        await change.close_item(
            text.item, status, text.close(), **self._data(provider=ending.provider if ending else {})
        )
        if text.item.kind is ItemKind.AGENT_MESSAGE:
            self.reply = text.item.text

    def abandon(self) -> None:
        if self._open:
            self._open.close()

    def _data(self, **values: Any) -> dict[str, Any]:
        data: dict[str, Any] = storable_json(
            {"step": self._step, **values, "provider": dict(values["provider"])}
        )
        return data


def _kind(part: Delta | PartEnded) -> ItemKind:
    return ItemKind.REASONING if part.is_reasoning else ItemKind.AGENT_MESSAGE
