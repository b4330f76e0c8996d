"""Trains `ppo` and sb3-contrib's MaskablePPO with the same network and schedule, on one core.

./dev exec python benchmarks/ppo/against_sb3.py
"""

import argparse
import contextlib
import json
import math
import os
import subprocess
import time

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecNormalize

import dialgym
import dialgym.sb3

ENV_COUNT = 32


def compare(task: str, seed: int) -> str:
    command = ["dialgym", "run", "--json", "--task", task, "--policy", "ppo", "--threads=1"]
    arguments = [f"--seed={seed}", "--test=2000", "--set=policy.warm_up=0", "--set=policy.top_values=0"]
    result = json.loads(subprocess.run([*command, *arguments], check=True, stdout=subprocess.PIPE).stdout)
    options, train = result["config"]["options"]["policy"], result["train"]
    steps_per_update = train["steps"] / train["dialogues"] * options["update_every"]
    steps_per_env = round(steps_per_update / ENV_COUNT)
    rollout_size = steps_per_env * ENV_COUNT

    with contextlib.closing(dialgym.sb3.VecEnv(task, ENV_COUNT)) as envs:
        model = MaskablePPO(
            "MlpPolicy",
            VecNormalize(envs, norm_obs=False),
            learning_rate=lambda remaining: (
                options["rate"] / (1 + (1 - remaining) * train["dialogues"] / options["half_life"])
            ),
            n_steps=steps_per_env,
            batch_size=math.ceil(rollout_size / math.ceil(rollout_size / options["batch"])),
            n_epochs=options["epochs"],
            gamma=options["discount"],
            gae_lambda=options["lambda"],
            clip_range=options["clip"],
            ent_coef=options["entropy"],
            policy_kwargs={"net_arch": [options["hidden"]] * options["layers"], "activation_fn": torch.nn.ReLU},
            seed=seed,
        )
        start = time.process_time()
        model.learn(train["steps"])
        peer_rate = model.num_timesteps / (time.process_time() - start)
    peer_reward = dialgym.evaluate(model, task, seed=seed, dialogues=2000)["test"]["reward"]
    rate = train["steps"] / train["cpu_seconds"]
    return (
        f"seed {seed}: ppo {rate:,.0f} steps/s, reward {result['test']['reward']:.2f}; "
        f"MaskablePPO {peer_rate:,.0f} steps/s, reward {peer_reward:.2f}; ratio {rate / peer_rate:.1f}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", nargs="?", default="cr/env3")
    parser.add_argument("--seed", type=int, nargs="+", default=[1, 2, 3])
    parsed = parser.parse_args()
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    torch.set_num_threads(1)
    for run_seed in parsed.seed:
        print(compare(parsed.task, run_seed), flush=True)
