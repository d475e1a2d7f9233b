"""Running one tool call, at most once."""

import logging
from collections.abc import Mapping
from functools import partial

from antiphon.engine import status
from antiphon.engine.change import Change
from antiphon.engine.refusal import Code, Refusal
from antiphon.engine.running.claim import Claim, ClaimLost
from antiphon.engine.running.ticker import OpenText, Ticker
from antiphon.engine.text import storable
from antiphon.engine.tools.tool import Call, Outcome, Result, Tool, parse_arguments
from antiphon.models.transcript import Item, ItemKind, ItemStatus

log = logging.getLogger(__name__)


async def run_call(claim: Claim, ticker: Ticker, tools: Mapping[str, Tool], item: Item) -> None:
    name = item.data["name"]
    tool = tools.get(name)
    if tool and tool.needs_approval and not item.data.get("is_approved"):
        await claim.write(
            partial(status.ask, kind=ItemKind.APPROVAL, call=item, prompt=f"Allow the agent to call {name}?")
        )
        return

    async def mark_started(change: Change) -> None:
        item.data = item.data | {"is_started": True}
        await item.save(update_fields=["data"])

    async def end(change: Change, outcome: Outcome) -> None:
        result = outcome if isinstance(outcome, Result) else await outcome(change)
        if result:
            gap = "\n" if streamed and result.text and not streamed.endswith("\n") else ""
            ending = ItemStatus.FAILED if result.is_failure else ItemStatus.COMPLETED
            await change.close_item(item, ending, streamed + gap + storable(result.text))

    # Committed first: whoever takes over after a crash must know not to run it again.
    await claim.write(mark_started)
    output = OpenText(ticker, claim, item)
    try:
        outcome = await _outcome(tools, Call(claim, item, output.append))
    finally:
        streamed = output.close()
    try:
        await claim.write(partial(end, outcome=outcome))
    except Refusal as refusal:
        await claim.write(partial(end, outcome=Result(refusal.message, is_failure=True)))


async def _outcome(tools: Mapping[str, Tool], call: Call) -> Outcome:
    """A call that goes wrong is the model's to deal with: the turn goes on."""
    name = call.item.data["name"]
    try:
        if name not in tools:
            raise Refusal(Code.NOT_FOUND, f"There is no such tool. The tools are: {', '.join(tools)}.")
        return await tools[name].run(parse_arguments(call.item.data["arguments"]), call)
    except Refusal as refusal:
        return Result(refusal.message, is_failure=True)
    except ClaimLost:
        raise
    except Exception as error:
        if outage := call.claim.store.database.outage(error):
            log.warning("The tool %s was cut short in call %s. %s", name, call.item.id, outage)
            return Result("The server could not use its database. The call may have had effects.", True)
        log.exception("The tool %s failed in call %s", name, call.item.id)
        return Result("The tool failed on the server. It may have had effects.", is_failure=True)
