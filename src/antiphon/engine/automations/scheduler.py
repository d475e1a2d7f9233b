"""Fires the automations that are due. Under each one's lock, `due_at` moves on, so only one node does."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from antiphon.engine.accounts import digest
from antiphon.engine.attachments import Attachments
from antiphon.engine.automations.firing import FIRINGS_A_MINUTE, Occasion, arming
from antiphon.engine.automations.schedules import next_time
from antiphon.engine.automations.watching import Sighting, begin_watch, look
from antiphon.engine.refusal import Code, Refusal
from antiphon.engine.store import Service, Store, command
from antiphon.engine.tracking.ids import tracked_id
from antiphon.engine.tracking.service import Tracking
from antiphon.engine.workers import Tasks
from antiphon.models.accounts import User
from antiphon.models.automations import Automation, Firing, TriggerKind
from antiphon.trackers.tracker import Tracker, TrackerError

AT_ONCE = 50
POLLS_PER_LOOK = 5


class Scheduler(Service):
    def __init__(self, store: Store, attachments: Attachments, tracking: Tracking) -> None:
        super().__init__(store)
        self._attachments = attachments
        self._tracking = tracking
        self.tasks: Tasks[UUID] = Tasks(store)

    async def plan(self, user: User, automation: Automation) -> None:
        """Set when it is next due, counting from now. Nothing is saved."""
        clock = await self.store.database.clock()
        automation.watch = automation.problem = None
        if automation.kind in (TriggerKind.RUN, TriggerKind.METRIC):
            try:
                automation.watch = await begin_watch(await self._tracker(user, automation), automation)
            except TrackerError as error:
                raise Refusal(Code.UNAVAILABLE, str(error)) from error
        automation.due_at = self._next_due(automation, clock)

    async def start_due(self) -> None:
        clock = await self.store.database.clock()
        due = Automation.filter(is_paused=False, due_at__lte=clock).exclude(id__in=list(self.tasks))
        for automation in await due.order_by("due_at").limit(AT_ONCE - len(self.tasks)):
            self.tasks.start(automation.id, self._attend(automation, clock))

    def _next_due(self, automation: Automation, clock: float) -> float | None:
        """From now, not from when it was due: an outage is made up for by one firing."""
        if automation.kind is TriggerKind.SCHEDULE:
            return next_time(automation.trigger["cron"], automation.trigger["time_zone"], clock)
        return (
            None
            if automation.kind is TriggerKind.HTTP
            else clock + self.settings.poll_seconds * POLLS_PER_LOOK
        )

    async def _attend(self, seen: Automation, clock: float) -> None:
        with suppress(Refusal):  # It was deleted meanwhile.
            automation = await self._take(seen, clock)
            if automation and automation.watch:
                await self._look(automation, automation.watch)

    @command
    async def _take(self, seen: Automation, clock: float) -> Automation | None:
        async with arming(self.store, seen.id, seen.owner_id) as armed:
            automation = armed.automation
            if automation.is_paused or automation.due_at is None or automation.due_at > clock:
                return None
            if automation.kind is TriggerKind.SCHEDULE:
                due = datetime.fromtimestamp(automation.due_at, UTC).isoformat(timespec="minutes")
                await armed.fire(Occasion(f"schedule {due}", f"It was due at {due}."), self._attachments)
            automation.due_at = self._next_due(automation, clock)
            await automation.save(update_fields=["due_at"])
        return automation

    async def _look(self, automation: Automation, watch: dict[str, Any]) -> None:
        owner = await User.get(id=automation.owner_id)
        try:
            watch, sightings = await look(await self._tracker(owner, automation), automation, watch)
            keys = [digest(sighting.key) for sighting in sightings]
            known = {
                firing.occasion
                for firing in await Firing.filter(automation_id=automation.id, occasion__in=keys)
            }
            new = [sighting for sighting in sightings if digest(sighting.key) not in known]
            occasions = [
                await self._occasion(owner, automation, sighting, may_fire=index < FIRINGS_A_MINUTE)
                for index, sighting in enumerate(new)
            ]
        except (TrackerError, Refusal) as error:
            await self._report(automation, automation.watch, [], str(error))
        else:
            await self._report(automation, watch, occasions, None)

    async def _occasion(
        self, owner: User, automation: Automation, sighting: Sighting, *, may_fire: bool
    ) -> Occasion:
        run = sighting.run
        assert automation.project_id
        run_id = tracked_id("run", automation.project_id, run.key)
        values = {"run_id": run_id, "run_name": run.name, "run_state": run.state.value, **sighting.values}
        attached = await self._attachments.prepare(owner, [{"run_id": run_id}]) if may_fire else []
        return Occasion(sighting.key, sighting.cause, values, attached)

    @command
    async def _report(
        self, seen: Automation, watch: dict[str, Any] | None, occasions: list[Occasion], problem: str | None
    ) -> None:
        async with arming(self.store, seen.id, seen.owner_id) as armed:
            automation = armed.automation
            if automation.is_paused or automation.watch != seen.watch:  # Edited, or another node looked too.
                return
            for occasion in occasions:
                await armed.fire(occasion, self._attachments)
            automation.watch, automation.problem = watch, problem
            await automation.save(update_fields=["watch", "problem"])

    async def _tracker(self, user: User, automation: Automation) -> Tracker:
        if automation.project_id is None:
            raise Refusal(Code.INVALID, "A trigger on runs or metrics needs a project.", "projectId")
        tracker = await self._tracking.sources.tracker_for(user.id, automation.project_id)
        if tracker is None:
            raise Refusal(Code.NOT_FOUND, "Its owner is no longer a member of its project.", "projectId")
        return tracker
