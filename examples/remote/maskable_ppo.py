"""Trains and scores one MaskablePPO agent for each seed.

./dev exec python examples/remote/maskable_ppo.py cr/env1 --seed 1 2 3 --out runs/ppo
"""

import argparse
import contextlib
import json

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecNormalize

import dialgym
import dialgym.sb3

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("task", nargs="?", default="demo/env1")
parser.add_argument("--steps", type=int, default=100_000)
parser.add_argument("--seed", type=int, nargs="+", default=[1])
parser.add_argument("--name", default="MaskablePPO", help="the leaderboard entry that the seeds share")
parser.add_argument("--out", help="the output directory for the results")
arguments = parser.parse_args()


def train_agent(seed: int) -> tuple[MaskablePPO, int]:
    """Returns the model and its number of training dialogues."""
    with contextlib.closing(dialgym.sb3.VecEnv(arguments.task, 64)) as envs:
        model = MaskablePPO(
            "MlpPolicy",
            VecNormalize(envs, norm_obs=False),
            n_steps=32,
            batch_size=256,
            n_epochs=4,
            learning_rate=lambda remaining: 2e-3 * remaining,
            gae_lambda=0.9,
            seed=seed,
        )
        return model.learn(arguments.steps), envs.dialogue_count


torch.set_num_threads(1)  # The network is too small to benefit from more.
agents = {seed: train_agent(seed) for seed in arguments.seed}
budget = max(dialogue_count for _, dialogue_count in agents.values())  # Only equal budgets share a table.
for seed, (model, dialogue_count) in agents.items():
    result = dialgym.evaluate(model, arguments.task, name=arguments.name, budget=budget, seed=seed, out=arguments.out)
    scores = {key: result["test"][key] for key in ("success", "reward", "turns")}
    changed_options = result.get("changed_options", {})
    print(
        json.dumps({"seed": seed, "training_dialogues": dialogue_count, **scores, "changed_options": changed_options})
    )
