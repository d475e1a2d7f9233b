"""Trains a small classifier four ways, and records what happens as files that `antiphon import` reads.

    python examples/train.py OUTPUT_FOLDER

The task is to tell which of three spirals a point lies on. Two runs restart their learning rate at step
2,000, and only one of them clips its gradients. It needs numpy and takes a few seconds.
"""

import argparse
import csv
import json
import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

STEPS = 3000
ARMS = ["red", "green", "blue"]


@dataclass(frozen=True)
class Config:
    hidden_units: int = 48
    batch_size: int = 64
    learning_rate: float = 0.2
    momentum: float = 0.9
    restart_step: int | None = None
    restart_learning_rate: float | None = None
    clip_norm: float | None = None

    def rate_at(self, step: int) -> float:
        """Cosine decay, from the start or from the restart."""
        if self.restart_step and self.restart_learning_rate and step >= self.restart_step:
            peak, done = self.restart_learning_rate, (step - self.restart_step) / (STEPS - self.restart_step)
        else:
            peak, done = self.learning_rate, step / (self.restart_step or STEPS)
        return peak * (1 + math.cos(math.pi * done)) / 2


RUNS = {
    "baseline": Config(),
    "narrow": Config(hidden_units=4),
    "warm-restart": Config(restart_step=2000, restart_learning_rate=4.0),
    "warm-restart-clipped": Config(restart_step=2000, restart_learning_rate=4.0, clip_norm=0.02),
}


def spirals(count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(seed)
    arm, radius = random.integers(3, size=count), random.uniform(0.1, 1, count)
    angle = arm * 2 * math.pi / 3 + radius * 5 + random.normal(0, 0.35, count)
    return np.column_stack([radius * np.sin(angle), radius * np.cos(angle)]) * 2, arm


class Network:
    def __init__(self, hidden_units: int) -> None:
        random = np.random.default_rng(0)
        first, second = random.normal(0, 1, (2, hidden_units)), random.normal(0, 0.1, (hidden_units, 3))
        self.weights = [first, np.zeros(hidden_units), second, np.zeros(3)]

    def hidden(self, points: np.ndarray) -> np.ndarray:
        return np.tanh(points @ self.weights[0] + self.weights[1])

    def log_odds(self, hidden: np.ndarray) -> np.ndarray:
        logits = hidden @ self.weights[2] + self.weights[3]
        return logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True)

    def loss_and_gradients(self, points: np.ndarray, arms: np.ndarray) -> tuple[float, list[np.ndarray]]:
        hidden = self.hidden(points)
        log_odds = self.log_odds(hidden)
        outer = (np.exp(log_odds) - np.eye(3)[arms]) / len(arms)
        inner = outer @ self.weights[2].T * (1 - hidden**2)
        loss = -log_odds[np.arange(len(arms)), arms].mean()
        return float(loss), [points.T @ inner, inner.sum(0), hidden.T @ outer, outer.sum(0)]


def train(network: Network, config: Config) -> Iterator[dict[str, float]]:
    (points, arms), (held_out, held_out_arms) = spirals(3000, seed=1), spirals(600, seed=2)
    random = np.random.default_rng(3)
    velocities = [np.zeros_like(weight) for weight in network.weights]
    for step in range(STEPS):
        batch = random.integers(len(arms), size=config.batch_size)
        loss, gradients = network.loss_and_gradients(points[batch], arms[batch])
        norm = math.sqrt(sum((gradient**2).sum() for gradient in gradients))
        scale = min(1, config.clip_norm / norm) if config.clip_norm else 1
        for weight, velocity, gradient in zip(network.weights, velocities, gradients, strict=True):
            velocity[...] = config.momentum * velocity + scale * gradient
            weight -= config.rate_at(step) * velocity
        row = {"step": step, "loss": loss, "learning_rate": config.rate_at(step), "grad_norm": norm}
        if step % 50 == 49:
            row["val_accuracy"] = (
                network.log_odds(network.hidden(held_out)).argmax(1) == held_out_arms
            ).mean()
        yield row


def now() -> str:
    return datetime.now(UTC).isoformat()


def evaluate(name: str, network: Network) -> Iterator[dict[str, Any]]:
    """An example for each of 40 unseen points, and a trace of each prediction that was wrong."""
    for number, (point, arm) in enumerate(zip(*spirals(40, seed=4), strict=True)):
        inputs, started = {"x": round(point[0], 3), "y": round(point[1], 3)}, now()
        hidden, halfway = network.hidden(point), now()
        odds, ended = np.exp(network.log_odds(hidden)), now()
        prediction, trace = ARMS[odds.argmax()], None
        if prediction != ARMS[arm]:
            trace = f"{name}-point-{number}"
            saturated, by_arm = int((abs(hidden) > 0.99).sum()), dict(zip(ARMS, odds.round(3), strict=True))
            whole = span("classify", started, ended, inputs=inputs, outputs=prediction)
            first = span(
                "hidden layer", started, halfway, parent_id="classify", outputs={"saturated": saturated}
            )
            second = span("softmax", halfway, ended, parent_id="classify", outputs=by_arm)
            yield {"trace": trace, "name": f"{name}: point {number}", "spans": [whole, first, second]}
        yield {
            "evaluation": name,
            "example": f"point-{number}",
            "inputs": inputs,
            "expected": ARMS[arm],
            "prediction": prediction,
            "scores": {"correct": prediction == ARMS[arm], "odds_of_expected": round(odds[arm], 4)},
            "trace": trace,
        }


def span(name: str, started_at: str, ended_at: str, **more: Any) -> dict[str, Any]:
    return {"id": name, "name": name, "started_at": started_at, "ended_at": ended_at, **more}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("output", type=Path, help="the folder to write metrics.csv and records.jsonl in")
    folder = parser.parse_args().output
    folder.mkdir(parents=True, exist_ok=True)
    with (
        (folder / "metrics.csv").open("w", newline="") as table,
        (folder / "records.jsonl").open("w") as lines,
    ):
        rows = csv.DictWriter(table, ["run", "step", "loss", "learning_rate", "grad_norm", "val_accuracy"])
        rows.writeheader()
        for name, config in RUNS.items():
            network, started = Network(config.hidden_units), now()
            rows.writerows({"run": name, **row} for row in train(network, config))
            run = {"run": name, "config": asdict(config), "started_at": started, "ended_at": now()}
            for record in run, *evaluate(name, network):
                print(json.dumps(record), file=lines)
            print(f"Trained {name}")


if __name__ == "__main__":
    main()
