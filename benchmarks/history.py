"""The list, the transcript, search and a turn's preparation, on a large database and a small one."""

import argparse
import asyncio
import time
from contextlib import ExitStack
from functools import partial
from statistics import median

import uvloop

from benchmarks.filling import fill_history
from benchmarks.report import Report, machine
from benchmarks.speed.model import Model
from benchmarks.speed.ours import LIST, SEND, Ours
from tests.support.postgres import Cluster, fetch

ITEMS = """query ($id: ID!) { conversation(id: $id) { items(last: 50) { sequence nodes {
    id position turn { status } ... on UserMessage { text } ... on AgentMessage { text status }
} } } }"""
SEARCH = """query ($words: String!) { searchConversations(query: $words) { nodes {
    conversation { id title } item { id } snippet highlights { start end }
} } }"""
WORD_RANKS = (1, 10, 100, 1_000, 19_000)


async def timed(request, rounds=40):
    times = []
    for _ in range(rounds):
        started = time.perf_counter()
        await request()
        times.append(time.perf_counter() - started)
    return median(times)


async def preparation(ours, conversation_id):
    """From a send to the model's request."""
    times = []
    for _ in range(15):
        script, started = ours.model.script(1), time.perf_counter()
        await ours.query(SEND, id=conversation_id, text=script.prompt, key=script.prompt)
        times.append(await script.asked - started)
        await asyncio.sleep(0.3)
    return median(times)


async def measure(model, database, scale):
    async with Ours(
        model, database, partial(fill_history, conversations=100 * scale, long_items=100 * scale)
    ) as ours:
        if database:
            fetch(database, "VACUUM ANALYZE")  # As autovacuum would have, had the data come over time.
        long_one, words = ours.filled
        queries = [words[rank - 1] for rank in WORD_RANKS] + [f"{words[0]} {words[500]}", "unheardof"]
        return {
            "list": await timed(partial(ours.query, LIST)),
            "items": await timed(partial(ours.query, ITEMS, id=long_one)),
            "search": max([await timed(partial(ours.query, SEARCH, words=query), 10) for query in queries]),
            "prefix": await timed(partial(ours.query, SEARCH, words=words[0][0]), 10),
            "turn": await preparation(ours, long_one),
        }


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", action="store_true", help="use a throwaway PostgreSQL cluster")
    is_postgres = parser.parse_args().postgres
    print(machine(), flush=True)
    with ExitStack() as stack:
        cluster = is_postgres and stack.enter_context(Cluster(is_durable=True))
        async with Model() as model:
            small, large = [
                await measure(model, cluster.create() if cluster else None, scale) for scale in (1, 100)
            ]
    report = Report()
    report.compare("A page of 50 of 10,000 conversations", "ms", large["list"], small=(small["list"], 2))
    report.compare("The last 50 of 10,000 items", "ms", large["items"], small=(small["items"], 2))
    report.compare("The slowest whole-word search", "ms", large["search"], list=(large["list"], 5))
    report.compare("A search for one letter", "ms", large["prefix"], list=(large["list"], None))
    report.compare("Preparing a turn after 10,000 items", "ms", large["turn"], small=(small["turn"], 2))
    return report.has_missed


raise SystemExit(uvloop.run(main()))
