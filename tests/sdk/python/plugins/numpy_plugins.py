"""Plugins for the tests. They need no PyTorch, so a command that loads them starts quickly."""

import os

import numpy as np

import dialgym


class Identity(dialgym.Encoder):
    """The observation, unchanged."""

    def encode(self, batch):
        return batch.observations


class Drifting(dialgym.TrainableEncoder):
    """Scales the observation by weights that depend on the data and on two generators."""

    id = "drifting"
    version = "3"
    update_every = 150
    needs_clean_targets = True
    options = (
        dialgym.Option("step", 0.1, "The size of an update.", minimum=0, maximum=1),
        dialgym.Option("kind", "mean", "The statistic.", choices=["mean", "max"]),
    )

    def __init__(self, setup):
        self.weights = np.random.uniform(0.5, 1, setup.input.width)
        self.generator = np.random.default_rng(setup.seed)
        self.update_count = 0

    def encode(self, batch):
        return batch.observations * self.weights

    def train(self, turns):
        self.update_count += 1
        self.weights += self.setup.options["step"] * np.random.random() * self.generator.random()
        if str(self.update_count) == os.environ.get("FAILING_UPDATE"):
            raise_long_error()
        statistic = getattr(turns.clean_targets[turns.first_new :], self.setup.options["kind"])(axis=0)
        self.weights += self.setup.options["step"] * statistic
        return {"weight": self.weights.mean()}


def raise_long_error():
    raise ZeroDivisionError("first line\n" + "x" * 2000 + "last word")


class KindValues(dialgym.Policy):
    """Learns a value for each kind of action."""

    id = "kind-values"
    portable = True
    saved_attributes = ("values",)

    def __init__(self, setup):
        self.kinds = [action.kind for action in setup.task.actions]
        self.values = {}

    def act(self, batch):
        return batch.select_actions(np.tile([self.values.get(kind, 0.0) for kind in self.kinds], (batch.count, 1)))

    def observe(self, dialogues):
        for action, value in zip(dialogues.actions, dialogues.compute_returns(0.9).tolist(), strict=True):
            kind = self.kinds[action]
            self.values[kind] = 0.99 * self.values.get(kind, 0.0) + 0.01 * value

    def update(self):
        return {"best": max(self.values.values())}
