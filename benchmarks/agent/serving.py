"""Traces and evaluations of the trained networks."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np

from examples.train import ARMS, Network, spirals

BROKEN_CLIENT, SLOW_REGION = "android", "sydney"


def classify(network: Network, point: Any) -> str:
    return ARMS[network.log_odds(network.hidden(np.asarray(point))).argmax()]


def traces(network: Network) -> Iterator[dict[str, Any]]:
    """One kind of client sometimes leaves a coordinate out. The times are made up, with one slow region."""
    random = np.random.default_rng(5)
    for number, point in enumerate(spirals(200, seed=6)[0].round(3).tolist()):
        client = str(random.choice(["web", "ios", BROKEN_CLIENT]))
        region = str(random.choice(["paris", "ohio", SLOW_REGION]))
        request = {"x": point[0]} | (
            {} if client == BROKEN_CLIENT and random.random() < 0.4 else {"y": point[1]}
        )
        started = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(minutes=number)
        took = timedelta(milliseconds=random.uniform(20, 60) + 300 * (region == SLOW_REGION))
        span = {
            "id": "1",
            "name": "classify",
            "started_at": started.isoformat(),
            "ended_at": (started + took).isoformat(),
            "inputs": request,
            "attributes": {"client": client, "region": region},
        }
        try:
            span["outputs"] = classify(network, [request["x"], request["y"]])
        except KeyError as error:
            span["error"] = f"KeyError: {error} in request {number}"
        yield {"trace": f"req-{number}", "spans": [span]}


def examples(name: str, network: Network) -> Iterator[dict[str, Any]]:
    for number, (point, arm) in enumerate(zip(*spirals(30, seed=4), strict=True)):
        prediction = classify(network, point)
        yield {
            "evaluation": name,
            "example": f"point-{number}",
            "inputs": point.round(2).tolist(),
            "expected": ARMS[arm],
            "prediction": prediction,
            "scores": {"correct": prediction == ARMS[arm]},
        }
