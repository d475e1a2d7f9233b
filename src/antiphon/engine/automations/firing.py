"""Setting an automation off: one new conversation, or a record of why not."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from uuid import UUID

from antiphon.engine.accounts import digest
from antiphon.engine.attachments import Attachments
from antiphon.engine.automations.prompts import PROMPT_CHARACTERS, filled
from antiphon.engine.change import Change, finish_all
from antiphon.engine.destination import start_conversation
from antiphon.engine.messages import deliver, message_text
from antiphon.engine.refusal import Refusal, not_found
from antiphon.engine.store import Commit, Store, locked
from antiphon.engine.text import excerpt, storable
from antiphon.models.accounts import User
from antiphon.models.attachments import Attachment
from antiphon.models.automations import Automation, Firing, FiringStatus
from antiphon.models.base import now
from antiphon.models.projects import Project

FIRINGS_A_MINUTE = 3


@dataclass
class Occasion:
    key: str
    """An automation fires once for each."""
    cause: str
    values: Mapping[str, str] = field(default_factory=dict)
    attachments: Sequence[Attachment] = ()


class Armed:
    """An automation under its lock."""

    def __init__(self, store: Store, commit: Commit, automation: Automation, project: Project | None) -> None:
        self.automation = automation
        self.changes: list[Change] = []
        self._store = store
        self._commit = commit
        self._project = project

    async def fire(
        self, occasion: Occasion, attachments: Attachments, *, skip_because: str | None = None
    ) -> Firing:
        firings = Firing.filter(automation_id=self.automation.id)
        if earlier := await firings.get_or_none(occasion=digest(occasion.key)):
            return earlier
        firing = Firing(
            automation_id=self.automation.id,
            occasion=digest(occasion.key),
            cause=excerpt(storable(occasion.cause), 300),
            status=FiringStatus.PENDING,
        )
        recent = firings.filter(created_at__gt=now() - timedelta(minutes=1)).exclude(
            status=FiringStatus.SKIPPED
        )
        if not skip_because and await recent.count() >= FIRINGS_A_MINUTE:
            skip_because = f"It had fired {FIRINGS_A_MINUTE} times in the last minute."
        if skip_because:
            firing.status, firing.error = FiringStatus.SKIPPED, skip_because
        else:
            try:
                firing.conversation_id = await self._start(occasion, attachments)
            except Refusal as refusal:
                firing.status, firing.error = FiringStatus.FAILED, refusal.message
        await firing.save()
        return firing

    async def _start(self, occasion: Occasion, attachments: Attachments) -> UUID:
        """Whatever can be refused comes before the first write."""
        automation = self.automation
        values = {
            "automation_name": automation.name,
            "project_name": self._project.name if self._project else "",
            "fired_at": now().isoformat(timespec="seconds"),
            **occasion.values,
        }
        text = message_text(filled(automation.prompt, values), occasion.attachments, PROMPT_CHARACTERS)
        owner = await User.get(id=automation.owner_id)
        change = await start_conversation(
            self._store, self._commit, owner, automation.agent_id, automation.project_id
        )
        change.set(automation_id=automation.id)
        await deliver(change, text, await attachments.attach(change, occasion.attachments))
        self.changes.append(change)
        return change.conversation.id


@asynccontextmanager
async def arming(store: Store, automation_id: UUID, owner_id: UUID) -> AsyncIterator[Armed]:
    rows = Automation.filter(id=automation_id, owner_id=owner_id)
    async with store.transaction() as commit:
        seen = await rows.first()
        project = (
            await locked(Project.filter(id=seen.project_id)).first() if seen and seen.project_id else None
        )
        automation = await locked(rows).first()
        if automation is None:
            raise not_found("automation", "automationId")
        armed = Armed(store, commit, automation, project)
        yield armed
        await finish_all(armed.changes)
