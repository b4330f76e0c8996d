"""Times in-process environments on one core, beside Gymnasium's and EnvPool's CartPole.

    ./dev exec python -m venv --system-site-packages /tmp/envpool-venv && /tmp/envpool-venv/bin/pip install envpool
    ./dev exec /tmp/envpool-venv/bin/python benchmarks/python/environments.py

Every rate is in steps for each second of this process's CPU time, resets included, and is the median of the rounds.
"""

import argparse
import importlib
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

import dialgym

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("--task", default="cr/env3")
parser.add_argument("--seconds", type=float, default=0.5, help="of each measurement")
parser.add_argument("--rounds", type=int, default=5)
arguments = parser.parse_args()

RECORDED_STEP_COUNT = 256_000
START_PROGRAM = """
import sys, time, gymnasium
start = time.process_time()
import dialgym
dialgym.make(sys.argv[1]).reset()
print(time.process_time() - start)
"""

# Runs a fixed sequence of actions, and returns its number of steps.
Workload = Callable[[], int]


def choose_actions(masks: Any, random: np.random.Generator) -> Any:
    """Returns a uniformly random allowed action for each row. A masked action would be a cheaper step."""
    return ((1 + random.random(masks.shape)) * masks).argmax(axis=-1)


def create_single_workload(env: gymnasium.Env[Any, Any], step_count: int = 10_000) -> Workload:
    random, actions = np.random.default_rng(1), []
    info = env.reset(seed=1)[1]
    for _ in range(step_count):
        actions.append(int(choose_actions(info.get("action_mask", np.ones(2)), random)))
        _, _, terminated, truncated, info = env.step(actions[-1])
        if terminated or truncated:
            info = env.reset()[1]

    def run_steps() -> int:
        env.reset(seed=1)
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return len(actions)

    return run_steps


def create_batch_workload(env_count: int) -> Workload:
    envs, random, batches = dialgym.make_vec(arguments.task, env_count), np.random.default_rng(1), []
    info = envs.reset(seed=1)[1]
    for _ in range(RECORDED_STEP_COUNT // env_count):
        batches.append(choose_actions(info["action_mask"], random))
        info = envs.step(batches[-1])[-1]

    def run_steps() -> int:
        result: object = envs.reset(seed=1)
        for actions in batches:
            result = envs.step(actions)  # An agent holds one result while it gets the next.
        del result
        return len(batches) * env_count

    return run_steps


def create_envpool_workload(env_count: int) -> Workload:
    envs = importlib.import_module("envpool").make_gymnasium("CartPole-v1", num_envs=env_count, num_threads=1)
    envs.reset()
    batches = np.random.default_rng(1).integers(2, size=(RECORDED_STEP_COUNT // env_count, env_count), dtype=np.int32)

    def run_steps() -> int:
        for actions in batches:
            envs.step(actions)
        return batches.size

    return run_steps


def measure_rate(workload: Workload) -> float:
    start, step_count = time.process_time(), 0
    while (seconds := time.process_time() - start) < arguments.seconds:
        step_count += workload()
    return step_count / seconds


def measure_start_seconds() -> float:
    return float(subprocess.check_output([sys.executable, "-c", START_PROGRAM, arguments.task]))


os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
workloads = {
    "dialgym, 1": create_single_workload(dialgym.make(arguments.task)),
    "Gymnasium's CartPole, 1": create_single_workload(gymnasium.make("CartPole-v1")),
    "dialgym, 256": create_batch_workload(256),
    "dialgym, 4096": create_batch_workload(4096),
}
try:
    workloads["EnvPool's CartPole, 256"] = create_envpool_workload(256)
except ImportError as error:
    print(f"Skipping EnvPool: {error}")
rounds = [{name: measure_rate(workload) for name, workload in workloads.items()} for _ in range(arguments.rounds)]
for name in workloads:
    print(f"{name:<26}{statistics.median(rates[name] for rates in rounds):>12,.0f} steps/s")
for name, baseline, target in (
    ("dialgym, 1", "Gymnasium's CartPole, 1", 4),
    ("dialgym, 256", "EnvPool's CartPole, 256", 2),
    ("dialgym, 4096", "dialgym, 256", 0.8),
):
    if baseline in workloads:
        ratio = statistics.median(rates[name] / rates[baseline] for rates in rounds)
        print(f"{name} / {baseline}: {ratio:.2f} (target {target})")
start_seconds = statistics.median(measure_start_seconds() for _ in range(arguments.rounds))
print(f"import dialgym and the first reset, after Gymnasium's import: {1000 * start_seconds:.0f} ms (target 100)")
