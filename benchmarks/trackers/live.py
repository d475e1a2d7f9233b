"""Many runs logging at once through wandb's protocol, beside a user who writes to a conversation."""

import http.client
import json
import math
import statistics
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path

from tests.support.client import Client
from tests.support.scripted_model import ScriptedModel
from tests.support.wandb_wire import history, start_run
from tests.trackers.lab import Lab

RUNS, METRICS, ROWS_A_SECOND, SECONDS = 50, 20, 10, 30
# wandb sends what has gathered every 15 seconds, and more often while a run is young.
SEND_EVERY_SECONDS = (15, 2)
WRITE_TARGET = 3


def log_one(url: str, token: str, interval: int, number: int, path: str) -> float:
    """Returns the longest time from when a request was due until it was acknowledged."""
    connection = http.client.HTTPConnection(url.removeprefix("http://"))
    due, longest, count = time.monotonic() + interval * number / RUNS, 0.0, interval * ROWS_A_SECOND
    for first in range(0, SECONDS * ROWS_A_SECOND, count):
        time.sleep(max(0, due - time.monotonic()))
        steps = range(first, first + count)
        rows = [{f"m{each}": math.sin(step + each) for each in range(METRICS)} for step in steps]
        connection.request(
            "POST", path, json.dumps(history(*rows, offset=first)), {"Authorization": f"Bearer {token}"}
        )
        if (status := connection.getresponse().status) != 200:
            raise RuntimeError(f"The server answered {status}.")
        connection.close()
        longest, due = max(longest, time.monotonic() - due), due + interval
    return longest


def log_all(url: str, token: str, interval: int, paths: list[str]) -> float:
    with ThreadPoolExecutor(RUNS) as pool:
        return max(pool.map(partial(log_one, url, token, interval), range(RUNS), paths))


def write(client: Client, conversation: str) -> float:
    time.sleep(0.02)
    started = time.perf_counter()
    client.do("renameConversation", "", conversationId=conversation, title=str(started))
    return time.perf_counter() - started


def p95(seconds: list[float]) -> float:
    return statistics.quantiles(seconds, n=20)[-1]


def measure(client: Client, model: ScriptedModel, folder: Path) -> list[str]:
    conversation, misses = client.do("createConversation")["conversation"]["id"], []
    for interval in SEND_EVERY_SECONDS:
        lab = Lab(client, f"Every{interval}")
        paths = [start_run(client, lab.name, f"run-{number}") for number in range(RUNS)]
        idle, busy = p95([write(client, conversation) for _ in range(300)]), []
        # In a process of its own, so that the writer never waits for this interpreter.
        with ProcessPoolExecutor(1) as pool:
            logging = pool.submit(log_all, client.url, client.token, interval, paths)
            while not logging.done():
                busy.append(write(client, conversation))
        behind = logging.result()
        print(
            f"{RUNS} runs that send every {interval:2} s: at most {behind * 1000:.0f} ms behind. A write's "
            f"p95 is {p95(busy) * 1000:.1f} ms, {p95(busy) / idle:.1f} x idle ({idle * 1000:.1f} ms)"
        )
        stored = [lab.history(run["id"], f"m{METRICS - 1}")["pointCount"] for run in lab.list("runs", "id")]
        misses += ["Points were lost."] * (stored != [SECONDS * ROWS_A_SECOND] * RUNS)
        misses += [f"Runs that send every {interval} s fall behind."] * (behind > interval)
        misses += [f"Runs that send every {interval} s slow writes."] * (p95(busy) > WRITE_TARGET * idle)
    return misses
