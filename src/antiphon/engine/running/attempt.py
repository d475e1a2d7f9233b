"""One node's work on a turn, from wherever the transcript stands, until the turn ends or pauses."""

import logging
from collections.abc import Mapping
from contextlib import aclosing, suppress
from dataclasses import dataclass
from functools import partial
from uuid import uuid4

from antiphon.agent.model import Delta, Finished, Model, ModelError, PartEnded, PromptTooLong
from antiphon.engine import status
from antiphon.engine.attachments import Attachments
from antiphon.engine.change import Change
from antiphon.engine.running.briefing import Briefing
from antiphon.engine.running.calls import run_call
from antiphon.engine.running.claim import Claim, ClaimLost
from antiphon.engine.running.response import Response
from antiphon.engine.running.ticker import Ticker
from antiphon.engine.storage.finding import find
from antiphon.engine.text import storable
from antiphon.engine.tools.tool import Tool
from antiphon.engine.tools.toolbox import Toolbox
from antiphon.engine.waiting import dequeue, waiting
from antiphon.models.agents import Agent
from antiphon.models.transcript import Item, ItemKind, ItemStatus, Turn

log = logging.getLogger(__name__)

NARROWINGS = 5


@dataclass(frozen=True)
class Equipment:
    models: Mapping[str, Model]
    toolbox: Toolbox
    attachments: Attachments
    ticker: Ticker


class Attempt:
    def __init__(self, claim: Claim, turn: Turn, equipment: Equipment) -> None:
        self._claim = claim
        self._turn = turn
        self._equipment = equipment
        self._response = Response(claim, equipment.ticker)
        self._briefing: Briefing | None = None

    async def run(self) -> None:
        """If the database fails, this just raises: the lease runs out, and the turn is taken up again."""
        with suppress(ClaimLost):
            try:
                await self._work()
            except ModelError as error:
                await self._claim.write(partial(self._fail, error=storable(str(error))))
            except Exception as error:
                if isinstance(error, ClaimLost) or self._claim.store.database.outage(error):
                    raise
                error_id = uuid4().hex[:12]
                log.exception("Error %s in turn %s", error_id, self._turn.id)
                await self._claim.write(
                    partial(self._fail, error=f"The server failed. Its log has more under {error_id}.")
                )
            finally:
                self._response.abandon()

    async def _work(self) -> None:
        claim, equipment = self._claim, self._equipment
        agent = await find(Agent, id=claim.conversation.agent_id)
        if agent is None:
            raise ClaimLost
        model = equipment.models.get(agent.model)
        if model is None or (agent.owner_id and agent.model not in claim.settings.user_models):
            raise ModelError(
                f"The server no longer offers the model `{agent.model}`. Give the agent another."
            )
        tools = await equipment.toolbox.offer(agent, model, claim.conversation)
        briefing = self._briefing = Briefing(claim, equipment.attachments, agent, model, self._turn)
        calls = await self._waiting_calls()
        while self._is_mine():
            if calls:
                await run_call(claim, equipment.ticker, tools, calls.pop(0))
                continue
            if self._turn.steps >= (limit := claim.limits.turn_steps):
                raise ModelError(
                    f"The turn reached its limit of {limit} steps. Retry it to let the agent go on."
                )
            if claim.conversation.queue_length and claim.conversation.item_count > self._turn.position + 1:
                await claim.write(_take_steering)
            finished = await self._ask(model, briefing, tools)
            calls = await claim.write(partial(self._end_step, finished=finished, briefing=briefing))

    def _is_mine(self) -> bool:
        return bool(self._claim.conversation.fence == self._claim.fence)

    async def _waiting_calls(self) -> list[Item]:
        if self._claim.conversation.item_count == self._turn.position + 1:
            return []
        calls = Item.filter(turn_id=self._turn.id, kind=ItemKind.TOOL_CALL, status=ItemStatus.IN_PROGRESS)
        return await calls.order_by("position")

    async def _ask(self, model: Model, briefing: Briefing, tools: Mapping[str, Tool]) -> Finished:
        for _ in range(NARROWINGS):
            try:
                return await self._stream(model, briefing, tools)
            except PromptTooLong:
                if self._response.has_started:
                    raise
                briefing.narrow()
        return await self._stream(model, briefing, tools)

    async def _stream(self, model: Model, briefing: Briefing, tools: Mapping[str, Tool]) -> Finished:
        response = self._response = Response(self._claim, self._equipment.ticker)
        prompt = await briefing.prompt([tool.spec for tool in tools.values()])
        finished = None
        async with aclosing(model.stream(prompt)) as steps:
            async for step in steps:
                if isinstance(step, Delta):
                    await response.add_text(step)
                elif isinstance(step, PartEnded):
                    await response.end_part(step)
                else:
                    finished = step
        assert finished, "a model's stream ends with Finished or raises"
        return finished

    async def _end_step(self, change: Change, finished: Finished, briefing: Briefing) -> list[Item]:
        calls = await self._response.finish(change, finished)
        turn = self._turn = await change.latest_turn()
        turn.steps += 1
        turn.reading = briefing.reading()
        for counted in (turn, change.conversation):
            counted.input_tokens += finished.input_tokens
            counted.output_tokens += finished.output_tokens
        change.commit.tally["model_tokens", "input"] += finished.input_tokens
        change.commit.tally["model_tokens", "output"] += finished.output_tokens
        change.set(context_tokens=(finished.input_tokens or briefing.tokens) + finished.output_tokens)
        if calls:
            await change.save_turn(turn)
        else:
            await status.complete(change, self._response.reply)
        return calls

    async def _fail(self, change: Change, error: str) -> None:
        await self._response.close(change)
        if self._briefing:
            (await change.latest_turn()).reading = self._briefing.reading()
        await status.fail(change, error)


async def _take_steering(change: Change) -> None:
    for message in await waiting(change).filter(is_steering=True).order_by("position"):
        message.position = 0  # Those before it have just left.
        await dequeue(change, message)
        await status.add_user_message(change, message, was_queued=True)
