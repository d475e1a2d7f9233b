import hmac
import math
import secrets
from dataclasses import dataclass
from typing import Any, NamedTuple
from uuid import UUID, uuid4

from antiphon.engine.accounts import digest
from antiphon.engine.agents import usable_agent
from antiphon.engine.attachments import Attachments
from antiphon.engine.automations.firing import Occasion, arming
from antiphon.engine.automations.prompts import checked_prompt, payload_values
from antiphon.engine.automations.scheduler import Scheduler
from antiphon.engine.projects import joined_project
from antiphon.engine.refusal import Code, Refusal, not_found
from antiphon.engine.store import Service, Store, command
from antiphon.engine.text import NAME_CHARACTERS, required, valid_name
from antiphon.models.accounts import User
from antiphon.models.automations import Automation, Firing, TriggerKind

SECRET_PREFIX = "antauto_"
PLAN = ["due_at", "watch", "problem"]


class Trigger(NamedTuple):
    kind: TriggerKind
    details: dict[str, Any]


@dataclass(frozen=True)
class AutomationFields:
    """None leaves a field as it is."""

    name: str | None = None
    prompt: str | None = None
    agent_id: UUID | None = None
    project_id: UUID | None = None
    leaves_project: bool = False
    trigger: Trigger | None = None


class Saved(NamedTuple):
    automation: Automation
    secret: str | None
    """Of a new HTTP trigger. Only its hash is kept."""


class Automations(Service):
    def __init__(self, store: Store, attachments: Attachments, scheduler: Scheduler) -> None:
        super().__init__(store)
        self._attachments = attachments
        self._scheduler = scheduler

    @command
    async def create(self, user: User, fields: AutomationFields) -> Saved:
        agent = await usable_agent(user, fields.agent_id)
        automation = Automation(owner_id=user.id, agent_id=agent.id)
        _, secret = await self._fill(user, automation, fields)
        async with self.store.transaction():
            self.check_room(await Automation.filter(owner_id=user.id).count(), "automations")
            await automation.save()
        return Saved(automation, secret)

    @command
    async def update(self, user: User, automation_id: UUID, fields: AutomationFields) -> Saved:
        automation = await _own(user, automation_id)
        changed, secret = await self._fill(user, automation, fields)
        return Saved(await self._save(automation, changed), secret)

    @command
    async def set_paused(self, user: User, automation_id: UUID, is_paused: bool) -> Automation:
        """What happened during a pause is not caught up on."""
        automation = await _own(user, automation_id)
        if automation.is_paused == is_paused:
            return automation
        automation.is_paused = is_paused
        if not is_paused:
            await self._scheduler.plan(user, automation)
        return await self._save(automation, ["is_paused", *PLAN])

    @command
    async def delete(self, user: User, automation_id: UUID) -> None:
        async with arming(self.store, automation_id, user.id) as armed:
            await armed.automation.delete()

    @command
    async def run_now(
        self, user: User, automation_id: UUID, client_key: str | None
    ) -> tuple[Automation, Firing]:
        occasion = Occasion(f"by hand {_key(client_key, 'clientKey')}", "Its owner ran it.")
        async with arming(self.store, automation_id, user.id) as armed:
            return armed.automation, await armed.fire(occasion, self._attachments)

    async def with_secret(self, automation_id: UUID, secret: str) -> Automation | None:
        automation = await Automation.get_or_none(id=automation_id, kind=TriggerKind.HTTP)
        return (
            automation
            if automation and hmac.compare_digest(automation.trigger["secret"], digest(secret))
            else None
        )

    @command
    async def call(self, automation: Automation, payload: str, key: str | None) -> Firing:
        occasion = Occasion(
            f"call {_key(key, 'Idempotency-Key')}", "Its URL was called.", payload_values(payload)
        )
        async with arming(self.store, automation.id, automation.owner_id) as armed:
            reason = "It was paused." if armed.automation.is_paused else None
            return await armed.fire(occasion, self._attachments, skip_because=reason)

    async def _fill(
        self, user: User, automation: Automation, fields: AutomationFields
    ) -> tuple[list[str], str | None]:
        """Returns the columns that changed. It may ask a tracker, so it comes before the transaction."""
        values: dict[str, Any] = {}
        secret = None
        if fields.name is not None:
            values["name"] = valid_name(fields.name)
        if fields.prompt is not None:
            values["prompt"] = checked_prompt(fields.prompt)
        if fields.agent_id:
            values["agent_id"] = (await usable_agent(user, fields.agent_id)).id
        if fields.project_id or fields.leaves_project:
            values["project_id"] = fields.project_id and (await joined_project(user, fields.project_id)).id
        if fields.trigger:
            kind, details = fields.trigger
            if kind is TriggerKind.HTTP:
                secret = SECRET_PREFIX + secrets.token_urlsafe(32)
                details = {"secret": digest(secret)}
            elif kind is TriggerKind.METRIC:
                _check_metric(details)
            values |= {"kind": kind, "trigger": details}
        automation.update_from_dict(values)
        if not values.keys() & {"kind", "project_id"}:
            return list(values), secret
        await self._scheduler.plan(user, automation)
        return [*values, *PLAN], secret

    async def _save(self, automation: Automation, columns: list[str]) -> Automation:
        async with arming(self.store, automation.id, automation.owner_id) as armed:
            for column in columns:
                setattr(armed.automation, column, getattr(automation, column))
            await armed.automation.save()
        return armed.automation


async def _own(user: User, automation_id: UUID) -> Automation:
    automation = await Automation.get_or_none(id=automation_id, owner_id=user.id)
    if automation is None:
        raise not_found("automation", "automationId")
    return automation


def _key(given: str | None, field: str) -> str:
    return uuid4().hex if given is None else required(given, NAME_CHARACTERS, field)


def _check_metric(details: dict[str, Any]) -> None:
    if not 0 < len(details["metric"].strip()) <= NAME_CHARACTERS or not math.isfinite(details["threshold"]):
        raise Refusal(Code.INVALID, "Give a metric's name and a finite threshold.", "trigger", "metric")
