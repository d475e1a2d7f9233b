"""A sweep of small networks that are really trained, some with a planted fault."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from examples.train import Network, spirals

STEPS = 2000
WORDS = (
    "amber birch cedar delta ember fjord gale heron iris jade kelp lotus maple nectar onyx pearl quartz "
    "raven sage topaz umber violet willow"
)


@dataclass(frozen=True)
class Config:
    hidden_units: int = 32
    lr: float = 0.1
    log_every: int = 20
    """Cannot matter."""
    train_size: int = 3000
    restart_step: int = 0
    split: str = "disjoint"
    """With `shared`, the validation points are trained on."""


# Two of the grid's three settings matter.
SWEEP = [Config(*values) for values in itertools.product([3, 6, 32], [0.01, 0.03, 0.1], [10, 20])]
FAULTS = {
    "restart": Config(restart_step=1200),
    "divergence": Config(lr=40),
    "overfitting": Config(train_size=40),
    "leak": Config(train_size=40, split="shared"),
    "stall": Config(lr=1e-7),
}


@dataclass
class Trained:
    name: str
    config: Config
    network: Network
    rows: list[dict[str, float]]

    def records(self) -> Iterator[dict[str, Any]]:
        yield {"run": self.name, "config": asdict(self.config)}
        yield from ({"run": self.name, **row} for row in self.rows)


def rate_at(config: Config, step: int) -> float:
    if config.restart_step and step >= config.restart_step:
        return 6 * math.exp((config.restart_step - step) / 60) + config.lr / 10
    return config.lr if config.lr > 1 else config.lr * (1 + math.cos(math.pi * step / STEPS)) / 2


def train(name: str, config: Config, seed: int) -> Trained:
    points, arms = spirals(config.train_size, seed=1)
    held_out = (points, arms) if config.split == "shared" else spirals(600, seed=2)
    network, random, rows = Network(config.hidden_units), np.random.default_rng(seed), []
    velocities = [np.zeros_like(weight) for weight in network.weights]
    for step in range(STEPS + 1):
        if step % config.log_every == 0:
            guesses = network.log_odds(network.hidden(held_out[0])).argmax(1)
            row = {
                "loss": network.loss_and_gradients(points[:600], arms[:600])[0],
                "val_loss": network.loss_and_gradients(*held_out)[0],
                "val_accuracy": float((guesses == held_out[1]).mean()),
            }
            rows.append({"step": step, "learning_rate": rate_at(config, step), **row})
        batch = random.integers(len(arms), size=64)
        gradients = network.loss_and_gradients(points[batch], arms[batch])[1]
        for weight, velocity, gradient in zip(network.weights, velocities, gradients, strict=True):
            velocity[...] = 0.9 * velocity + gradient
            weight -= rate_at(config, step) * velocity
    return Trained(name, config, network, rows)


def train_all() -> list[Trained]:
    """The names say nothing of the faults."""
    configs, names = [*SWEEP, *FAULTS.values()], WORDS.split()
    order = np.random.default_rng(0).permutation(len(configs))
    return [train(f"{names[place]}-{place + 1}", configs[index], place) for place, index in enumerate(order)]
