"""Which memories a prompt holds, and where.

A memory goes with the first message that it is recalled for, and is kept on that item. Later requests repeat
it in the same place, so each starts as the last one did. An edited memory is sent again with a later message.
Only a memory that was deleted, or that the conversation may no longer read, is taken out.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from antiphon.agent.framing import framed
from antiphon.agent.window import cut_middle
from antiphon.engine.accounts import access
from antiphon.engine.core.change import Change
from antiphon.engine.core.payloads import Pairs, SummaryData, UserMessageData, payload_of, save_payload
from antiphon.engine.projects.memories import recall
from antiphon.engine.turns.claim import Claim
from antiphon.models.memories import Memory
from antiphon.models.transcript import Item, ItemKind

MEMORY_TOKENS = 4_000


class Recalled(NamedTuple):
    id: str
    name: str
    text: str


def memory_budget(window: int) -> int:
    return min(window // 10, MEMORY_TOKENS)


def frame_memory(memory: Memory, tokens: int) -> str:
    scope = "project" if memory.project_id else "personal"
    text = cut_middle(memory.text, tokens)
    return framed("memory", text, name=memory.name, scope=scope, description=memory.description)


class RecalledMemories:
    """Those of one attempt at a turn."""

    def __init__(self, claim: Claim) -> None:
        self._claim = claim
        self._forgotten: set[str] = set()
        self.relevant: list[Recalled] = []
        """Those that bear on the turn's message and are in its prompt, the most relevant first."""

    async def recall(self, message: Item, items: Sequence[Item], budget: int) -> None:
        """`items` are all that the prompt holds, in order.

        Memories are added only to a message not yet answered.
        """
        conversation = self._claim.conversation
        found = await recall(conversation, message.text, budget, all_if_room=True)
        wanted = [Recalled(str(memory.id), memory.name, frame_memory(memory, budget)) for memory in found]
        sent = _latest_texts(items)
        if unconfirmed := sent.keys() - {memory.id for memory in wanted}:
            still_there = await access.memories_for(conversation).filter(id__in=unconfirmed).values_list("id")
            self._forgotten = unconfirmed - {str(memory_id) for (memory_id,) in still_there}
        new = [(memory.id, memory.text) for memory in wanted if sent.get(memory.id) != memory.text]
        if new and (last := items[-1]).kind is ItemKind.USER_MESSAGE:

            async def save(_: Change) -> None:
                data = UserMessageData.of(last)
                await save_payload(last, replace(data, memories=[*data.memories, *new]))

            await self._claim.write(save)
            sent.update(new)
        self.relevant = [memory for memory in wanted if memory.id in sent]

    def text_before(self, item: Item) -> str:
        return "".join(
            f"{text}\n\n" for memory_id, text in _held_by(item) if memory_id not in self._forgotten
        )

    def missing_from(self, items: Sequence[Item]) -> Pairs:
        """What a summary must carry on, if only these items stay beside it."""
        sent = _latest_texts(items)
        return tuple((memory.id, memory.text) for memory in self.relevant if memory.id not in sent)


def _held_by(item: Item) -> Pairs:
    data = payload_of(item) if item.kind in (ItemKind.USER_MESSAGE, ItemKind.SUMMARY) else None
    return data.memories if isinstance(data, UserMessageData | SummaryData) else ()


def _latest_texts(items: Sequence[Item]) -> dict[str, str]:
    return {memory_id: text for item in items for memory_id, text in _held_by(item)}
