"""The measures that only Antiphon has."""

import asyncio
import time

from benchmarks.filling import fill_open_reply
from benchmarks.speed.measures import load, percentile
from benchmarks.speed.ours import LIST, Ours

EVENTS = 1_000_000
BRIEF_EVENTS = """subscription ($id: ID!, $after: Int!) {
    conversationEvents(conversationId: $id, after: $after) {
    sequence ... on TextAppended { itemId offset text } ... on ItemChanged { item { id position } }
} }"""


async def list_under_load(ours):
    """The p95 of a page of the list when the server is idle, and while 50 turns stream."""

    async def p95():
        times, end = [], time.perf_counter() + 8
        while (started := time.perf_counter()) < end:
            await ours.query(LIST)
            times.append(time.perf_counter() - started)
            await asyncio.sleep(0.037)  # Out of step with the tick.
        return percentile(times, 95)

    idle = await p95()
    streaming = asyncio.create_task(load(ours, tokens=700))
    await asyncio.sleep(4)
    busy = await p95()
    await streaming
    return idle, busy


async def memory_over_events(model):
    """The server's memory after a tenth of the events, which are items, and after the rest, of text."""
    async with Ours(model, fill=lambda place: fill_open_reply(place, EVENTS)) as ours:
        socket = await ours.follow(ours.filled, 0, BRIEF_EVENTS)
        sizes = []
        for number in range(1, EVENTS + 1):
            while '"next"' not in await socket.recv():
                pass
            if number in (EVENTS // 10, EVENTS):
                sizes.append(ours.memory_bytes())
        return sizes
