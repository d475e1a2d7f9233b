"""What the model is given at each step, within its window.

What changes least comes first, so that providers' prompt caches hit: the agent's prompt, the project's
context, the summary, the transcript. Memories vary with the message, so they go with the latest one.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from antiphon.agent.framing import DATA_RULE, framed
from antiphon.agent.model import Model
from antiphon.agent.prompt import Entry, Prompt, ToolSpec, UserEntry
from antiphon.agent.summaries import summarise
from antiphon.agent.window import cut_middle, entry_tokens, estimate_tokens, fit_entry, tool_tokens
from antiphon.engine.attachments import Attachments
from antiphon.engine.change import Change
from antiphon.engine.memories import recall
from antiphon.engine.running.claim import Claim
from antiphon.engine.running.entries import READ_BY_MODEL, Placed, entries_of
from antiphon.engine.text import storable, storable_json
from antiphon.models.agents import Agent
from antiphon.models.memories import Memory
from antiphon.models.projects import Project
from antiphon.models.transcript import Item, ItemKind, Turn

REPLY_TOKENS = 16_000
MEMORY_TOKENS = 4_000
SUMMARY_TOKENS = 2_000
# Shares of the room for the transcript. The turn's message, the last entry and a summary always fit.
ENTRY_SHARE = 0.42
SUMMARY_SHARE = 0.12
KEPT_SHARE = 0.3


class Briefing:
    def __init__(
        self, claim: Claim, attachments: Attachments, agent: Agent, model: Model, turn: Turn
    ) -> None:
        self._claim = claim
        self._attachments = attachments
        self._agent = agent
        self._model = model
        self._turn = turn
        self._project: Project | None = None
        self._memories: list[Memory] | None = None
        self._summary: Item | None = None
        self.window = model.context_window
        self.tokens = 0
        """The estimated size of the last prompt."""

    def narrow(self) -> None:
        """The provider found the last prompt too long, whatever our estimate said."""
        self.window = min(self.window, self.tokens) * 3 // 4

    async def prompt(self, tools: Sequence[ToolSpec]) -> Prompt:
        conversation = self._claim.conversation
        self._project = (
            await Project.get_or_none(id=conversation.project_id) if conversation.project_id else None
        )
        self._summary = (
            await Item.get_or_none(id=conversation.summary_id) if conversation.summary_id else None
        )
        placed = await self._transcript()
        instructions = self._instructions()
        memories = await self._recalled(placed)
        fixed = estimate_tokens(instructions + memories) + tool_tokens(tools)
        room = max(self.window - min(self.window // 4, REPLY_TOKENS) - fixed, self.window // 8)
        placed = [Placed(position, fit_entry(entry, int(room * ENTRY_SHARE))) for position, entry in placed]
        if sum(map(entry_tokens, self._entries(placed, "", room))) > room:
            placed = await self._compact(placed, room)
        self.tokens = fixed + sum(map(entry_tokens, self._entries(placed, "", room)))
        return Prompt(instructions, self._entries(placed, memories, room), tools)

    def reading(self) -> dict[str, Any]:
        """What the last prompt held besides the transcript."""
        project = self._project
        return {
            "project": project
            and {"id": str(project.id), "name": project.name, "version": project.context_version},
            "memories": [{"id": str(memory.id), "name": memory.name} for memory in self._memories or ()],
            "summary": self._summary and self._summary.position,
        }

    @property
    def _covered(self) -> int:
        """The last position that the summary stands in for."""
        return int(self._summary.data["through"]) if self._summary else -1

    async def _transcript(self) -> list[Placed]:
        """All that no summary covers, and the turn's own message in any case."""
        readable = Item.filter(conversation_id=self._turn.conversation_id, kind__in=READ_BY_MODEL)
        items = await readable.filter(position__gt=self._covered).order_by("position")
        if self._turn.position <= self._covered:
            items[:0] = await readable.filter(position=self._turn.position)
        attached = [item for item in items if item.data.get("attachment_ids")]
        for item in attached:
            if "renderings" not in item.data:
                # Kept, so that later prompts repeat it byte for byte, and outlive its source.
                renderings = await self._attachments.render(
                    self._claim.conversation.owner_id, item.data["attachment_ids"]
                )
                item.data = item.data | {"renderings": storable_json(renderings)}
                await self._claim.write(partial(_save_data, item=item))
        attachment_ids = [attachment for item in attached for attachment in item.data["attachment_ids"]]
        return entries_of(items, await self._attachments.pictures(attachment_ids) if attached else {})

    def _instructions(self) -> str:
        parts = [cut_middle(self._agent.prompt, self.window // 6), DATA_RULE]
        if self._project:
            parts.append(
                framed(
                    "project", cut_middle(self._project.context, self.window // 6), name=self._project.name
                )
            )
        return "\n\n".join(filter(None, parts))

    async def _recalled(self, placed: list[Placed]) -> str:
        budget = min(self.window // 10, MEMORY_TOKENS)
        if self._memories is None:
            [message] = [entry for position, entry in placed if position == self._turn.position]
            assert isinstance(message, UserEntry)
            conversation = self._claim.conversation
            self._memories = await recall(
                conversation.owner_id, conversation.project_id, message.text, budget, all_if_room=True
            )
        return "".join(f"{frame_memory(memory, budget)}\n\n" for memory in self._memories)

    def _entries(self, placed: list[Placed], memories: str, room: int) -> list[Entry]:
        entries: list[Entry] = []
        if self._summary:
            entries.append(
                UserEntry(framed("summary", cut_middle(self._summary.text, _summary_tokens(room))))
            )
        for position, entry in placed:
            if position == self._turn.position and isinstance(entry, UserEntry):
                entry = replace(entry, text=memories + entry.text)
            entries.append(entry)
        return entries

    async def _compact(self, placed: list[Placed], room: int) -> list[Placed]:
        """Summarise all but the latest entries. An entry holds its tool calls' results, so none is split."""
        cut, kept = len(placed) - 1, entry_tokens(placed[-1].entry)
        while cut and (kept := kept + entry_tokens(placed[cut - 1].entry)) <= room * KEPT_SHARE:
            cut -= 1
        older = [entry for position, entry in placed[:cut] if position > self._covered]
        if not older:
            return placed
        earlier = self._summary.text if self._summary else ""
        text = await summarise(self._model, earlier, older, window=self.window, tokens=_summary_tokens(room))

        async def save(change: Change) -> Item:
            data = {"through": placed[cut - 1].last_position}
            summary = await change.add_item(ItemKind.SUMMARY, text=storable(text), data=data)
            change.set(summary_id=summary.id)
            return summary

        self._summary = await self._claim.write(save)
        return [entry for entry in placed[:cut] if entry.last_position == self._turn.position] + placed[cut:]


def frame_memory(memory: Memory, tokens: int) -> str:
    scope = "project" if memory.project_id else "personal"
    return framed(
        "memory",
        cut_middle(memory.text, tokens),
        name=memory.name,
        scope=scope,
        description=memory.description,
    )


def _summary_tokens(room: int) -> int:
    return min(int(room * SUMMARY_SHARE), SUMMARY_TOKENS)


async def _save_data(change: Change, item: Item) -> None:
    await item.save(update_fields=["data"])
