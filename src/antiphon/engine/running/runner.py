"""Claims waiting turns for this node, keeps their leases, and hands them over."""

import asyncio
import logging
import random
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from typing import NamedTuple
from uuid import UUID

from antiphon.engine import status
from antiphon.engine.change import Change, finish_all
from antiphon.engine.running.attempt import Attempt, Equipment
from antiphon.engine.running.claim import Claim
from antiphon.engine.store import Service, Signal, Store, command, locked
from antiphon.engine.workers import Tasks
from antiphon.models.conversations import Conversation, ConversationStatus, TitleSource
from antiphon.models.transcript import Turn

log = logging.getLogger(__name__)

SURVIVED_CRASHES = 3
RENEWAL_TRIES = 5
CLAIMS_AT_ONCE = 50
BUSY_ROW_SECONDS = 0.02


class Running(NamedTuple):
    claim: Claim
    task: asyncio.Task[None]


class Runner(Service):
    def __init__(self, store: Store, equipment: Equipment) -> None:
        super().__init__(store)
        self._equipment = equipment
        self._tasks: Tasks[Claim] = Tasks(store)
        self.running: dict[UUID, Running] = {}
        """An attempt stays here until its tools are gone, and its conversation's next waits for that."""
        self.left_waiting = 0
        store.fence_listeners.append(self._cancel_if_stale)

    @command
    async def expire_leases(self) -> None:
        """For the only server of a database: whoever held these is dead."""
        async with self.store.transaction():
            await Conversation.filter(status=ConversationStatus.RUNNING, lease_until__gt=0).update(
                lease_until=1
            )
            await Conversation.filter(title_source=TitleSource.GENERATING).update(title_lease_until=0)

    async def start_waiting(self) -> None:
        room = min(self.limits.running_turns - len(self.running), CLAIMS_AT_ONCE)
        now = await self.store.database.clock()
        unclaimed = Conversation.filter(status=ConversationStatus.RUNNING, lease_until__lt=now)
        waiting = await unclaimed.order_by("last_activity_at").values_list("id", "owner_id")
        waiting = [row for row in waiting if row[0] not in self.running]
        chosen = self._fair_share(waiting, room)
        self.left_waiting = len(waiting) - len(chosen)
        if chosen:
            claimed = await self._claim(chosen, now)
            if claimed < len(chosen):
                await asyncio.sleep(BUSY_ROW_SECONDS)
            if claimed < len(chosen) or claimed == room:
                self.store.signals[Signal.TURNS].set()

    def _fair_share(self, waiting: Sequence[tuple[UUID, ...]], room: int) -> list[UUID]:
        """Each free place goes to the user who has the fewest, and among theirs to the longest waiting."""
        load = Counter(running.claim.conversation.owner_id for running in self.running.values())
        lines: defaultdict[UUID, deque[UUID]] = defaultdict(deque)
        for conversation_id, owner_id in waiting:
            lines[owner_id].append(conversation_id)
        chosen: list[UUID] = []
        while lines and len(chosen) < room:
            owner_id = min(lines, key=load.__getitem__)
            if load[owner_id] >= self.limits.running_turns_per_user:
                break
            load[owner_id] += 1
            chosen.append(lines[owner_id].popleft())
            if not lines[owner_id]:
                del lines[owner_id]
        return chosen

    @command
    async def _claim(self, conversation_ids: list[UUID], now: float) -> int:
        unclaimed = Conversation.filter(
            id__in=conversation_ids, status=ConversationStatus.RUNNING, lease_until__lt=now
        )
        async with self.store.transaction() as commit:
            changes = [Change(self.store, commit, row) for row in await locked(unclaimed, skip_busy=True)]
            turns = [await self._take(change, now) for change in changes]
            await finish_all(changes)
        for change, turn in zip(changes, turns, strict=True):
            if turn.is_active:
                self._start(Claim(self.store, change.conversation), turn)
        return len(changes)

    async def _take(self, change: Change, now: float) -> Turn:
        turn = await change.latest_turn()
        if change.conversation.lease_until:  # It ran out: its holder died, froze or lost the database.
            turn.crashes += 1
            is_lost = turn.crashes > SURVIVED_CRASHES
            change.commit.tally["turns_recovered", "failed" if is_lost else "resumed"] += 1
            log.warning("Turn %s lost its server (crash %d)", turn.id, turn.crashes)
            if is_lost:
                await status.fail(
                    change, f"The server went down {turn.crashes} times during this turn. Retry it to go on."
                )
                return turn
            await turn.save(update_fields=["crashes"])
            await status.interrupt_open_items(change, keep_waiting_calls=True)
        change.conversation.fence += 1
        change.conversation.lease_until = now + self.settings.lease_seconds
        return turn

    def _start(self, claim: Claim, turn: Turn) -> None:
        def finished(_: object) -> None:
            del self.running[claim.conversation.id]
            self.store.signals[Signal.TURNS].set()

        task = self._tasks.start(claim, Attempt(claim, turn, self._equipment).run())
        task.add_done_callback(finished)
        self.running[claim.conversation.id] = Running(claim, task)

    def _cancel_if_stale(self, conversation_id: UUID, fence: int) -> None:
        running = self.running.get(conversation_id)
        if running and running.claim.fence < fence and not running.task.cancelling():
            running.task.cancel()

    async def renew_leases(self) -> None:
        held = {conversation_id: running.claim.fence for conversation_id, running in self.running.items()}
        for _ in range(RENEWAL_TRIES):
            if not held or not (held := await self._renew(held)):
                return
            # The ticker locks streaming rows on a beat, which a steady beat of ours could meet every time.
            await asyncio.sleep(random.uniform(0, self.settings.tick_seconds))

    @command
    async def _renew(self, held: dict[UUID, int]) -> dict[UUID, int]:
        """Returns those whose rows were busy. Also finds claims that were lost without this node hearing."""
        rows = Conversation.filter(id__in=list(held))
        async with self.store.transaction():
            free = await locked(rows, skip_busy=True).only("id", "fence")
            until = await self.store.database.clock() + self.settings.lease_seconds
            await Conversation.filter(id__in=[row.id for row in free if row.fence == held[row.id]]).update(
                lease_until=until
            )
        fences = dict(await rows.values_list("id", "fence"))
        for conversation_id, fence in held.items():
            self._cancel_if_stale(conversation_id, fences.get(conversation_id, fence + 1))
        return {
            key: held[key] for key in held.keys() - {row.id for row in free} if fences.get(key) == held[key]
        }

    async def hand_over(self) -> None:
        """End every attempt, and leave its turn for the next server as if it had never been claimed."""
        claims = [running.claim for running in self.running.values()]
        await self._tasks.cancel()
        await self.store.drain()
        if claims:
            await self._release({claim.conversation.id: claim.fence for claim in claims})

    @command
    async def _release(self, held: dict[UUID, int]) -> None:
        async with self.store.transaction() as commit:
            rows = await locked(Conversation.filter(id__in=list(held)))
            changes = [Change(self.store, commit, row) for row in rows if row.fence == held[row.id]]
            for change in changes:
                await status.interrupt_open_items(change, keep_waiting_calls=True)
                status.release(change)
            await finish_all(changes)
