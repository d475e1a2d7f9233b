"""Imports, the picker and charts at scale."""

import json
import math
import os
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path

import psutil

from benchmarks.trackers.timing import LIST, timed
from tests.support.client import Client
from tests.support.scripted_model import ScriptedModel
from tests.support.servers import environment

ROUNDS = 60
PICKER_TARGET = 5
PICKER = "query ($id: ID!, $text: String!) { searchRuns(projectId: $id, query: $text) { id name state } }"
CHART = """query ($id: ID!) { conversation(id: $id) { items { nodes {
    ... on Chart { series { steps values pointCount } }
} } } }"""
NETWORKS = ["resnet50", "resnet18", "vit", "convnext"]
TYPED = ["", "e", "res", "resnet50 lr3", "vit-adamw-lr3e-4-seed99", "resnte", "rn50sgd", "nothing like it"]


def run_import(client: Client, folder: Path, name: str, rows: Iterable[str]) -> tuple[str, float, float]:
    """Returns the project, the CPU seconds and the peak megabytes. The client writes all the while."""
    project = client.do("createProject", name=name)["project"]["id"]
    conversation = client.do("createConversation")["conversation"]["id"]
    with (folder / "points.csv").open("w") as file:
        file.write("run,step,loss\n")
        file.writelines(rows)
    command = [sys.executable, "-m", "antiphon", "import", file.name, "--project", project]
    started, longest_write, megabytes = time.perf_counter(), 0.0, 0.0
    with subprocess.Popen(command, env=environment(data_dir=folder), stdout=subprocess.DEVNULL) as process:
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            # Sampled, because the kernel's own peak for a child starts at its parent's size.
            megabytes = max(megabytes, psutil.Process(process.pid).memory_info().rss / 1e6)
            before = time.perf_counter()
            client.do("renameConversation", "", conversationId=conversation, title=str(before))
            longest_write = max(longest_write, time.perf_counter() - before)
            time.sleep(0.02)
    _, status, usage = ended
    if status:
        sys.exit("The import failed.")
    seconds = usage.ru_utime + usage.ru_stime
    print(
        f"{name:28}{time.perf_counter() - started:6.1f} s{seconds:6.1f} s of CPU{megabytes:6.0f} MB"
        f"   slowest write meanwhile {longest_write * 1000:4.0f} ms"
    )
    return project, seconds, megabytes


def one_run(count: int) -> Iterable[str]:
    return (f"long,{step},{99 if step == 54_321 else 2 + math.sin(step):.6f}\n" for step in range(count))


def measure_imports(client: Client, folder: Path) -> tuple[str, list[str]]:
    _, start_up, _ = run_import(client, folder, "1 point", one_run(1))
    _, small, small_memory = run_import(client, folder, "100,000 points", one_run(100_000))
    project, large, large_memory = run_import(client, folder, "1,000,000 points", one_run(1_000_000))
    print(
        f"Ten times the points: {large / small:.1f} x the CPU, "
        f"or {(large - start_up) / (small - start_up):.1f} x without the start-up"
    )
    misses = ["Import time grows faster than the points."] * (large > 10 * small)
    return project, misses + ["Import memory grows with the points."] * (large_memory > 1.25 * small_memory)


def measure_picker(client: Client, folder: Path) -> list[str]:
    choose = random.Random(0).choice
    names = [
        f"{choose(NETWORKS)}-{choose(['sgd', 'adamw'])}-lr{choose('135')}e-4-seed{n}" for n in range(10_000)
    ]
    rows = (f"{name},{step},1\n" for name in names for step in range(100))
    project, _, _ = run_import(client, folder, "10,000 runs of 100 points", rows)
    print(f"The first search, which indexes: {timed(client, PICKER, id=project, text='r') * 1000:.0f} ms")
    # In turns, so that noise hits all alike.
    rounds = [
        [timed(client, LIST), *(timed(client, PICKER, id=project, text=text) for text in TYPED)]
        for _ in range(ROUNDS)
    ]
    page, *searches = map(statistics.median, zip(*rounds, strict=True))
    print(f"{'A page of 50 conversations':28}{page * 1000:6.1f} ms")
    for text, median in zip(TYPED, searches, strict=True):
        print(f"@{text:27}{median * 1000:6.1f} ms{median / page:6.1f} x")
    return [f"The picker takes more than {PICKER_TARGET} pages."] * (max(searches) > PICKER_TARGET * page)


def measure_chart(client: Client, model: ScriptedModel, project: str) -> list[str]:
    conversation = client.do("sendMessage", text="Draw it", projectId=project)["conversation"]["id"]
    call = model.next_call()
    call.use_tool("draw_chart", {"title": "Loss", "runs": ["long"], "metrics": ["loss"]})
    started = time.perf_counter()
    call.finish()
    model.next_call().reply("Done")
    seconds = time.perf_counter() - started
    items = client.query(CHART, id=conversation)["conversation"]["items"]["nodes"]
    [[series]] = [item["series"] for item in items if item]
    size = len(json.dumps(series, separators=(",", ":")))
    print(
        f"A chart of {series['pointCount']:,} points: {len(series['steps']):,} points and "
        f"{size / 1000:.0f} kB on the wire, in {seconds * 1000:.0f} ms"
    )
    return ["The chart is too large, or lost its spike."] * (
        len(series["steps"]) > 2000 or 99 not in series["values"]
    )


def measure(client: Client, model: ScriptedModel, folder: Path) -> list[str]:
    project, misses = measure_imports(client, folder)
    return misses + measure_picker(client, folder) + measure_chart(client, model, project)
