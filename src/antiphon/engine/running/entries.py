"""The transcript as a model reads it. There is no second history."""

from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import NamedTuple

from antiphon.agent.framing import framed
from antiphon.agent.prompt import AgentEntry, Called, Entry, Picture, Said, Thought, UserEntry
from antiphon.models.transcript import Item, ItemKind, ItemStatus

READ_BY_MODEL = (
    ItemKind.USER_MESSAGE,
    ItemKind.NOTICE,
    ItemKind.AGENT_MESSAGE,
    ItemKind.REASONING,
    ItemKind.TOOL_CALL,
)
INTERRUPTED = "[This call was interrupted before it finished. It may have had effects.]"
NEVER_RAN = "[This call was interrupted before it started. It had no effect.]"


class Placed(NamedTuple):
    last_position: int
    entry: Entry


def entries_of(items: Iterable[Item], pictures: Mapping[str, Picture]) -> list[Placed]:
    placed = []
    for _, group in groupby(items, key=lambda item: item.data.get("step", item.id)):
        members = list(group)
        first = members[0]
        entry = AgentEntry([*map(_part, members)]) if "step" in first.data else _user_entry(first, pictures)
        placed.append(Placed(members[-1].position, entry))
    return placed


def _user_entry(item: Item, pictures: Mapping[str, Picture]) -> UserEntry:
    if item.kind is ItemKind.NOTICE:
        return UserEntry(framed("notice", item.text))
    attached = [framed("attachment", text, label=label) for label, text in item.data.get("renderings", ())]
    shown = [pictures[attachment] for attachment in item.data["attachment_ids"] if attachment in pictures]
    return UserEntry("\n\n".join(filter(None, [*attached, item.text])), shown)


def _part(item: Item) -> Said | Thought | Called:
    data = item.data
    provider = data.get("provider", {})
    if item.kind is ItemKind.AGENT_MESSAGE:
        return Said(item.text, provider)
    if item.kind is ItemKind.REASONING:
        return Thought(item.text, provider)
    result = item.text or "(no output)"
    if item.status is ItemStatus.INTERRUPTED:
        result = f"{item.text}\n{INTERRUPTED}".lstrip() if data.get("is_started") else NEVER_RAN
    return Called(data["call_id"], data["name"], data["arguments"], result, provider)
