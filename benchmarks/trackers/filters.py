"""A filtered and sorted page of a large project's runs or traces, beside a page of conversations."""

import json
import random
import statistics
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

from benchmarks.trackers.timing import LIST, timed
from tests.support.client import Client
from tests.support.scripted_model import ScriptedModel
from tests.trackers.lab import Lab

RUNS, TRACES, ROUNDS, TARGET = 10_000, 100_000, 30, 3
START = datetime(2026, 1, 1, tzinfo=UTC)
FIELDS = {"Run": "id name state startedAt tags", "Trace": "id name startedAt durationMs hasFailed"}
LOSS = {"by": "SUMMARY", "key": "loss"}
SLOWEST = {"by": "DURATION", "isDescending": True}
CASES: list[tuple[str, str, dict[str, Any], dict[str, Any] | None]] = [
    ("Run", "all, newest first", {}, None),
    ("Run", "all, by loss", {}, LOSS),
    ("Run", "an optimizer, by loss", {"config": [{"key": "optimizer", "value": "sgd"}]}, LOSS),
    (
        "Run",
        "a name and a state, by rate",
        {"name": "vit", "states": ["FAILED"]},
        {"by": "CONFIG", "key": "lr"},
    ),
    (
        "Run",
        "a low loss, by name",
        {"summary": [{"key": "loss", "comparison": "LESS_THAN", "value": 0.1}]},
        {"by": "NAME"},
    ),
    ("Trace", "failed, slowest first", {"hasFailed": True}, SLOWEST),
    ("Trace", "a name and a duration, newest first", {"name": "sum", "minDurationMs": 900}, None),
    (
        "Trace",
        "a common attribute, slowest first",
        {"attributes": [{"key": "plan", "value": "free"}]},
        SLOWEST,
    ),
    ("Trace", "a rare attribute, newest first", {"attributes": [{"key": "user", "value": "u7"}]}, None),
    ("Trace", "failed, by name", {"hasFailed": True}, {"by": "NAME"}),
]


def runs(draw: random.Random) -> Iterator[dict[str, Any]]:
    for number in range(RUNS):
        name = f"{draw.choice(['resnet', 'vit', 'convnext'])}-{number}"
        config = {"optimizer": draw.choice(["sgd", "adamw"]), "lr": draw.random(), "seed": number}
        yield {"run": name, "state": draw.choice(["finished"] * 9 + ["failed"]), "config": config}
        yield {"run": name, "step": 1, "loss": draw.random(), "accuracy": draw.random()}


def traces(draw: random.Random) -> Iterator[dict[str, Any]]:
    for number in range(TRACES):
        started = START + timedelta(seconds=number)
        span = {
            "id": "1",
            "name": draw.choice(["answer", "summarise", "classify"]),
            "started_at": started.isoformat(),
            "ended_at": (started + timedelta(seconds=draw.random())).isoformat(),
            "error": "Timeout" if draw.random() < 0.05 else None,
            "attributes": {"plan": draw.choice(["free", "paid"]), "user": f"u{draw.randrange(1000)}"},
        }
        yield {"trace": f"t{number}", "spans": [span]}


def fill(lab: Lab, records: Iterator[dict[str, Any]]) -> None:
    while lines := [json.dumps(each) for each in islice(records, 20_000)]:
        files = {"file": ("records.jsonl", "\n".join(lines))}
        lab.client.http.post(
            "/imports", params={"project": lab.id}, files=files, timeout=600
        ).raise_for_status()


def page(kind: str, selection: str) -> str:
    return f"""query ($id: ID!, $filter: {kind}Filter, $order: {kind}Order) {{
        found: {kind.lower()}s(projectId: $id, first: 50, filter: $filter, orderBy: $order) {{ {selection} }}
    }}"""


def measure(client: Client, model: ScriptedModel, folder: Path) -> list[str]:
    lab, draw, misses = Lab(client), random.Random(0), []
    fill(lab, runs(draw))
    fill(lab, traces(draw))
    for kind, label, wanted, order in CASES:
        given = {"id": lab.id, "filter": wanted, "order": order}
        nodes, count = page(kind, f"nodes {{ {FIELDS[kind]} }}"), page(kind, "totalCount")
        # In turns, so that noise hits all alike.
        rounds = [
            (timed(client, LIST), timed(client, nodes, **given), timed(client, count, **given))
            for _ in range(ROUNDS)
        ]
        usual, paged, counted = map(statistics.median, zip(*rounds, strict=True))
        print(
            f"{f'{kind}s: {label}':46}{client.query(count, **given)['found']['totalCount']:7,} match"
            f"{paged * 1000:7.1f} ms{paged / usual:5.1f} x   count{counted * 1000:6.1f} ms"
        )
        misses += [f"{kind}s, {label}: more than {TARGET} pages of conversations."] * (paged > TARGET * usual)
    return misses
